// SPDX-License-Identifier: MIT
pragma solidity ^0.8.13;

import {PhEvm} from "./PhEvm.sol";

address constant PH_EVM = 0x4461812e00718ff8D80929E3bF595AEaaa7b881E;

abstract contract Credible {
    PhEvm internal constant ph = PhEvm(PH_EVM);
}
