// SPDX-License-Identifier: MIT
pragma solidity ^0.8.24;

interface Vm {
    function pauseGasMetering() external;
    function resumeGasMetering() external;
}

contract PausedGas {
    Vm constant vm = Vm(0x7109709ECfa91a80626fF3989D68f67F5b1DD12D);
    mapping(uint256 => uint256) private table;

    function setUp() public {}

    function testFuzz_lookup(uint16 key) public {
        vm.pauseGasMetering();
        for (uint256 i; i < 60; i++) table[i] = i + 1;
        vm.resumeGasMetering();
        require(table[key % 60] == key % 60 + 1, "wrong entry");
    }
}
