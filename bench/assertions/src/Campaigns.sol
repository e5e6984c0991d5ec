// SPDX-License-Identifier: MIT
pragma solidity ^0.8.19;

import {Token} from "common/Token.sol";
import {Assertion} from "credible-std/Assertion.sol";
import {PhEvm} from "credible-std/PhEvm.sol";
import {TokenTest} from "token/TokenTest.sol";

/// The token workload of the race against forge.
contract HandlerCampaign is TokenTest {}

/// The cheapest campaign there is: the token is called directly.
contract DirectCampaign is Token {
    function echidna_supplyIsHeld() external view returns (bool) {
        return balanceOf[address(0x10000)] + balanceOf[address(0x20000)] + balanceOf[address(0x30000)] <= totalSupply;
    }
}

/// Runs on every transaction, and holds each transfer against the balances around it by switching forks.
contract ForkingBalances is Assertion {
    Token private immutable token;

    constructor(Token adopter) {
        token = adopter;
    }

    function triggers() external view override {
        registerCallTrigger(this.assertBalances.selector);
    }

    function assertBalances() external {
        PhEvm.CallInputs[] memory transfers = ph.getCallInputs(address(token), Token.transfer.selector);
        for (uint256 i; i < transfers.length; ++i) {
            address from = transfers[i].caller;
            (address to, uint256 amount) = abi.decode(transfers[i].input, (address, uint256));
            if (from == to) amount = 0;
            ph.forkPreCall(transfers[i].id);
            (uint256 fromBefore, uint256 toBefore) = (token.balanceOf(from), token.balanceOf(to));
            ph.forkPostCall(transfers[i].id);
            require(token.balanceOf(from) == fromBefore - amount && token.balanceOf(to) == toBefore + amount);
        }
    }
}

/// The same check in the V2 dialect.
contract ReadingBalances is Assertion {
    function triggers() external view override {
        registerCallTrigger(this.assertBalances.selector);
    }

    function assertBalances() external view {
        address token = ph.getAssertionAdopter();
        PhEvm.CallInputs[] memory transfers = ph.getCallInputs(token, Token.transfer.selector);
        for (uint256 i; i < transfers.length; ++i) {
            address from = transfers[i].caller;
            (address to, uint256 amount) = abi.decode(transfers[i].input, (address, uint256));
            if (from == to) amount = 0;
            (PhEvm.ForkId memory pre, PhEvm.ForkId memory post) = (_preCall(transfers[i].id), _postCall(transfers[i].id));
            require(_readBalanceAt(token, from, post) == _readBalanceAt(token, from, pre) - amount);
            require(_readBalanceAt(token, to, post) == _readBalanceAt(token, to, pre) + amount);
        }
    }
}

/// The direct campaign with a hundred thousand more holders. Switching state must not notice them.
contract CrowdedCampaign is DirectCampaign {
    constructor() {
        for (uint160 holder = 1 << 32; holder < (1 << 32) + 100_000; ++holder) balanceOf[address(holder)] = 1;
        totalSupply = 100_000;
    }
}
