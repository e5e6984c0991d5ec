// SPDX-License-Identifier: MIT
pragma solidity ^0.8.24;

import {Assertion} from "credible-std/Assertion.sol";
import {PhEvm} from "credible-std/PhEvm.sol";
import {AssertionSpec} from "credible-std/SpecRecorder.sol";
import {Pool} from "../src/Pool.sol";

/// Whoever is called during a transaction sees a price within 1% of the one that the transaction began with.
contract PriceAssertion is Assertion {
    constructor() {
        registerAssertionSpec(AssertionSpec.Reshiram);
    }

    function triggers() external view override {
        registerTxEndTrigger(this.assertPriceIsSteady.selector);
    }

    function assertPriceIsSteady() external view {
        uint256 opening = priceAt(_preTx());
        PhEvm.TriggerCall[] memory calls = ph.getAllCalls();
        for (uint256 i; i < calls.length; ++i) {
            uint256 price = priceAt(_preCall(calls[i].callId));
            require(price * 100 >= opening * 99 && price * 100 <= opening * 101, "the price moved by more than 1%");
        }
    }

    function priceAt(PhEvm.ForkId memory point) private view returns (uint256) {
        return _readUintAt(ph.getAssertionAdopter(), abi.encodeCall(Pool.price, ()), point);
    }
}
