// SPDX-License-Identifier: MIT
pragma solidity ^0.8.24;

import {Wallet} from "../src/Wallet.sol";
import {Base} from "./Base.sol";
import {MockERC20} from "./mocks/MockERC20.sol";

contract WalletTest is Base {
    Wallet wallet;
    address owner = makeAddr("owner");
    address alice = makeAddr("alice");
    address bob = makeAddr("bob");

    function setUp() public {
        new MockERC20("AAA").mint(owner, 100e18);
        vm.deal(owner, 10 ether);
        vm.prank(owner);
        wallet = new Wallet{value: 10 ether}(alice, bob);
    }

    function test_recover() public {
        address heir = makeAddr("heir");
        vm.prank(alice);
        wallet.vouch(heir);
        vm.prank(bob);
        wallet.vouch(heir);
        wallet.recover(heir);
        vm.prank(heir);
        wallet.send(payable(heir), 1 ether);
        assertEq(heir.balance, 1 ether);
    }
}
