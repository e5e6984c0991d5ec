// SPDX-License-Identifier: MIT
pragma solidity ^0.8.19;

import {Token} from "common/Token.sol";
import {ACTORS, Workload, actor, upTo, vm} from "common/Workload.sol";

/// Calls so cheap that the fuzzer's own cost for each is what shows.
contract TokenHandler {
    Token public immutable token = new Token();

    function mint(uint256 to, uint256 amount) external {
        token.mint(actor(to), upTo(amount, 1e24));
    }

    function burn(uint256 from, uint256 amount) external {
        amount = upTo(amount, token.balanceOf(actor(from)));
        vm.prank(actor(from));
        token.burn(amount);
    }

    function transfer(uint256 from, uint256 to, uint256 amount) external {
        amount = upTo(amount, token.balanceOf(actor(from)));
        vm.prank(actor(from));
        token.transfer(actor(to), amount);
    }
}

contract TokenTest is Workload {
    Token token;

    function setUp() public {
        target = address(new TokenHandler());
        token = TokenHandler(target).token();
    }

    function invariant_supplyIsHeld() public view {
        uint256 held;
        for (uint256 i; i < ACTORS; i++) held += token.balanceOf(actor(i));
        require(held == token.totalSupply());
    }
}
