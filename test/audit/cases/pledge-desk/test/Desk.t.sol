// SPDX-License-Identifier: MIT
pragma solidity ^0.8.24;

import {Desk, IERC20} from "../src/Desk.sol";
import {Base} from "./Base.sol";
import {MockERC20} from "./mocks/MockERC20.sol";

contract DeskTest is Base {
    MockERC20 collateral = new MockERC20("COL");
    MockERC20 cash = new MockERC20("USD");
    Desk desk;
    address alice = makeAddr("alice");
    address bob = makeAddr("bob");

    function setUp() public {
        desk = new Desk(IERC20(address(collateral)), IERC20(address(cash)));
        cash.mint(address(desk), 5000e18);
        collateral.mint(alice, 1000e18);
        vm.prank(alice);
        collateral.approve(address(desk), type(uint256).max);
    }

    function test_borrowAndPayOut() public {
        vm.startPrank(alice);
        desk.pledge(1000e18);
        desk.borrow(300e18);
        desk.assign(bob, 10e18);
        desk.payTo(bob, 20e18);
        assertEq(collateral.balanceOf(bob), 20e18);
    }
}
