// SPDX-License-Identifier: MIT
pragma solidity ^0.8.24;

import {IERC20} from "./IERC20.sol";

contract Desk {
    IERC20 public collateral;
    IERC20 public cash;
    mapping(address => uint256) public pledged;
    mapping(address => uint256) public debt;

    constructor(IERC20 collateral_, IERC20 cash_) {
        collateral = collateral_;
        cash = cash_;
    }

    function isSafe(address account) public view returns (bool) {
        return pledged[account] >= 2 * debt[account];
    }

    function pledge(uint256 n) external {
        collateral.transferFrom(msg.sender, address(this), n);
        pledged[msg.sender] += n;
    }

    function assign(address to, uint256 n) external {
        pledged[msg.sender] -= n;
        pledged[to] += n;
        require(isSafe(to), "unsafe");
    }

    function payTo(address to, uint256 n) external {
        pledged[msg.sender] -= n;
        require(isSafe(msg.sender), "unsafe");
        collateral.transfer(to, n);
    }

    function borrow(uint256 n) external {
        debt[msg.sender] += n;
        require(isSafe(msg.sender), "unsafe");
        cash.transfer(msg.sender, n);
    }
}
