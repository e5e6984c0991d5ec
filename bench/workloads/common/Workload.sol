// SPDX-License-Identifier: MIT
pragma solidity ^0.8.19;

interface Vm {
    function prank(address sender) external;
    function warp(uint256 timestamp) external;
}

Vm constant vm = Vm(0x7109709ECfa91a80626fF3989D68f67F5b1DD12D);
uint256 constant ACTORS = 3;

function actor(uint256 seed) pure returns (address) {
    return address(uint160(0x10000 * (1 + seed % ACTORS)));
}

/// From 1 to `most`, or 0 when that is all there is. Most calls should do real work instead of reverting early.
function upTo(uint256 seed, uint256 most) pure returns (uint256) {
    return most == 0 ? 0 : 1 + seed % most;
}

function min(uint256 a, uint256 b) pure returns (uint256) {
    return a < b ? a : b;
}

/// A Foundry invariant test with one handler. It has one invariant too, since forge runs a campaign for each.
abstract contract Workload {
    address internal target;

    function targetContracts() external view returns (address[] memory targets) {
        targets = new address[](1);
        targets[0] = target;
    }
}
