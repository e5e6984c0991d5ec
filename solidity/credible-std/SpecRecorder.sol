// SPDX-License-Identifier: MIT
pragma solidity ^0.8.13;

/// Cupel offers every function under each of these.
enum AssertionSpec {
    Legacy,
    Reshiram,
    Experimental
}

interface SpecRecorder {
    function registerAssertionSpec(AssertionSpec spec) external view;
}
