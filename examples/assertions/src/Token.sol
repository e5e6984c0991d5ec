// SPDX-License-Identifier: MIT
pragma solidity ^0.8.24;

contract Token {
    mapping(address => uint256) public balanceOf;
    mapping(address => mapping(address => uint256)) public allowance;
    uint256 public totalSupply;

    event Transfer(address indexed from, address indexed to, uint256 amount);

    function mint(address to, uint256 amount) external {
        totalSupply += amount;
        balanceOf[to] += amount;
        emit Transfer(address(0), to, amount);
    }

    function transfer(address to, uint256 amount) external {
        move(msg.sender, to, amount);
    }

    function approve(address spender, uint256 amount) public virtual {
        allowance[msg.sender][spender] = amount;
    }

    function transferFrom(address from, address to, uint256 amount) external {
        spend(from, amount);
        move(from, to, amount);
    }

    function spend(address owner, uint256 amount) internal virtual {
        allowance[owner][msg.sender] -= amount;
    }

    function move(address from, address to, uint256 amount) internal virtual {
        balanceOf[from] -= amount;
        balanceOf[to] += amount;
        emit Transfer(from, to, amount);
    }
}

/// Reads both balances before it writes either, so a transfer to oneself makes tokens.
contract FaultyBalanceToken is Token {
    function move(address from, address to, uint256 amount) internal override {
        (uint256 fromBalance, uint256 toBalance) = (balanceOf[from], balanceOf[to]);
        balanceOf[from] = fromBalance - amount;
        balanceOf[to] = toBalance + amount;
        emit Transfer(from, to, amount);
    }
}

/// Saves a write by spending a fresh approval from transient storage, which leaves the stored allowance whole.
/// It only shows when `approve` and `transferFrom` share a transaction.
contract FaultyAllowanceToken is Token {
    function approve(address spender, uint256 amount) public override {
        super.approve(spender, amount);
        bytes32 pair = keccak256(abi.encode(msg.sender, spender));
        assembly {
            tstore(pair, amount)
        }
    }

    function spend(address owner, uint256 amount) internal override {
        bytes32 pair = keccak256(abi.encode(owner, msg.sender));
        uint256 fresh;
        assembly {
            fresh := tload(pair)
        }
        if (fresh < amount) return super.spend(owner, amount);
        assembly {
            tstore(pair, sub(fresh, amount))
        }
    }
}
