// SPDX-License-Identifier: MIT
pragma solidity ^0.8.24;

import {Cover, IERC20} from "../src/Cover.sol";
import {Base} from "./Base.sol";
import {MockERC20} from "./mocks/MockERC20.sol";

contract CoverTest is Base {
    MockERC20 token;
    Cover pool;
    address admin = makeAddr("admin");
    address alice = makeAddr("alice");
    address bob = makeAddr("bob");

    function setUp() public {
        token = new MockERC20("AAA");
        vm.prank(admin);
        pool = new Cover(IERC20(address(token)));
        address[2] memory users = [alice, bob];
        for (uint256 i; i < 2; ++i) {
            token.mint(users[i], 10_000e18);
            vm.prank(users[i]);
            token.approve(address(pool), type(uint256).max);
        }
    }

    function insureBob() internal {
        vm.prank(alice);
        pool.underwrite(1000e18);
        vm.prank(bob);
        pool.insure(200e18);
    }

    function test_payOut() public {
        insureBob();
        vm.prank(admin);
        pool.payOut(0);
        assertEq(token.balanceOf(bob), 10_196e18);
    }

    function test_lapse() public {
        insureBob();
        vm.warp(block.timestamp + 31 days);
        pool.lapse(0);
        uint256 shares = pool.stake(alice);
        vm.prank(alice);
        pool.leave(shares);
        assertTrue(token.balanceOf(alice) > 10_000e18);
    }
}
