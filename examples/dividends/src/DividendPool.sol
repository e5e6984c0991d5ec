// SPDX-License-Identifier: MIT
pragma solidity ^0.8.24;

interface IToken {
    function transfer(address to, uint256 amount) external returns (bool);
    function transferFrom(address from, address to, uint256 amount) external returns (bool);
}

/// @notice Members deposit a stablecoin, and share the dividends that the treasurer pays in.
contract DividendPool {
    uint256 private constant SCALE = 1e18;

    IToken public immutable token;
    address public treasurer = msg.sender;
    uint256 public totalDeposits;
    uint256 public dividendsPerUnit;
    mapping(address => uint256) public deposits;
    mapping(address => uint256) public owed;
    mapping(address => uint256) private settledAt;

    error NotTreasurer();

    modifier onlyTreasurer() {
        if (msg.sender != treasurer) revert NotTreasurer();
        _;
    }

    constructor(IToken token_) {
        token = token_;
    }

    function setTreasurer(address next) external onlyTreasurer {
        treasurer = next;
    }

    function payDividend(uint256 amount) external onlyTreasurer {
        dividendsPerUnit += amount * SCALE / totalDeposits;
        require(token.transferFrom(msg.sender, address(this), amount));
    }

    function deposit(uint256 amount) external {
        settle(msg.sender);
        deposits[msg.sender] += amount;
        totalDeposits += amount;
        require(token.transferFrom(msg.sender, address(this), amount));
    }

    function withdraw(uint256 amount) external {
        settle(msg.sender);
        deposits[msg.sender] -= amount;
        totalDeposits -= amount;
        require(token.transfer(msg.sender, amount));
    }

    /// @notice Hands a part of one's deposit to another member.
    function give(address to, uint256 amount) external {
        settle(msg.sender);
        deposits[msg.sender] -= amount;
        deposits[to] += amount;
    }

    function claim() external {
        settle(msg.sender);
        uint256 amount = owed[msg.sender];
        owed[msg.sender] = 0;
        require(token.transfer(msg.sender, amount));
    }

    function settle(address member) private {
        owed[member] += deposits[member] * (dividendsPerUnit - settledAt[member]) / SCALE;
        settledAt[member] = dividendsPerUnit;
    }
}
