// SPDX-License-Identifier: MIT
pragma solidity ^0.8.24;

import {EscrowManager} from "../EscrowManager.sol";
import {AssetType} from "../Interfaces.sol";

/// An ERC-20 that can be made to return false, and whose issuer can burn anyone's balance.
contract FickleCoin {
    mapping(address => uint256) public balanceOf;
    mapping(address => mapping(address => uint256)) public allowance;
    bool public frozen;

    function setBalance(address holder, uint256 amount) external {
        balanceOf[holder] = amount;
    }

    function setFrozen(bool frozen_) external {
        frozen = frozen_;
    }

    function approve(address spender, uint256 amount) external {
        allowance[msg.sender][spender] = amount;
    }

    function transfer(address to, uint256 amount) external returns (bool) {
        return _move(msg.sender, to, amount);
    }

    /// Like most tokens, it wants an allowance even from the holder.
    function transferFrom(address from, address to, uint256 amount) external returns (bool) {
        allowance[from][msg.sender] -= amount;
        return _move(from, to, amount);
    }

    function _move(address from, address to, uint256 amount) private returns (bool) {
        if (frozen) return false;
        balanceOf[from] -= amount;
        balanceOf[to] += amount;
        return true;
    }
}

/// A module that is a contract, so that it is never `tx.origin`. When it is paid a ticket, it calls the manager again.
contract Relay {
    enum Reentry {
        CreateEscrow,
        Withdraw,
        Claim,
        Sweep
    }

    EscrowManager private immutable manager;
    Reentry private reentry;

    constructor(EscrowManager manager_) {
        manager = manager_;
    }

    function createEscrow(uint256 amount, address depositor, address token, uint256 id) external returns (uint256) {
        return manager.createEscrow(amount, depositor, token, id);
    }

    function withdraw(uint256 id, uint256 amount) external {
        manager.withdraw(id, amount);
    }

    function claim(uint256 id, uint256 amount, address beneficiary) external {
        manager.claim(id, amount, beneficiary);
    }

    function claimAndReenter(uint256 id, Reentry reentry_) external {
        reentry = reentry_;
        manager.claim(id, 1, address(this));
    }

    function onERC1155Received(address, address, uint256, uint256, bytes calldata) external returns (bytes4) {
        if (reentry == Reentry.CreateEscrow) manager.createEscrow(0, address(0), address(0), 0);
        else if (reentry == Reentry.Withdraw) manager.withdraw(0, 0);
        else if (reentry == Reentry.Claim) manager.claim(0, 0, address(0));
        else manager.sweep(AssetType.NONE, address(0), 0, 0, address(0));
        return msg.sig;
    }
}
