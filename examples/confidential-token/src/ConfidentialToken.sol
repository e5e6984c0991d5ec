// SPDX-License-Identifier: MIT
pragma solidity ^0.8.24;

import {Asset} from "./Asset.sol";
import {Curve, Point} from "./Curve.sol";
import {BITS, REGISTER, Statement, TRANSFER, Verifier, WITHDRAW} from "./Verifier.sol";

/// Wraps an ERC-20, and hides balances and transfer amounts in Pedersen commitments. Unaudited teaching code.
contract ConfidentialToken {
    /// Commitments count whole tokens.
    uint256 private constant UNIT = 1e6;
    /// No balance can outgrow a range proof.
    uint256 private constant SUPPLY_CAP = (2 ** BITS - 1) * UNIT;

    struct Account {
        Point key;
        Point spendable;
        /// What comes in waits here, so that nobody else can spoil a proof about `spendable`.
        Point pending;
        uint256 nonce;
        bool frozen;
    }

    address private immutable admin = msg.sender;
    Asset private immutable asset;
    Verifier private immutable verifier;
    uint256 public totalShielded;
    mapping(address => Account) private accounts;

    event Registered(address indexed account);
    event Deposited(address indexed to, uint256 amount);
    event Merged(address indexed account);
    event Transferred(address indexed from, address indexed to, Point commitment, uint256 note);
    event Withdrawn(address indexed account, uint256 amount);
    event FrozenSet(address indexed account, bool frozen);

    error AlreadyRegistered();
    error NotRegistered(address account);
    error AccountFrozen(address account);
    error ZeroAmount();
    error NotWholeUnits();
    error SupplyCapExceeded();
    error InvalidProof();
    error Unauthorized();

    constructor(Asset asset_, Verifier verifier_) {
        asset = asset_;
        verifier = verifier_;
    }

    function accountOf(address account) external view returns (Account memory) {
        return accounts[account];
    }

    function register(Point memory key, bytes calldata proof) external {
        if (!accounts[msg.sender].key.isIdentity()) revert AlreadyRegistered();
        accounts[msg.sender].key = key;
        requireProof(REGISTER, address(0), Point(0, 0), 0, proof);
        emit Registered(msg.sender);
    }

    function deposit(address to, uint256 amount) external {
        requireRegistered(to);
        requireThawed(msg.sender);
        requireThawed(to);
        Point memory commitment = publicCommitment(amount);
        if (amount > SUPPLY_CAP - totalShielded) revert SupplyCapExceeded();
        totalShielded += amount;
        accounts[to].pending = accounts[to].pending.add(commitment);
        emit Deposited(to, amount);
        require(asset.transferFrom(msg.sender, address(this), amount));
    }

    function merge() external {
        requireRegistered(msg.sender);
        requireThawed(msg.sender);
        Account storage own = accounts[msg.sender];
        own.spendable = own.spendable.add(own.pending);
        delete own.pending;
        own.nonce++;
        emit Merged(msg.sender);
    }

    function transfer(address recipient, Point memory commitment, uint256 note, bytes calldata proof) external {
        requireRegistered(msg.sender);
        requireRegistered(recipient);
        requireThawed(msg.sender);
        requireThawed(recipient);
        requireProof(TRANSFER, recipient, commitment, note, proof);
        spend(commitment);
        accounts[recipient].pending = accounts[recipient].pending.add(commitment);
        emit Transferred(msg.sender, recipient, commitment, note);
    }

    function withdraw(uint256 amount, bytes calldata proof) external {
        requireRegistered(msg.sender);
        requireThawed(msg.sender);
        Point memory commitment = publicCommitment(amount);
        requireProof(WITHDRAW, address(0), commitment, amount, proof);
        spend(commitment);
        totalShielded -= amount;
        emit Withdrawn(msg.sender, amount);
        require(asset.transfer(msg.sender, amount));
    }

    function setFrozen(address account, bool frozen) external {
        if (msg.sender != admin) revert Unauthorized();
        accounts[account].frozen = frozen;
        emit FrozenSet(account, frozen);
    }

    function spend(Point memory commitment) private {
        Account storage own = accounts[msg.sender];
        own.spendable = own.spendable.sub(commitment);
        own.nonce++;
    }

    function publicCommitment(uint256 amount) private view returns (Point memory) {
        if (amount == 0) revert ZeroAmount();
        if (amount % UNIT != 0) revert NotWholeUnits();
        return Curve.g().mul(amount / UNIT);
    }

    function requireRegistered(address account) private view {
        if (accounts[account].key.isIdentity()) revert NotRegistered(account);
    }

    function requireThawed(address account) private view {
        if (accounts[account].frozen) revert AccountFrozen(account);
    }

    function requireProof(uint256 operation, address recipient, Point memory commitment, uint256 note, bytes calldata proof)
        private
        view
    {
        Statement memory s;
        Account storage own = accounts[msg.sender];
        (s.chainId, s.token, s.operation, s.sender) = (block.chainid, address(this), operation, msg.sender);
        (s.key, s.spendable, s.nonce) = (own.key, own.spendable, own.nonce);
        (s.recipient, s.commitment, s.note) = (recipient, commitment, note);
        if (!verifier.verify(s, proof)) revert InvalidProof();
    }
}
