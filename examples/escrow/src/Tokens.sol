// SPDX-License-Identifier: MIT
pragma solidity ^0.8.24;

// One token of each standard, cut down to what the escrow uses. Anyone may mint.

interface ITokenReceiver {
    function onERC721Received(address, address, uint256, bytes calldata) external returns (bytes4);
    function onERC1155Received(address, address, uint256, uint256, bytes calldata) external returns (bytes4);
}

error NotApproved();
error NotOwner();

abstract contract Operated {
    mapping(address holder => mapping(address operator => bool)) public isApprovedForAll;

    modifier onBehalfOf(address holder) {
        if (msg.sender != holder && !isApprovedForAll[holder][msg.sender]) revert NotApproved();
        _;
    }

    function setApprovalForAll(address operator, bool approved) external {
        isApprovedForAll[msg.sender][operator] = approved;
    }
}

/// An ERC-20 that burns `fee` units of every transfer.
contract Coin {
    uint256 private immutable fee;
    mapping(address => uint256) public balanceOf;
    mapping(address => mapping(address => uint256)) public allowance;

    constructor(uint256 fee_) {
        fee = fee_;
    }

    function mint(address to, uint256 amount) external {
        balanceOf[to] += amount;
    }

    function approve(address spender, uint256 amount) external returns (bool) {
        allowance[msg.sender][spender] = amount;
        return true;
    }

    function transfer(address to, uint256 amount) external returns (bool) {
        return transferFrom(msg.sender, to, amount);
    }

    function transferFrom(address from, address to, uint256 amount) public returns (bool) {
        if (msg.sender != from) allowance[from][msg.sender] -= amount;
        balanceOf[from] -= amount;
        balanceOf[to] += amount - fee;
        return true;
    }
}

/// An ERC-721.
contract Deed is Operated {
    mapping(uint256 => address) public ownerOf;

    function mint(address to, uint256 id) external {
        require(ownerOf[id] == address(0), "minted");
        ownerOf[id] = to;
    }

    function safeTransferFrom(address from, address to, uint256 id) external onBehalfOf(from) {
        if (ownerOf[id] != from) revert NotOwner();
        ownerOf[id] = to;
        if (to.code.length == 0) return;
        bytes4 answer = ITokenReceiver(to).onERC721Received(msg.sender, from, id, "");
        require(answer == ITokenReceiver.onERC721Received.selector, "refused");
    }
}

/// An ERC-1155.
contract Ticket is Operated {
    mapping(address => mapping(uint256 => uint256)) public balanceOf;

    function mint(address to, uint256 id, uint256 amount) external {
        balanceOf[to][id] += amount;
    }

    function safeTransferFrom(address from, address to, uint256 id, uint256 amount, bytes calldata data)
        external
        onBehalfOf(from)
    {
        balanceOf[from][id] -= amount;
        balanceOf[to][id] += amount;
        if (to.code.length == 0) return;
        bytes4 answer = ITokenReceiver(to).onERC1155Received(msg.sender, from, id, amount, data);
        require(answer == ITokenReceiver.onERC1155Received.selector, "refused");
    }
}

/// An ERC-6909.
contract Bond {
    mapping(address => mapping(uint256 => uint256)) public balanceOf;
    mapping(address => mapping(address => bool)) public isOperator;

    function mint(address to, uint256 id, uint256 amount) external {
        balanceOf[to][id] += amount;
    }

    function setOperator(address operator, bool approved) external returns (bool) {
        isOperator[msg.sender][operator] = approved;
        return true;
    }

    function transferFrom(address from, address to, uint256 id, uint256 amount) external returns (bool) {
        if (msg.sender != from && !isOperator[from][msg.sender]) revert NotApproved();
        balanceOf[from][id] -= amount;
        balanceOf[to][id] += amount;
        return true;
    }
}
