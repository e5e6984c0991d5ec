// SPDX-License-Identifier: MIT
pragma solidity ^0.8.20;

import {Staking} from "./Staking.sol";

/// Cupel calls the pool's functions in any order, from three senders, and checks each invariant after every call.
contract StakingHarness is Staking {
    address private constant ALICE = address(0x10000);
    address private constant BOB = address(0x20000);
    address private constant CAROL = address(0x30000);

    error Insolvent(uint256 holds, uint256 owes);

    /// The pool can pay everyone at once.
    function invariant_solvent() external view {
        uint256 holds = address(this).balance;
        uint256 owes = totalStaked + claimable(ALICE) + claimable(BOB) + claimable(CAROL);
        if (holds < owes) revert Insolvent(holds, owes);
    }

    /// Moving stake never creates any.
    function invariant_stakesAddUp() external view {
        assert(staked[ALICE] + staked[BOB] + staked[CAROL] <= totalStaked);
    }
}
