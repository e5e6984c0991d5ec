// SPDX-License-Identifier: MIT
pragma solidity ^0.8.13;

/// The cheatcodes behind `cl`.
interface VmEx {
    function assertion(address adopter, bytes calldata createData, bytes4 check) external;
    function assertionEx(bytes calldata transaction, address adopter, bytes calldata createData, string calldata label)
        external;
}

VmEx constant VM_EX = VmEx(0x7109709ECfa91a80626fF3989D68f67F5b1DD12D);

/// Keeps assertions by label. It is a contract of its own so that `prank` and `expectRevert` apply to `validate`.
contract CLTestEnv {
    struct Transaction {
        address from;
        address to;
        uint256 value;
        bytes data;
    }

    struct Attached {
        address adopter;
        bytes createData;
    }

    mapping(string => Attached[]) private byLabel;

    function addAssertion(string calldata label, address adopter, bytes calldata code, bytes calldata args) external {
        byLabel[label].push(Attached(adopter, bytes.concat(code, args)));
    }

    /// Tries a transaction from the caller against the label's assertions. The transaction is never applied.
    function validate(string calldata label, address to, uint256 value, bytes calldata data) external {
        Attached[] storage attached = byLabel[label];
        require(attached.length != 0, string.concat("No assertion was added under the label ", label));
        bytes memory transaction = abi.encode(Transaction(msg.sender, to, value, data));
        for (uint256 i; i < attached.length; ++i) {
            VM_EX.assertionEx(transaction, attached[i].adopter, attached[i].createData, label);
        }
    }
}
