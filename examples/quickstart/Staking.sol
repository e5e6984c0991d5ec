// SPDX-License-Identifier: MIT
pragma solidity ^0.8.20;

/// A pool that shares rewards among stakers. It has a bug, on purpose: do not deploy it.
contract Staking {
    uint256 public constant LOCK = 7 days;
    uint256 private constant SCALE = 1e18;

    mapping(address account => uint256) public staked;
    mapping(address account => uint256) public unlocksAt;
    uint256 public totalStaked;

    /// All the rewards ever paid to one staked wei, scaled.
    uint256 public rewardIndex;
    /// The index when an account's rewards were last counted.
    mapping(address account => uint256) public settledIndex;
    mapping(address account => uint256) public earned;

    event Staked(address indexed account, uint256 amount);
    event Moved(address indexed from, address indexed to, uint256 amount);
    event Rewarded(uint256 amount);

    error Locked(uint256 until);
    error TooLittleStaked(uint256 available);

    function stake() external payable {
        require(msg.value > 0, "nothing to stake");
        settle(msg.sender);
        staked[msg.sender] += msg.value;
        totalStaked += msg.value;
        unlocksAt[msg.sender] = block.timestamp + LOCK;
        emit Staked(msg.sender, msg.value);
    }

    function reward() external payable {
        require(totalStaked > 0, "nobody is staking");
        rewardIndex += (msg.value * SCALE) / totalStaked;
        emit Rewarded(msg.value);
    }

    function unstake(uint256 amount) external {
        release(msg.sender, amount);
        totalStaked -= amount;
        pay(msg.sender, amount);
    }

    function move(address to, uint256 amount) external {
        release(msg.sender, amount);
        // The bug: `settle(to)` is missing, so the stake earns its past rewards a second time.
        staked[to] += amount;
        emit Moved(msg.sender, to, amount);
    }

    function claim() external {
        settle(msg.sender);
        uint256 amount = earned[msg.sender];
        earned[msg.sender] = 0;
        pay(msg.sender, amount);
    }

    function claimable(address account) public view returns (uint256) {
        return earned[account] + (staked[account] * (rewardIndex - settledIndex[account])) / SCALE;
    }

    function settle(address account) private {
        earned[account] = claimable(account);
        settledIndex[account] = rewardIndex;
    }

    function release(address account, uint256 amount) private {
        if (block.timestamp < unlocksAt[account]) revert Locked(unlocksAt[account]);
        if (amount > staked[account]) revert TooLittleStaked(staked[account]);
        settle(account);
        staked[account] -= amount;
    }

    function pay(address to, uint256 amount) private {
        (bool sent,) = to.call{value: amount}("");
        require(sent, "payment refused");
    }
}
