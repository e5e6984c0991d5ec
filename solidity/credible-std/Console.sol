// SPDX-License-Identifier: MIT
pragma solidity ^0.8.13;

import {PH_EVM} from "./Credible.sol";

interface AssertionConsole {
    function log(string calldata message) external view;
}

library console {
    function log(string memory message) internal view {
        AssertionConsole(PH_EVM).log(message);
    }
}
