// SPDX-License-Identifier: MIT
pragma solidity ^0.8.24;

import {Assertion} from "credible-std/Assertion.sol";
import {PhEvm} from "credible-std/PhEvm.sol";
import {Token} from "../src/Token.sol";

/// What is left of an allowance depends on the order of `approve` and `transferFrom`, so this replays both in the
/// order in which they ran.
contract AllowanceAssertion is Assertion {
    function triggers() external view override {
        registerCallTrigger(this.assertAllowanceIsSpent.selector, Token.transferFrom.selector);
    }

    function assertAllowanceIsSpent() external {
        Token token = Token(ph.getAssertionAdopter());
        PhEvm.CallInputs[] memory spends = ph.getCallInputs(address(token), Token.transferFrom.selector);
        for (uint256 i; i < spends.length; ++i) {
            address owner = abi.decode(spends[i].input, (address));
            ph.forkPreTx();
            uint256 expected = replay(token, owner, spends[i].caller);
            ph.forkPostTx();
            require(token.allowance(owner, spends[i].caller) == expected, "the allowance left is wrong");
        }
    }

    function replay(Token token, address owner, address spender) private view returns (uint256 left) {
        left = token.allowance(owner, spender);
        PhEvm.TriggerCall[] memory calls = ph.getAllCalls();
        for (uint256 i; i < calls.length; ++i) {
            PhEvm.TriggerCall memory call = calls[i];
            if (call.target != address(token)) continue;
            if (call.selector == Token.approve.selector && call.caller == owner) {
                (address approved, uint256 amount) = abi.decode(call.input, (address, uint256));
                if (approved == spender) left = amount;
            } else if (call.selector == Token.transferFrom.selector && call.caller == spender) {
                (address from,, uint256 amount) = abi.decode(call.input, (address, address, uint256));
                if (from != owner) continue;
                require(amount <= left, "more was spent than allowed");
                left -= amount;
            }
        }
    }
}
