// SPDX-License-Identifier: MIT
pragma solidity ^0.8.13;

/// Levels for `watchAnomaly`.
library Sensitivity {
    uint8 internal constant LEVEL_1 = 1;
    uint8 internal constant LEVEL_2 = 2;
    uint8 internal constant LEVEL_3 = 3;
    uint8 internal constant LEVEL_4 = 4;
    uint8 internal constant LEVEL_5 = 5;
    uint8 internal constant LEVEL_6 = 6;
    uint8 internal constant LEVEL_7 = 7;
    uint8 internal constant LEVEL_8 = 8;
    uint8 internal constant LEVEL_9 = 9;
    uint8 internal constant LEVEL_10 = 10;
    uint8 internal constant MIN = 1;
    uint8 internal constant MAX = 10;
    uint8 internal constant RECOMMENDED = 7;

    function isValid(uint8 level) internal pure returns (bool) {
        return level != 0 && level <= MAX;
    }
}
