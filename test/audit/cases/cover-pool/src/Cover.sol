// SPDX-License-Identifier: MIT
pragma solidity ^0.8.24;

import {IERC20} from "./IERC20.sol";

contract Cover {
    struct Policy {
        address holder;
        uint256 cover;
        uint256 until;
    }

    IERC20 public token;
    address public assessor = msg.sender;
    uint256 public capital;
    uint256 public locked;
    uint256 public totalShares;
    mapping(address => uint256) public stake;
    Policy[] public policies;

    constructor(IERC20 token_) {
        token = token_;
    }

    function underwrite(uint256 amount) external {
        uint256 shares = amount * (totalShares + 1e6) / (capital + 1);
        require(shares > 0, "zero");
        token.transferFrom(msg.sender, address(this), amount);
        capital += amount;
        totalShares += shares;
        stake[msg.sender] += shares;
    }

    function leave(uint256 shares) external {
        uint256 amount = shares * (capital + 1) / (totalShares + 1e6);
        require(capital - amount >= locked, "backing");
        stake[msg.sender] -= shares;
        totalShares -= shares;
        capital -= amount;
        token.transfer(msg.sender, amount);
    }

    function insure(uint256 cover) external {
        require(cover >= 1e18 && locked + cover <= capital, "room");
        token.transferFrom(msg.sender, address(this), cover / 50);
        capital += cover / 50;
        locked += cover;
        policies.push(Policy(msg.sender, cover, block.timestamp + 30 days));
    }

    function lapse(uint256 id) external {
        require(block.timestamp > policies[id].until, "live");
        locked -= policies[id].cover;
        delete policies[id];
    }

    function payOut(uint256 id) external {
        require(msg.sender == assessor, "assessor");
        Policy memory policy = policies[id];
        delete policies[id];
        locked -= policy.cover;
        capital -= policy.cover;
        token.transfer(policy.holder, policy.cover);
    }
}
