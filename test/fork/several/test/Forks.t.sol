// SPDX-License-Identifier: MIT
pragma solidity ^0.8.0;

interface Vm {
    function createFork(string calldata) external returns (uint256);
    function createSelectFork(string calldata) external returns (uint256);
    function createSelectFork(string calldata, uint256) external returns (uint256);
    function createSelectFork(string calldata, bytes32) external returns (uint256);
    function selectFork(uint256) external;
    function activeFork() external view returns (uint256);
    function rollFork(uint256) external;
    function rollFork(bytes32) external;
    function rollFork(uint256, uint256) external;
    function transact(bytes32) external;
    function transact(uint256, bytes32) external;
    function makePersistent(address) external;
    function revokePersistent(address) external;
    function isPersistent(address) external view returns (bool);
    function allowCheatcodes(address) external;
    function envBytes32(string calldata) external view returns (bytes32);
    function rpc(string calldata, string calldata) external returns (bytes memory);
    function getRawBlockHeader(uint256) external view returns (bytes memory);
    function setBlockhash(uint256, bytes32) external;
    function snapshotState() external returns (uint256);
    function revertToState(uint256) external returns (bool);
    function warp(uint256) external;
    function deal(address, uint256) external;
    function startPrank(address) external;
}

interface Cell {
    function get() external view returns (uint256);
    function set(uint256) external;
}

Vm constant vm = Vm(0x7109709ECfa91a80626fF3989D68f67F5b1DD12D);
Cell constant cell = Cell(address(0xCE11));

contract Note {
    uint256 public n;

    function bump() external payable {
        n++;
    }
}

contract SwitchTest {
    uint256 one;
    uint256 two;

    function setUp() public {
        one = vm.createFork("one");
        two = vm.createFork("two");
    }

    function test_eachForkKeepsItsOwnState() public {
        vm.selectFork(one);
        require(block.chainid == 70001 && cell.get() == 13, "not chain one");
        cell.set(5);
        vm.warp(77);
        vm.selectFork(two);
        require(vm.activeFork() == two && block.chainid == 70002 && cell.get() == 23, "not chain two");
        require(block.timestamp != 77, "the time came along");
        vm.selectFork(one);
        require(cell.get() == 5 && block.timestamp == 77, "the write was lost");
    }

    function test_twoForksOfOneBlockAreApart() public {
        vm.selectFork(one);
        cell.set(5);
        vm.createSelectFork("one");
        require(cell.get() == 13, "the write came along");
    }

    function test_onlyPersistentAccountsComeAlong() public {
        vm.selectFork(one);
        (Note kept, Note left) = (new Note(), new Note());
        vm.makePersistent(address(kept));
        require(vm.isPersistent(address(kept)) && vm.isPersistent(address(this)) && !vm.isPersistent(address(left)));
        kept.bump();
        vm.selectFork(two);
        require(address(left).code.length == 0, "an ordinary account came along");
        kept.bump();
        vm.selectFork(one);
        require(kept.n() == 2 && left.n() == 0, "the persistent account fell behind");
    }

    function test_aRevokedAccountStaysAsItIs() public {
        vm.selectFork(one);
        Note note = new Note();
        vm.makePersistent(address(note));
        note.bump();
        vm.selectFork(two);
        vm.revokePersistent(address(note));
        note.bump();
        require(note.n() == 2, "it was not kept");
        vm.selectFork(one);
        require(note.n() == 1, "it is still persistent");
    }

    function test_whatIsCreatedBeforeTheFirstForkIsOnEach() public {
        Note note = new Note();
        note.bump();
        vm.selectFork(one);
        note.bump();
        vm.selectFork(two);
        require(note.n() == 1, "not as it was created");
    }

    function test_rolling() public {
        vm.selectFork(two);
        cell.set(5);
        vm.rollFork(1);
        require(block.number == 1 && cell.get() == 20, "not block 1");
        vm.rollFork(one, 1);
        require(block.chainid == 70002, "another fork was selected");
        vm.selectFork(one);
        require(block.number == 1, "the other fork was not rolled");
        require(cell.get() == 10, "the other fork kept its state");
    }

    function test_atATransaction() public {
        vm.createSelectFork("one", vm.envBytes32("THIRD"));
        require(block.number == 2 && cell.get() == 12, "not before the third");
        vm.rollFork(vm.envBytes32("SECOND"));
        require(cell.get() == 11, "not before the second");
        vm.transact(vm.envBytes32("SECOND"));
        require(cell.get() == 12, "the second did not run");
    }

    function test_aSnapshotHoldsTheFork() public {
        vm.selectFork(one);
        uint256 snapshot = vm.snapshotState();
        cell.set(5);
        vm.selectFork(two);
        vm.revertToState(snapshot);
        require(vm.activeFork() == one && block.chainid == 70001 && cell.get() == 13, "not as it was");
    }

    function test_aPrankPaysOnTheNewFork() public {
        address alice = address(0xA11CE);
        vm.selectFork(one);
        vm.startPrank(alice);
        vm.selectFork(two);
        vm.deal(alice, 3);
        payable(address(0xB0B)).transfer(2);
        require(alice.balance == 1, "somebody else paid");
    }

    function test_headersAndHashes() public {
        vm.selectFork(one);
        require(keccak256(vm.getRawBlockHeader(2)) == blockhash(2), "not the header");
        vm.setBlockhash(2, bytes32(uint256(7)));
        require(blockhash(2) == bytes32(uint256(7)), "not the hash that was set");
    }

    function test_rpc() public {
        vm.selectFork(two);
        require(keccak256(vm.rpc("eth_chainId", "[]")) == keccak256(hex"011172"), "not the id");
    }
}

// Copies chain two's cell, plus a tip, into chain one's.
contract Relayer {
    uint256 immutable one;
    uint256 immutable two;
    uint256 public expected = 13;
    uint256 public peeked;

    constructor(uint256 a, uint256 b) {
        (one, two) = (a, b);
    }

    function raise(uint8 step) external {
        vm.selectFork(two);
        cell.set(cell.get() + step);
        // A revert must leave the first fork selected.
        require(step % 3 != 0);
        vm.selectFork(one);
    }

    function relay(uint8 tip) external {
        vm.selectFork(two);
        uint256 there = cell.get();
        vm.selectFork(one);
        cell.set(there + tip);
        expected = there + tip;
    }

    function peek(bool early) external {
        if (early) vm.createSelectFork("two", 1);
        else vm.createSelectFork("two");
        require(cell.get() == (early ? 20 : 23));
        peeked += cell.get();
        vm.selectFork(one);
    }
}

contract RelayTest {
    Relayer relayer;

    function setUp() public {
        (uint256 one, uint256 two) = (vm.createFork("one"), vm.createFork("two"));
        vm.selectFork(one);
        relayer = new Relayer(one, two);
        vm.makePersistent(address(relayer));
    }

    function targetContracts() public view returns (address[] memory all) {
        all = new address[](1);
        all[0] = address(relayer);
    }

    function invariant_relayed() public view {
        require(block.chainid == 70001 && cell.get() == relayer.expected(), "out of step");
    }

    function invariant_small() public view {
        require(cell.get() < 600 || relayer.peeked() != 43, "large");
    }
}
