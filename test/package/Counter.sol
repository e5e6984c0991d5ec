// SPDX-License-Identifier: MIT
pragma solidity ^0.8.0;

contract Counter {
    uint256 public count;

    function add(uint8 amount) external {
        count += amount;
    }

    function property_small() external view returns (bool) {
        return count < 600;
    }

    /// Makes the run load a precompile's library.
    function recover(bytes32 hash, bytes32 r, bytes32 s) external {
        if (count == 7 && ecrecover(hash, 27, r, s) == address(1)) count = 0;
    }
}
