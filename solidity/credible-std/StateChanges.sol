// SPDX-License-Identifier: MIT
pragma solidity ^0.8.13;

import {Credible} from "./Credible.sol";

/// The values that a slot held during the transaction, by type: none if it never changed, else the first and then
/// each new one. With a `key`, the slot is that entry of the mapping at `slot`; `field` counts slots into a struct.
abstract contract StateChanges is Credible {
    function getStateChangesUint(address target, bytes32 slot) internal view returns (uint256[] memory values) {
        bytes32[] memory words = ph.getStateChanges(target, slot);
        values = new uint256[](words.length);
        for (uint256 i; i < words.length; ++i) values[i] = uint256(words[i]);
    }

    function getStateChangesUint(address target, bytes32 slot, uint256 key) internal view returns (uint256[] memory) {
        return getStateChangesUint(target, entrySlot(slot, key, 0));
    }

    function getStateChangesUint(address target, bytes32 slot, uint256 key, uint256 field)
        internal
        view
        returns (uint256[] memory)
    {
        return getStateChangesUint(target, entrySlot(slot, key, field));
    }

    function getStateChangesAddress(address target, bytes32 slot) internal view returns (address[] memory values) {
        bytes32[] memory words = ph.getStateChanges(target, slot);
        values = new address[](words.length);
        for (uint256 i; i < words.length; ++i) values[i] = address(uint160(uint256(words[i])));
    }

    function getStateChangesAddress(address target, bytes32 slot, uint256 key) internal view returns (address[] memory) {
        return getStateChangesAddress(target, entrySlot(slot, key, 0));
    }

    function getStateChangesAddress(address target, bytes32 slot, uint256 key, uint256 field)
        internal
        view
        returns (address[] memory)
    {
        return getStateChangesAddress(target, entrySlot(slot, key, field));
    }

    function getStateChangesBool(address target, bytes32 slot) internal view returns (bool[] memory values) {
        bytes32[] memory words = ph.getStateChanges(target, slot);
        values = new bool[](words.length);
        for (uint256 i; i < words.length; ++i) values[i] = words[i] != 0;
    }

    function getStateChangesBool(address target, bytes32 slot, uint256 key) internal view returns (bool[] memory) {
        return getStateChangesBool(target, entrySlot(slot, key, 0));
    }

    function getStateChangesBool(address target, bytes32 slot, uint256 key, uint256 field)
        internal
        view
        returns (bool[] memory)
    {
        return getStateChangesBool(target, entrySlot(slot, key, field));
    }

    function getStateChangesBytes32(address target, bytes32 slot) internal view returns (bytes32[] memory) {
        return ph.getStateChanges(target, slot);
    }

    function getStateChangesBytes32(address target, bytes32 slot, uint256 key) internal view returns (bytes32[] memory) {
        return getStateChangesBytes32(target, entrySlot(slot, key, 0));
    }

    function getStateChangesBytes32(address target, bytes32 slot, uint256 key, uint256 field)
        internal
        view
        returns (bytes32[] memory)
    {
        return getStateChangesBytes32(target, entrySlot(slot, key, field));
    }

    function entrySlot(bytes32 slot, uint256 key, uint256 field) private pure returns (bytes32) {
        return bytes32(uint256(keccak256(abi.encode(key, slot))) + field);
    }
}
