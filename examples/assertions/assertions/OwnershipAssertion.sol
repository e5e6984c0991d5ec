// SPDX-License-Identifier: MIT
pragma solidity ^0.8.24;

import {Assertion} from "credible-std/Assertion.sol";
import {AssertionSpec} from "credible-std/SpecRecorder.sol";

/// The trigger is the owner's slot, so this runs whichever function writes it.
contract OwnershipAssertion is Assertion {
    bytes32 private constant OWNER_SLOT = 0;
    bytes32 private constant NOMINEE_SLOT = bytes32(uint256(1));

    constructor() {
        registerAssertionSpec(AssertionSpec.Reshiram);
    }

    function triggers() external view override {
        registerStorageChangeTrigger(this.assertOwnerConsented.selector, OWNER_SLOT);
    }

    function assertOwnerConsented() external view {
        address sender = ph.getTxObject().from;
        require(sender == earlier(OWNER_SLOT) || sender == earlier(NOMINEE_SLOT), "a stranger changed the owner");
    }

    function earlier(bytes32 slot) private view returns (address) {
        return address(uint160(uint256(ph.loadStateAt(slot, _preTx()))));
    }
}
