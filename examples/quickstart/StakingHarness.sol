// SPDX-License-Identifier: MIT
pragma solidity ^0.8.20;

import {Staking} from "./Staking.sol";

/// Cupel calls the pool's functions in any order, from three senders, and checks each property after every call.
contract StakingHarness is Staking {
    address private constant ALICE = address(0x10000);
    address private constant BOB = address(0x20000);
    address private constant CAROL = address(0x30000);

    /// The pool can pay everyone at once.
    function property_solvent() external view returns (bool) {
        uint256 rewards = claimable(ALICE) + claimable(BOB) + claimable(CAROL);
        return address(this).balance >= totalStaked + rewards;
    }

    function property_stakes_add_up() external view returns (bool) {
        return staked[ALICE] + staked[BOB] + staked[CAROL] <= totalStaked;
    }
}
