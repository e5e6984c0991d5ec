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
        bytes32 sender = bytes32(uint256(uint160(ph.getTxObject().from)));
        bool wasOwner = sender == ph.loadStateAt(OWNER_SLOT, _preTx());
        require(wasOwner || sender == ph.loadStateAt(NOMINEE_SLOT, _preTx()), "a stranger changed the owner");
    }
}
