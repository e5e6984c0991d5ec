// SPDX-License-Identifier: MIT
pragma solidity ^0.8.24;

contract Wallet {
    address public owner = msg.sender;
    mapping(address => bool) public isGuardian;
    mapping(address => uint256) public votes;
    mapping(address => mapping(address => bool)) hasVouched;

    constructor(address first, address second) payable {
        isGuardian[first] = true;
        isGuardian[second] = true;
    }

    function vouch(address next) external {
        require(isGuardian[msg.sender] && !hasVouched[msg.sender][next], "guardian");
        hasVouched[msg.sender][next] = true;
        votes[next]++;
    }

    function recover(address next) external {
        require(votes[next] >= 2, "votes");
        votes[next] = 0;
        owner = next;
    }

    function send(address payable to, uint256 amount) external {
        require(msg.sender == owner, "owner");
        to.transfer(amount);
    }
}
