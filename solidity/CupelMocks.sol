// SPDX-License-Identifier: MIT
// Written by Cupel. These stand in for the contracts that a project needs and does not define.
// Their constructors are marked public so that they build from Solidity 0.6.2 on.
pragma solidity >=0.6.2;

contract MockERC20 {
    string public name;
    string public symbol;
    uint8 public constant decimals = 18;
    uint256 public totalSupply;
    mapping(address => uint256) public balanceOf;
    mapping(address => mapping(address => uint256)) public allowance;

    event Transfer(address indexed from, address indexed to, uint256 value);
    event Approval(address indexed owner, address indexed spender, uint256 value);

    constructor(string memory symbol_) public {
        (name, symbol) = (symbol_, symbol_);
    }

    function mint(address to, uint256 value) public {
        require(value <= ~totalSupply, "supply overflows");
        totalSupply += value;
        balanceOf[to] += value;
        emit Transfer(address(0), to, value);
    }

    function approve(address spender, uint256 value) external returns (bool) {
        allowance[msg.sender][spender] = value;
        emit Approval(msg.sender, spender, value);
        return true;
    }

    function transfer(address to, uint256 value) external returns (bool) {
        return move(msg.sender, to, value);
    }

    function transferFrom(address from, address to, uint256 value) external returns (bool) {
        uint256 allowed = allowance[from][msg.sender];
        require(allowed >= value, "allowance too low");
        if (allowed != ~uint256(0)) allowance[from][msg.sender] = allowed - value;
        return move(from, to, value);
    }

    function move(address from, address to, uint256 value) internal virtual returns (bool) {
        require(balanceOf[from] >= value, "balance too low");
        balanceOf[from] -= value;
        balanceOf[to] += value;
        emit Transfer(from, to, value);
        return true;
    }
}

/// A token that misbehaves in one way at a time, as some real ones always do.
contract MockHostileERC20 is MockERC20 {
    enum Behaviour { Honest, Fee, Hooks, ReturnsFalse, Silent }

    Behaviour public behaviour;

    constructor(string memory symbol_) public MockERC20(symbol_) {}

    function behave(Behaviour next) external {
        behaviour = next;
    }

    function move(address from, address to, uint256 value) internal override returns (bool) {
        Behaviour how = behaviour;
        if (how == Behaviour.ReturnsFalse) return false;
        if (how == Behaviour.Hooks) notify(from, "tokensToSend(address,address,address,uint256,bytes,bytes)", from, to, value);
        // The fee is rounded up, so that small amounts pay it too.
        uint256 fee = how == Behaviour.Fee && value > 0 ? (value - 1) / 100 + 1 : 0;
        if (fee > 0) super.move(from, address(this), fee);
        super.move(from, to, value - fee);
        if (how == Behaviour.Hooks) notify(to, "tokensReceived(address,address,address,uint256,bytes,bytes)", from, to, value);
        if (how == Behaviour.Silent) {
            assembly {
                return(0, 0)
            }
        }
        return true;
    }

    // An account that has no such hook is passed over, as one that has not registered for ERC-777 would be.
    function notify(address account, string memory hook, address from, address to, uint256 value) private returns (bool heard) {
        (heard,) = account.call(abi.encodeWithSignature(hook, msg.sender, from, to, value, "", ""));
    }
}

contract MockWETH is MockERC20("WETH") {
    receive() external payable {
        mint(msg.sender, msg.value);
    }

    function deposit() external payable {
        mint(msg.sender, msg.value);
    }

    function withdraw(uint256 value) external {
        move(msg.sender, address(0), value);
        balanceOf[address(0)] -= value;
        totalSupply -= value;
        (bool sent,) = msg.sender.call{value: value}("");
        require(sent, "ether refused");
    }
}

abstract contract MockCollection {
    mapping(address => mapping(address => bool)) public isApprovedForAll;

    event ApprovalForAll(address indexed owner, address indexed operator, bool approved);

    function setApprovalForAll(address operator, bool approved) external {
        isApprovedForAll[msg.sender][operator] = approved;
        emit ApprovalForAll(msg.sender, operator, approved);
    }

    // A contract accepts a token by returning the selector of the hook that it was called with.
    function notify(address to, bytes memory hook) internal {
        require(to != address(0), "no receiver");
        uint256 size;
        assembly {
            size := extcodesize(to)
        }
        if (size == 0) return;
        (bool ok, bytes memory answer) = to.call(hook);
        require(ok && answer.length >= 32, "receiver refused");
        for (uint256 i = 0; i < 4; i++) require(answer[i] == hook[i], "receiver refused");
    }
}

contract MockERC721 is MockCollection {
    string public constant name = "NFT";
    string public constant symbol = "NFT";
    mapping(address => uint256) public balanceOf;
    mapping(uint256 => address) public getApproved;
    mapping(uint256 => address) owners;

    event Transfer(address indexed from, address indexed to, uint256 indexed id);
    event Approval(address indexed owner, address indexed spender, uint256 indexed id);

    function supportsInterface(bytes4 id) external pure returns (bool) {
        return id == 0x01ffc9a7 || id == 0x80ac58cd;
    }

    function ownerOf(uint256 id) public view returns (address) {
        require(owners[id] != address(0), "no such token");
        return owners[id];
    }

    function mint(address to, uint256 id) external {
        require(owners[id] == address(0), "already minted");
        owners[id] = to;
        balanceOf[to]++;
        emit Transfer(address(0), to, id);
    }

    function approve(address spender, uint256 id) external {
        address owner = ownerOf(id);
        require(msg.sender == owner || isApprovedForAll[owner][msg.sender], "not allowed");
        getApproved[id] = spender;
        emit Approval(owner, spender, id);
    }

    function transferFrom(address from, address to, uint256 id) public {
        require(from == ownerOf(id) && to != address(0), "wrong owner or receiver");
        require(msg.sender == from || isApprovedForAll[from][msg.sender] || msg.sender == getApproved[id], "not allowed");
        delete getApproved[id];
        owners[id] = to;
        balanceOf[from]--;
        balanceOf[to]++;
        emit Transfer(from, to, id);
    }

    function safeTransferFrom(address from, address to, uint256 id) external {
        safeTransferFrom(from, to, id, "");
    }

    function safeTransferFrom(address from, address to, uint256 id, bytes memory data) public {
        transferFrom(from, to, id);
        notify(to, abi.encodeWithSelector(0x150b7a02, msg.sender, from, id, data));
    }
}

contract MockERC1155 is MockCollection {
    mapping(address => mapping(uint256 => uint256)) public balanceOf;

    event TransferSingle(address indexed operator, address indexed from, address indexed to, uint256 id, uint256 value);
    event TransferBatch(address indexed operator, address indexed from, address indexed to, uint256[] ids, uint256[] values);

    function supportsInterface(bytes4 id) external pure returns (bool) {
        return id == 0x01ffc9a7 || id == 0xd9b67a26;
    }

    function balanceOfBatch(address[] memory owners, uint256[] memory ids) public view returns (uint256[] memory all) {
        require(owners.length == ids.length, "lengths differ");
        all = new uint256[](ids.length);
        for (uint256 i = 0; i < ids.length; i++) all[i] = balanceOf[owners[i]][ids[i]];
    }

    function mint(address to, uint256 id, uint128 value) external {
        balanceOf[to][id] += value;
        emit TransferSingle(msg.sender, address(0), to, id, value);
    }

    function safeTransferFrom(address from, address to, uint256 id, uint256 value, bytes memory data) public {
        move(from, to, id, value);
        emit TransferSingle(msg.sender, from, to, id, value);
        notify(to, abi.encodeWithSelector(0xf23a6e61, msg.sender, from, id, value, data));
    }

    function safeBatchTransferFrom(address from, address to, uint256[] memory ids, uint256[] memory values, bytes memory data)
        public
    {
        require(ids.length == values.length, "lengths differ");
        for (uint256 i = 0; i < ids.length; i++) move(from, to, ids[i], values[i]);
        emit TransferBatch(msg.sender, from, to, ids, values);
        notify(to, abi.encodeWithSelector(0xbc197c81, msg.sender, from, ids, values, data));
    }

    function move(address from, address to, uint256 id, uint256 value) internal {
        require(msg.sender == from || isApprovedForAll[from][msg.sender], "not allowed");
        require(balanceOf[from][id] >= value, "balance too low");
        balanceOf[from][id] -= value;
        balanceOf[to][id] += value;
    }
}

// A price of one, in the form of Chainlink's feeds, that is never stale.
contract MockPriceFeed {
    uint8 public constant decimals = 8;
    int256 public constant latestAnswer = 1e8;

    function latestRoundData() external view returns (uint80, int256, uint256, uint256, uint80) {
        return (1, latestAnswer, block.timestamp, block.timestamp, 1);
    }
}

// A proxy with its implementation in the slot of ERC-1967.
contract MockProxy {
    bytes32 constant IMPLEMENTATION = 0x360894a13ba1a3210667c828492db98dca3e2076cc3735a920a3ca505d382bbc;

    constructor(address implementation) public {
        assembly {
            sstore(IMPLEMENTATION, implementation)
        }
    }

    fallback() external payable {
        assembly {
            calldatacopy(0, 0, calldatasize())
            let ok := delegatecall(gas(), sload(IMPLEMENTATION), 0, calldatasize(), 0, 0)
            returndatacopy(0, 0, returndatasize())
            if iszero(ok) { revert(0, returndatasize()) }
            return(0, returndatasize())
        }
    }
}

/// It stands in for a contract of which nothing is known, and answers every call with zeros.
contract MockBlank {
    fallback() external payable {
        assembly {
            return(0x80, 0x200)
        }
    }
}
