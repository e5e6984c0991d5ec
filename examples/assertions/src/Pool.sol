// SPDX-License-Identifier: MIT
pragma solidity ^0.8.24;

/// A lending pool whose share price other protocols read. Assets are only counted here, not moved.
contract Pool {
    uint256 public cash = 1000 ether;
    uint256 public lent;
    uint256 public totalShares = 1000 ether;
    mapping(address => uint256) public sharesOf;

    function price() external view returns (uint256) {
        return (assets() * 1e18) / totalShares;
    }

    function deposit(uint96 amount) external {
        uint256 shares = (amount * totalShares) / assets();
        sharesOf[msg.sender] += shares;
        totalShares += shares;
        cash += amount;
    }

    function redeem(uint256 shares) external {
        sharesOf[msg.sender] -= shares;
        cash -= (shares * assets()) / totalShares;
        totalShares -= shares;
    }

    function flashLoan(uint256 amount) external {
        cash -= amount;
        lent += amount;
        (bool repaid,) = msg.sender.call(abi.encodeWithSignature("onFlashLoan(uint256)", amount));
        require(repaid, "not repaid");
        lent -= amount;
        cash += amount;
    }

    function assets() internal view virtual returns (uint256) {
        return cash + lent;
    }
}

/// Forgets what is out on loan. The price is right between transactions, and wrong while the borrower has control.
contract FaultyPool is Pool {
    function assets() internal view override returns (uint256) {
        return cash;
    }
}
