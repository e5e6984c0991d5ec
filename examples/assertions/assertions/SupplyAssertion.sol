// SPDX-License-Identifier: MIT
pragma solidity ^0.8.24;

import {Assertion} from "credible-std/Assertion.sol";
import {PhEvm} from "credible-std/PhEvm.sol";

/// Whichever balances changed, and through whichever function, they changed by as much as the supply did.
contract SupplyAssertion is Assertion {
    function triggers() external view override {
        registerStorageChangeTrigger(this.assertBalancesFollowTheSupply.selector);
    }

    function assertBalancesFollowTheSupply() external view {
        PhEvm.StorageChange[] memory changes = ph.getStorageChanges(ph.getAssertionAdopter());
        uint256 surplus;
        for (uint256 i; i < changes.length; ++i) {
            bytes32 variable = keccak256(bytes(changes[i].variable));
            // A fall wraps around, and so counts as negative.
            unchecked {
                uint256 rise = uint256(changes[i].post) - uint256(changes[i].pre);
                if (variable == keccak256("balanceOf")) surplus += rise;
                if (variable == keccak256("totalSupply")) surplus -= rise;
            }
        }
        require(surplus == 0, "balances and supply are out of step");
    }
}
