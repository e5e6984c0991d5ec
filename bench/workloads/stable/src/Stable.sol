// SPDX-License-Identifier: MIT
pragma solidity ^0.8.19;

import {Token} from "common/Token.sol";

// A stablecoin with several collaterals. Each has its own branch of contracts, which call each other for everything.

uint256 constant WAD = 1e18;
uint256 constant MIN_RATIO = 1.2e18;

contract PermitToken is Token {
    mapping(address => uint256) public nonces;

    function digest(address owner, address spender, uint256 amount) public view returns (bytes32) {
        bytes32 domain = keccak256(abi.encode("PermitToken", block.chainid, address(this)));
        return keccak256(abi.encodePacked("\x19\x01", domain, keccak256(abi.encode(owner, spender, amount, nonces[owner]))));
    }

    function permit(address owner, address spender, uint256 amount, uint8 v, bytes32 r, bytes32 s) external {
        require(ecrecover(digest(owner, spender, amount), v, r, s) == owner, "bad signature");
        nonces[owner]++;
        allowance[owner][spender] = amount;
        emit Approval(owner, spender, amount);
    }
}

contract Proxy {
    bytes32 private constant LOGIC = bytes32(uint256(keccak256("eip1967.proxy.implementation")) - 1);

    constructor(address logic) {
        bytes32 slot = LOGIC;
        assembly { sstore(slot, logic) }
    }

    fallback() external {
        bytes32 slot = LOGIC;
        assembly {
            calldatacopy(0, 0, calldatasize())
            let ok := delegatecall(gas(), sload(slot), 0, calldatasize(), 0, 0)
            returndatacopy(0, 0, returndatasize())
            if iszero(ok) { revert(0, returndatasize()) }
            return(0, returndatasize())
        }
    }
}

contract PriceFeed {
    uint256 public price = 2000e18;

    function set(uint256 newPrice) external {
        price = newPrice;
    }
}

/// What one unit of debt has grown to, compounded by the second.
contract InterestIndex {
    uint256 private immutable ratePerSecond;
    uint256 private stored = WAD;
    uint256 private storedAt = block.timestamp;

    constructor(uint256 yearlyRate) {
        ratePerSecond = WAD + yearlyRate / 365 days;
    }

    function current() public view returns (uint256 index) {
        index = stored;
        uint256 base = ratePerSecond;
        for (uint256 left = block.timestamp - storedAt; left > 0; left >>= 1) {
            if (left & 1 == 1) index = index * base / WAD;
            base = base * base / WAD;
        }
    }

    function accrue() external returns (uint256) {
        stored = current();
        storedAt = block.timestamp;
        return stored;
    }
}

/// A linked list of borrowers, the safest first.
contract Ranking {
    mapping(address => address) public next;
    mapping(address => uint256) public scoreOf;
    uint256 public size;

    function remove(address owner) public {
        if (scoreOf[owner] == 0) return;
        address before;
        while (next[before] != owner) before = next[before];
        next[before] = next[owner];
        delete next[owner];
        delete scoreOf[owner];
        size--;
    }

    function place(address owner, uint256 score) external {
        remove(owner);
        address before;
        while (next[before] != address(0) && scoreOf[next[before]] >= score) before = next[before];
        next[owner] = next[before];
        next[before] = owner;
        scoreOf[owner] = score;
        size++;
    }
}

/// Savers' coins pay off the loans that are liquidated, and the savers share the collateral.
contract Backstop {
    Token private immutable coin;
    Token private immutable collateral;
    uint256 public totalShares;
    mapping(address => uint256) public sharesOf;

    event Saved(address indexed saver, uint256 coins, uint256 shares);
    event Left(address indexed saver, uint256 coins, uint256 gains);

    constructor(Token coin_, Token collateral_) {
        (coin, collateral) = (coin_, collateral_);
    }

    function claimOf(address saver) public view returns (uint256 coins, uint256 gains) {
        if (totalShares == 0) return (0, 0);
        coins = coin.balanceOf(address(this)) * sharesOf[saver] / totalShares;
        gains = collateral.balanceOf(address(this)) * sharesOf[saver] / totalShares;
    }

    function save(uint256 coins) external {
        uint256 shares = coins * (totalShares + 1) / (coin.balanceOf(address(this)) + 1);
        coin.transferFrom(msg.sender, address(this), coins);
        sharesOf[msg.sender] += shares;
        totalShares += shares;
        emit Saved(msg.sender, coins, shares);
    }

    function leave() external {
        (uint256 coins, uint256 gains) = claimOf(msg.sender);
        totalShares -= sharesOf[msg.sender];
        delete sharesOf[msg.sender];
        coin.transfer(msg.sender, coins);
        collateral.transfer(msg.sender, gains);
        emit Left(msg.sender, coins, gains);
    }

    function absorb(uint256 debt) external {
        coin.burn(debt);
    }
}

struct Branch {
    PermitToken collateral;
    PriceFeed feed;
    InterestIndex index;
    Ranking ranking;
    Backstop backstop;
    Loans loans;
}

contract Loans {
    struct Loan {
        uint128 collateral;
        uint128 principal;
    }

    Token private coin;
    Branch private branch;
    mapping(address => Loan) private loans;
    uint256 public totalPrincipal;

    event Changed(address indexed owner, uint256 collateral, uint256 principal);

    function initialize(Token coin_, Branch calldata branch_) external {
        (coin, branch) = (coin_, branch_);
    }

    function loanOf(address owner) public view returns (uint256 collateral, uint256 debt) {
        return (loans[owner].collateral, loans[owner].principal * branch.index.current() / WAD);
    }

    function totalDebt() external view returns (uint256) {
        return totalPrincipal * branch.index.current() / WAD;
    }

    function maxDebt(uint256 collateral) public view returns (uint256) {
        return collateral * branch.feed.price() / MIN_RATIO;
    }

    function isSafe(address owner) public view returns (bool) {
        (uint256 collateral, uint256 debt) = loanOf(owner);
        return debt <= maxDebt(collateral);
    }

    function deposit(uint256 amount) external {
        branch.collateral.transferFrom(msg.sender, address(this), amount);
        update(msg.sender, loans[msg.sender].collateral + amount, loans[msg.sender].principal);
    }

    function withdraw(uint256 amount) external {
        update(msg.sender, loans[msg.sender].collateral - amount, loans[msg.sender].principal);
        require(amount == 0 || isSafe(msg.sender), "unsafe");
        branch.collateral.transfer(msg.sender, amount);
    }

    function borrow(uint256 amount) external {
        uint256 principal = amount * WAD / branch.index.accrue();
        update(msg.sender, loans[msg.sender].collateral, loans[msg.sender].principal + principal);
        require(amount == 0 || isSafe(msg.sender), "unsafe");
        coin.mint(msg.sender, amount);
    }

    function repay(uint256 amount) external {
        uint256 principal = amount * WAD / branch.index.accrue();
        coin.transferFrom(msg.sender, address(this), amount);
        coin.burn(amount);
        update(msg.sender, loans[msg.sender].collateral, loans[msg.sender].principal - principal);
    }

    function liquidate(address owner) external {
        require(!isSafe(owner), "safe");
        (uint256 collateral, uint256 debt) = loanOf(owner);
        branch.backstop.absorb(debt);
        branch.collateral.transfer(address(branch.backstop), collateral);
        update(owner, 0, 0);
    }

    function update(address owner, uint256 collateral, uint256 principal) private {
        totalPrincipal = totalPrincipal + principal - loans[owner].principal;
        loans[owner] = Loan(uint128(collateral), uint128(principal));
        if (principal == 0) branch.ranking.remove(owner);
        else branch.ranking.place(owner, 1 + collateral * 1e20 / principal);
        emit Changed(owner, collateral, principal);
    }
}
