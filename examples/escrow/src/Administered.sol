// SPDX-License-Identifier: MIT
pragma solidity ^0.8.24;

import {ZeroAddress} from "./Interfaces.sol";

/// An owner who appoints admins, and is not one by default.
abstract contract Administered {
    /// @custom:storage-location erc7201:example.storage.Administered
    struct Roles {
        address owner;
        mapping(address => bool) isAdmin;
    }

    error Unauthorized();
    error AlreadyInitialized();

    modifier onlyAdmin() {
        if (!_roles().isAdmin[msg.sender]) revert Unauthorized();
        _;
    }

    function setAdmin(address account, bool granted) external {
        if (msg.sender != _roles().owner) revert Unauthorized();
        if (account == address(0)) revert ZeroAddress();
        _roles().isAdmin[account] = granted;
    }

    function _initializeOwner(address owner) internal {
        if (_roles().owner != address(0)) revert AlreadyInitialized();
        if (owner == address(0)) revert ZeroAddress();
        _roles().owner = owner;
    }

    function _roles() private pure returns (Roles storage roles) {
        assembly {
            roles.slot := 0x9a2098e6be51b1798cfe14768f9a20d6b3d3cda0d12042b3d431522a7c836f00
        }
    }
}
