// SPDX-License-Identifier: MIT
pragma solidity ^0.8.24;

import {Assertion} from "credible-std/Assertion.sol";
import {PhEvm} from "credible-std/PhEvm.sol";
import {Token} from "../src/Token.sol";

/// Balances against call inputs. Each transfer is judged by the state around that very call, so other calls in the
/// transaction cannot raise a false alarm, and two errors cannot cancel.
contract BalanceAssertion is Assertion {
    Token private immutable token;

    constructor(Token adopter) {
        token = adopter;
    }

    function triggers() external view override {
        registerCallTrigger(this.assertTransfersMoveTheAmount.selector, Token.transfer.selector);
    }

    function assertTransfersMoveTheAmount() external {
        PhEvm.CallInputs[] memory transfers = ph.getCallInputs(address(token), Token.transfer.selector);
        for (uint256 i; i < transfers.length; ++i) {
            address from = transfers[i].caller;
            (address to, uint256 amount) = abi.decode(transfers[i].input, (address, uint256));
            uint256 moved = from == to ? 0 : amount;

            ph.forkPreCall(transfers[i].id);
            (uint256 fromBefore, uint256 toBefore) = (token.balanceOf(from), token.balanceOf(to));
            ph.forkPostCall(transfers[i].id);
            require(token.balanceOf(to) == toBefore + moved, "the recipient was credited wrongly");
            require(token.balanceOf(from) == fromBefore - moved, "the sender was debited wrongly");
        }
    }
}
