// SPDX-License-Identifier: MIT
pragma solidity ^0.8.13;

import {CLTestEnv, VM_EX, VmEx} from "./CLTestEnv.sol";

/// `cl.assertion` has to be a cheatcode, which leaves a pending prank alone, and `cl.validate` an ordinary call,
/// which takes it. Functions attached to a type let one name do both.
type Cl is address;

library ClFunctions {
    /// Checks the next call or creation with one function of an assertion.
    function assertion(Cl, address adopter, bytes memory createData, bytes4 fnSelector) internal {
        VM_EX.assertion(adopter, createData, fnSelector);
    }

    function addAssertion(Cl cl, string memory label, address adopter, bytes memory code, bytes memory args) internal {
        CLTestEnv(Cl.unwrap(cl)).addAssertion(label, adopter, code, args);
    }

    function validate(Cl cl, string memory label, address to, uint256 value, bytes memory data) internal {
        CLTestEnv(Cl.unwrap(cl)).validate(label, to, value, data);
    }
}

using ClFunctions for Cl global;

abstract contract CredibleTest {
    Cl internal immutable cl = Cl.wrap(address(new CLTestEnv()));
}
