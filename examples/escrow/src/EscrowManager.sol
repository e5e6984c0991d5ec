// SPDX-License-Identifier: MIT
pragma solidity ^0.8.24;

import {Administered} from "./Administered.sol";
import {AssetType, IAssetManager, IERC20, IERC721, IERC1155, IERC6909, ZeroAddress} from "./Interfaces.sol";

/// Holds assets for modules. Admins register each module under a type, and any module of an escrow's type may pay it out.
contract EscrowManager is Administered {
    struct Escrow {
        address depositor;
        AssetType assetType;
        address token;
        uint256 tokenId;
        uint256 amount;
        bytes32 moduleType;
        address module;
    }

    /// @custom:storage-location erc7201:example.storage.EscrowManager
    struct State {
        address assetManager;
        bool entered;
        uint256 lastEscrowId;
        mapping(uint256 id => Escrow) escrows;
        mapping(bytes32 moduleType => mapping(address module => bool)) isAuthorizedModule;
        mapping(address module => bytes32) moduleTypeOf;
        mapping(AssetType => mapping(address token => mapping(uint256 tokenId => uint256))) reserved;
        mapping(address module => uint256) activeEscrows;
    }

    event ModuleRegistered(bytes32 indexed moduleType, address indexed module);
    event ModuleDeactivated(bytes32 indexed moduleType, address indexed module);
    event AssetManagerSet(address previous, address current);
    event EscrowCreated(uint256 indexed id, bytes32 indexed moduleType, address indexed depositor, uint256 amount);
    event Withdrawn(uint256 indexed id, address indexed depositor, uint256 amount);
    event Claimed(uint256 indexed id, address indexed beneficiary, uint256 amount);
    event Swept(address indexed token, uint256 tokenId, address indexed beneficiary, uint256 amount);

    error InvalidModuleType();
    error InvalidModuleAddress();
    error ModuleTypeMismatch(bytes32 current, bytes32 given);
    error ModuleAlreadyRegistered(address module, bytes32 moduleType);
    error ModuleNotRegistered(address module);
    error ModuleNotAuthorized(address caller, bytes32 moduleType);
    error ModuleHasActiveEscrows(address module, uint256 count);
    error ZeroAmount();
    error InvalidDepositor();
    error InvalidTokenAddress();
    error AssetManagerNotSet();
    error DepositAmountMismatch();
    error EscrowNotFound(uint256 id);
    error InsufficientBalance();
    error InvalidBeneficiary();
    error InvalidAssetType(uint8 assetType);
    error InvalidTokenId(uint256 id);
    error InvalidSweepAmount();
    error InvalidERC721Amount(uint256 amount);
    error SweepExceedsSurplus(uint256 amount, uint256 surplus);
    error TokensTransferFailed();
    error Reentered();

    modifier nonReentrant() {
        if (_state().entered) revert Reentered();
        _state().entered = true;
        _;
        _state().entered = false;
    }

    function initialize(address owner, address marketplace) external {
        _initializeOwner(owner);
        if (marketplace != address(0)) _register(keccak256("MARKETPLACE"), marketplace);
    }

    function registerModule(bytes32 moduleType, address module) external onlyAdmin {
        _requirePair(moduleType, module);
        bytes32 current = _state().moduleTypeOf[module];
        if (current != 0 && current != moduleType) revert ModuleTypeMismatch(current, moduleType);
        if (_state().isAuthorizedModule[moduleType][module]) revert ModuleAlreadyRegistered(module, moduleType);
        _register(moduleType, module);
    }

    function deactivateModule(bytes32 moduleType, address module) external onlyAdmin {
        State storage state = _state();
        _requirePair(moduleType, module);
        bytes32 current = state.moduleTypeOf[module];
        if (current == 0) revert ModuleNotRegistered(module);
        if (current != moduleType) revert ModuleTypeMismatch(current, moduleType);
        if (state.activeEscrows[module] > 0) revert ModuleHasActiveEscrows(module, state.activeEscrows[module]);
        delete state.isAuthorizedModule[moduleType][module];
        delete state.moduleTypeOf[module];
        emit ModuleDeactivated(moduleType, module);
    }

    function setAssetManager(address manager) external onlyAdmin {
        if (manager == address(0)) revert ZeroAddress();
        emit AssetManagerSet(_state().assetManager, manager);
        _state().assetManager = manager;
    }

    function createEscrow(uint256 amount, address depositor, address token, uint256 tokenId)
        external
        nonReentrant
        returns (uint256 id)
    {
        State storage state = _state();
        bytes32 moduleType = state.moduleTypeOf[msg.sender];
        if (moduleType == 0) revert ModuleNotRegistered(msg.sender);
        if (amount == 0) revert ZeroAmount();
        if (depositor == address(0)) revert InvalidDepositor();
        if (token == address(0)) revert InvalidTokenAddress();
        if (state.assetManager == address(0)) revert AssetManagerNotSet();
        AssetType assetType = IAssetManager(state.assetManager).validateAsset(token, tokenId, amount);

        id = ++state.lastEscrowId;
        state.escrows[id] = Escrow(depositor, assetType, token, tokenId, amount, moduleType, msg.sender);
        state.activeEscrows[msg.sender] += 1;
        state.reserved[assetType][token][tokenId] += amount;

        uint256 heldBefore = _held(assetType, token, tokenId);
        _transfer(assetType, token, tokenId, amount, depositor, address(this));
        if (_held(assetType, token, tokenId) < heldBefore + amount) revert DepositAmountMismatch();
        emit EscrowCreated(id, moduleType, depositor, amount);
    }

    function withdraw(uint256 id, uint256 amount) external nonReentrant {
        Escrow storage escrow = _payable(id, amount);
        _pay(escrow, amount, escrow.depositor);
        emit Withdrawn(id, escrow.depositor, amount);
    }

    function claim(uint256 id, uint256 amount, address beneficiary) external nonReentrant {
        Escrow storage escrow = _payable(id, amount);
        if (beneficiary == address(0)) revert InvalidBeneficiary();
        _pay(escrow, amount, beneficiary);
        emit Claimed(id, beneficiary, amount);
    }

    /// Sends out what the contract holds beyond its escrows.
    function sweep(AssetType assetType, address token, uint256 tokenId, uint256 amount, address beneficiary)
        external
        onlyAdmin
        nonReentrant
    {
        _requireAsset(assetType, tokenId);
        if (amount == 0) revert InvalidSweepAmount();
        if (beneficiary == address(0)) revert InvalidBeneficiary();
        if (assetType == AssetType.ERC721 && amount != 1) revert InvalidERC721Amount(amount);
        uint256 surplus = getSweepableAmount(assetType, token, tokenId);
        if (amount > surplus) revert SweepExceedsSurplus(amount, surplus);
        _transfer(assetType, token, tokenId, amount, address(this), beneficiary);
        emit Swept(token, tokenId, beneficiary, amount);
    }

    function getSweepableAmount(AssetType assetType, address token, uint256 tokenId) public view returns (uint256) {
        _requireAsset(assetType, tokenId);
        uint256 held = _held(assetType, token, tokenId);
        uint256 reserved = _state().reserved[assetType][token][tokenId];
        return held > reserved ? held - reserved : 0;
    }

    function getEscrow(uint256 id) external view returns (Escrow memory) {
        return _state().escrows[id];
    }

    function lastEscrowId() external view returns (uint256) {
        return _state().lastEscrowId;
    }

    function assetManager() external view returns (address) {
        return _state().assetManager;
    }

    function moduleTypeOf(address module) external view returns (bytes32) {
        return _state().moduleTypeOf[module];
    }

    function isAuthorizedModule(bytes32 moduleType, address module) external view returns (bool) {
        return _state().isAuthorizedModule[moduleType][module];
    }

    function onERC721Received(address, address, uint256, bytes calldata) external pure returns (bytes4) {
        return msg.sig;
    }

    function onERC1155Received(address, address, uint256, uint256, bytes calldata) external pure returns (bytes4) {
        return msg.sig;
    }

    function _register(bytes32 moduleType, address module) private {
        _state().isAuthorizedModule[moduleType][module] = true;
        _state().moduleTypeOf[module] = moduleType;
        emit ModuleRegistered(moduleType, module);
    }

    function _requirePair(bytes32 moduleType, address module) private pure {
        if (moduleType == 0) revert InvalidModuleType();
        if (module == address(0)) revert InvalidModuleAddress();
    }

    function _requireAsset(AssetType assetType, uint256 tokenId) private pure {
        if (assetType == AssetType.NONE) revert InvalidAssetType(uint8(assetType));
        if (assetType == AssetType.ERC20 && tokenId != 0) revert InvalidTokenId(tokenId);
    }

    function _payable(uint256 id, uint256 amount) private view returns (Escrow storage escrow) {
        escrow = _state().escrows[id];
        if (escrow.moduleType == 0) revert EscrowNotFound(id);
        if (!_state().isAuthorizedModule[escrow.moduleType][msg.sender]) {
            revert ModuleNotAuthorized(msg.sender, escrow.moduleType);
        }
        if (amount == 0) revert ZeroAmount();
        if (amount > escrow.amount) revert InsufficientBalance();
    }

    function _pay(Escrow storage escrow, uint256 amount, address to) private {
        escrow.amount -= amount;
        _state().reserved[escrow.assetType][escrow.token][escrow.tokenId] -= amount;
        if (escrow.amount == 0) _state().activeEscrows[escrow.module] -= 1;
        _transfer(escrow.assetType, escrow.token, escrow.tokenId, amount, address(this), to);
    }

    function _held(AssetType assetType, address token, uint256 tokenId) private view returns (uint256) {
        if (assetType == AssetType.ERC20) return IERC20(token).balanceOf(address(this));
        if (assetType != AssetType.ERC721) return IERC1155(token).balanceOf(address(this), tokenId);
        try IERC721(token).ownerOf(tokenId) returns (address holder) {
            return holder == address(this) ? 1 : 0;
        } catch {
            return 0;
        }
    }

    function _transfer(AssetType assetType, address token, uint256 tokenId, uint256 amount, address from, address to)
        private
    {
        bool sent = true;
        if (assetType == AssetType.ERC721) IERC721(token).safeTransferFrom(from, to, tokenId);
        else if (assetType == AssetType.ERC1155) IERC1155(token).safeTransferFrom(from, to, tokenId, amount, "");
        else if (assetType == AssetType.ERC6909) sent = IERC6909(token).transferFrom(from, to, tokenId, amount);
        else if (from == address(this)) sent = IERC20(token).transfer(to, amount);
        else sent = IERC20(token).transferFrom(from, to, amount);
        if (!sent) revert TokensTransferFailed();
    }

    function _state() private pure returns (State storage state) {
        assembly {
            state.slot := 0xea615d65dcc6d27cb5c8e1e3a5a7c13ed38d7c3777fb95b97131f1e1f4a67100
        }
    }
}
