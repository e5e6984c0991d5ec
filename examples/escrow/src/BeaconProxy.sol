// SPDX-License-Identifier: MIT
pragma solidity ^0.8.24;

interface IBeacon {
    function implementation() external view returns (address);
}

contract Beacon is IBeacon {
    address public immutable implementation;

    constructor(address implementation_) {
        implementation = implementation_;
    }
}

/// Runs its beacon's implementation on its own storage.
contract BeaconProxy {
    IBeacon private immutable beacon;

    constructor(IBeacon beacon_) {
        beacon = beacon_;
    }

    fallback() external {
        address implementation = beacon.implementation();
        assembly {
            calldatacopy(0, 0, calldatasize())
            let succeeded := delegatecall(gas(), implementation, 0, calldatasize(), 0, 0)
            returndatacopy(0, 0, returndatasize())
            if iszero(succeeded) { revert(0, returndatasize()) }
            return(0, returndatasize())
        }
    }
}
