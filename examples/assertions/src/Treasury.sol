// SPDX-License-Identifier: MIT
pragma solidity ^0.8.24;

contract Treasury {
    address public owner;
    address public nominee;
    bool internal initialized;

    constructor() {
        initialize();
    }

    function initialize() public {
        require(!isInitialized(), "already initialized");
        initialized = true;
        owner = msg.sender;
    }

    function nominate(address next) external {
        require(msg.sender == owner, "not the owner");
        nominee = next;
    }

    function accept() external {
        require(msg.sender == nominee, "not the nominee");
        (owner, nominee) = (msg.sender, address(0));
    }

    function renounce() external {
        require(msg.sender == owner, "not the owner");
        (owner, nominee) = (address(0), address(0));
    }

    function isInitialized() internal view virtual returns (bool) {
        return initialized;
    }
}

/// Takes having no owner for being new, so anyone can claim it once the owner has renounced.
contract FaultyTreasury is Treasury {
    function isInitialized() internal view override returns (bool) {
        return owner != address(0);
    }
}
