// SPDX-License-Identifier: MIT
pragma solidity ^0.8.24;

import {Assertion} from "credible-std/Assertion.sol";
import {Treasury} from "../src/Treasury.sol";

/// The trigger is the owner's slot, so this runs whichever function writes it.
contract OwnershipAssertion is Assertion {
    bytes32 private constant OWNER_SLOT = 0;

    function triggers() external view override {
        registerStorageChangeTrigger(this.assertOwnerConsented.selector, OWNER_SLOT);
    }

    function assertOwnerConsented() external {
        Treasury treasury = Treasury(ph.getAssertionAdopter());
        address sender = ph.getTxObject().from;
        ph.forkPreTx();
        require(sender == treasury.owner() || sender == treasury.nominee(), "a stranger changed the owner");
    }
}
