// SPDX-License-Identifier: MIT
pragma solidity ^0.8.13;

/// What Cupel adds to PhEvm, at the same address. This file imports nothing, so that it also works beside a
/// project's own credible-std: `CupelEvm(address(ph)).getAllCalls()`.
interface CupelEvm {
    struct TriggerCall {
        uint256 callId;
        /// `type(uint256).max` for a call that the sender made itself.
        uint256 parentCallId;
        address caller;
        /// Whose storage is used: under a delegate call, the proxy.
        address target;
        address codeAddress;
        bytes4 selector;
        /// 1 for a call that the sender made itself.
        uint32 depth;
        /// 1 CALL, 2 STATICCALL, 3 DELEGATECALL, 4 CALLCODE.
        uint8 callType;
        bool success;
        uint256 value;
        /// The arguments, without the selector.
        bytes input;
    }

    /// One value that differs after the transaction. Values that share a slot are listed one by one.
    struct StorageChange {
        address account;
        bytes32 slot;
        /// The state variable, as in `positions`. Empty if the contract's layout does not explain the slot.
        string variable;
        /// The way to the value with its keys left out, as in `positions[][].debt`.
        string path;
        /// What goes in those brackets, outermost first. `abi.decode` reads an index or a key of a value type;
        /// a string or bytes key is its bare content.
        bytes[] keys;
        /// The value alone, moved to the low end of the word. For a string or bytes, its Keccak-256 hash.
        bytes32 pre;
        bytes32 post;
    }

    /// Every call of the transaction that was not reverted, to any contract, in order of entry.
    function getAllCalls() external view returns (TriggerCall[] memory calls);

    /// Every changed value of every contract, in order of first write.
    function getStorageChanges() external view returns (StorageChange[] memory changes);

    function getStorageChanges(address account) external view returns (StorageChange[] memory changes);
}
