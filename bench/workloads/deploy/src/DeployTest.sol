// SPDX-License-Identifier: MIT
pragma solidity ^0.8.19;

import {Token} from "common/Token.sol";
import {ACTORS, Workload, actor, upTo, vm} from "common/Workload.sol";

contract Grant {
    Token immutable token;
    address immutable beneficiary;
    uint256 immutable total;
    uint256 immutable start;
    uint256 immutable duration;
    uint256 public released;

    constructor(Token token_, address beneficiary_, uint256 total_, uint256 duration_) {
        (token, beneficiary, total, start, duration) = (token_, beneficiary_, total_, block.timestamp, duration_);
    }

    function vested() public view returns (uint256) {
        uint256 elapsed = block.timestamp - start;
        return elapsed >= duration ? total : total * elapsed / duration;
    }

    function release() external returns (uint256 amount) {
        amount = vested() - released;
        released += amount;
        token.transfer(beneficiary, amount);
    }
}

/// Every call deploys a contract and runs it. The serial number makes its immutables new even for repeated arguments.
contract DeployHandler {
    Token public immutable token = new Token();
    uint256 public locked;
    uint256 serial;

    function grant(uint256 to, uint256 amount, uint256 duration, uint256 wait) external {
        amount = upTo(amount, 1e24) + ++serial;
        fund(new Grant(token, actor(to), amount, upTo(duration, 365 days)), amount, wait);
    }

    function grantWithSalt(uint256 to, uint256 amount, uint256 duration, uint256 wait) external {
        amount = upTo(amount, 1e24) + ++serial;
        fund(new Grant{salt: bytes32(serial)}(token, actor(to), amount, upTo(duration, 365 days)), amount, wait);
    }

    function fund(Grant created, uint256 amount, uint256 wait) private {
        token.mint(address(created), amount);
        vm.warp(block.timestamp + upTo(wait, 365 days));
        locked += amount - created.release();
    }
}

contract DeployTest is Workload {
    Token token;

    function setUp() public {
        target = address(new DeployHandler());
        token = DeployHandler(target).token();
    }

    function invariant_supplyIsPaidOrLocked() public view {
        uint256 paid;
        for (uint256 i; i < ACTORS; i++) paid += token.balanceOf(actor(i));
        require(paid + DeployHandler(target).locked() == token.totalSupply());
    }
}
