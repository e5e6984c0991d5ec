// SPDX-License-Identifier: MIT
pragma solidity ^0.8.24;

import {DividendPool, IToken} from "../src/DividendPool.sol";
import {MockUsdc} from "./MockUsdc.sol";

interface Vm {
    function expectRevert(bytes4 selector) external;
    function label(address account, string calldata name) external;
    function prank(address sender) external;
}

contract DividendPoolTest {
    Vm constant vm = Vm(address(uint160(uint256(keccak256("hevm cheat code")))));
    address constant alice = address(0xA11CE);
    address constant bob = address(0xB0B);
    MockUsdc usdc = new MockUsdc();
    DividendPool pool = new DividendPool(IToken(address(usdc)));

    function setUp() public {
        vm.label(alice, "alice");
        vm.label(bob, "bob");
        usdc.mint(address(this), 5_000e6);
        usdc.approve(address(pool), type(uint256).max);
        usdc.mint(alice, 100_000e6);
        vm.prank(alice);
        usdc.approve(address(pool), type(uint256).max);
        vm.prank(alice);
        pool.deposit(100_000e6);
    }

    function test_paysDividends() public {
        pool.payDividend(5_000e6);
        vm.prank(alice);
        pool.claim();
        require(usdc.balanceOf(alice) == 5_000e6);
    }

    function test_givesADeposit() public {
        vm.prank(alice);
        pool.give(bob, 40_000e6);
        vm.prank(bob);
        pool.withdraw(40_000e6);
        require(usdc.balanceOf(bob) == 40_000e6);
    }

    function test_onlyTheTreasurerPays() public {
        vm.prank(alice);
        vm.expectRevert(DividendPool.NotTreasurer.selector);
        pool.payDividend(1);
    }
}
