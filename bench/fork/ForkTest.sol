// SPDX-License-Identifier: MIT
pragma solidity ^0.8.19;

import {Token} from "common/Token.sol";
import {ACTORS, Workload, actor, upTo, vm} from "common/Workload.sol";

interface Etching {
    function etch(address target, bytes calldata code) external;
}

Token constant token = Token(address(0x70CE0));
uint256 constant STRANGERS = 2000;

/// Cheap calls, so that the cost of reading forked state shows. Strangers' slots are ones that set-up never touched.
contract ForkHandler {
    function mint(uint256 to, uint256 amount) external {
        token.mint(actor(to), upTo(amount, 1e24));
    }

    function transfer(uint256 from, uint256 to, uint256 amount) external {
        amount = upTo(amount, token.balanceOf(actor(from)));
        vm.prank(actor(from));
        token.transfer(actor(to), amount);
    }

    function pay(uint256 from, uint256 stranger, uint256 amount) external {
        amount = upTo(amount, token.balanceOf(actor(from)));
        vm.prank(actor(from));
        token.transfer(address(uint160(0x1000000 + stranger % STRANGERS)), amount);
    }
}

/// Uses the token of the forked chain, or else puts the same code at the same address.
contract ForkTest is Workload {
    function setUp() public {
        if (address(token).code.length == 0) Etching(address(vm)).etch(address(token), type(Token).runtimeCode);
        target = address(new ForkHandler());
    }

    function invariant_supplyCoversActors() public view {
        uint256 held;
        for (uint256 i; i < ACTORS; i++) held += token.balanceOf(actor(i));
        require(held <= token.totalSupply());
    }
}
