// SPDX-License-Identifier: MIT
pragma solidity ^0.8.13;

/// Which of PhEvm's functions an assertion may call. A network takes Legacy where none is registered.
enum AssertionSpec {
    Legacy,
    Reshiram,
    Experimental
}

interface SpecRecorder {
    function registerAssertionSpec(AssertionSpec spec) external view;
}
