// SPDX-License-Identifier: MIT
pragma solidity ^0.8.24;

import {CredibleTest} from "credible-std/CredibleTest.sol";
import {BalanceAssertion} from "../assertions/BalanceAssertion.sol";
import {PriceAssertion} from "../assertions/PriceAssertion.sol";
import {FaultyPool, Pool} from "../src/Pool.sol";
import {FaultyBalanceToken, Token} from "../src/Token.sol";

interface Vm {
    function prank(address sender) external;
    function expectRevert(bytes calldata reason) external;
}

contract AssertionsTest is CredibleTest {
    Vm private constant vm = Vm(0x7109709ECfa91a80626fF3989D68f67F5b1DD12D);
    address private constant BORROWER = address(0xb0b);

    /// forge-config: default.fuzz.runs = 256
    function testSoundTransfersPass(address to, uint64 amount) external {
        Token token = new Token();
        token.mint(address(this), amount);
        checkNextTransfer(token);
        token.transfer(to, amount);
    }

    function testInflatingTransferIsRefused() external {
        Token token = new FaultyBalanceToken();
        token.mint(address(this), 1);
        checkNextTransfer(token);
        vm.expectRevert("the recipient was credited wrongly");
        token.transfer(address(this), 1);
    }

    function testPriceDuringALoanIsRefused() external {
        Pool pool = new FaultyPool();
        cl.assertion(address(pool), type(PriceAssertion).creationCode, PriceAssertion.assertPriceIsSteady.selector);
        vm.prank(BORROWER);
        vm.expectRevert("the price moved by more than 1%");
        pool.flashLoan(500 ether);
    }

    function checkNextTransfer(Token token) private {
        bytes memory createData = bytes.concat(type(BalanceAssertion).creationCode, abi.encode(token));
        cl.assertion(address(token), createData, BalanceAssertion.assertTransfersMoveTheAmount.selector);
    }
}
