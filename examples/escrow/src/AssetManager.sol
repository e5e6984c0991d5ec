// SPDX-License-Identifier: MIT
pragma solidity ^0.8.24;

import {Administered} from "./Administered.sol";
import {AssetType, IAssetManager, ZeroAddress} from "./Interfaces.sol";

interface IAssetValidator {
    function validate(address token, uint256 id, uint256 amount) external view;
}

/// The list of assets that may be put in escrow.
contract AssetManager is Administered, IAssetManager {
    struct Asset {
        AssetType assetType;
        bool enabled;
        bool enforceTokenId;
        IAssetValidator validator;
        mapping(uint256 => bool) allowedIds;
    }

    /// @custom:storage-location erc7201:example.storage.AssetManager
    struct State {
        mapping(address => Asset) assets;
    }

    error AssetTypeMissing();
    error AssetNotSupported(address token, uint256 id);
    error TokenIdAllowlistDisabled(address token);
    error TokenIdNotSupported(address token, uint256 id);
    error InvalidTokenId(uint256 id);
    error InvalidAmountForERC721(uint256 amount);

    function initialize(address owner) external {
        _initializeOwner(owner);
    }

    function setAsset(address token, AssetType assetType, bool enabled, bool enforceTokenId) external onlyAdmin {
        if (token == address(0)) revert ZeroAddress();
        if (enabled && assetType == AssetType.NONE) revert AssetTypeMissing();
        Asset storage asset = _state().assets[token];
        (asset.assetType, asset.enabled, asset.enforceTokenId) = (assetType, enabled, enforceTokenId);
    }

    function setAssetTokenId(address token, uint256 id, bool allowed) external onlyAdmin {
        Asset storage asset = _enabled(token, id);
        if (!asset.enforceTokenId) revert TokenIdAllowlistDisabled(token);
        asset.allowedIds[id] = allowed;
    }

    function setAssetValidator(address token, IAssetValidator validator) external onlyAdmin {
        _enabled(token, 0).validator = validator;
    }

    function validateAsset(address token, uint256 id, uint256 amount) external view returns (AssetType) {
        Asset storage asset = _enabled(token, id);
        if (asset.enforceTokenId && !asset.allowedIds[id]) revert TokenIdNotSupported(token, id);
        if (asset.assetType == AssetType.ERC20 && id != 0) revert InvalidTokenId(id);
        if (asset.assetType == AssetType.ERC721 && amount != 1) revert InvalidAmountForERC721(amount);
        if (address(asset.validator) != address(0)) asset.validator.validate(token, id, amount);
        return asset.assetType;
    }

    function _enabled(address token, uint256 id) private view returns (Asset storage asset) {
        asset = _state().assets[token];
        if (!asset.enabled) revert AssetNotSupported(token, id);
    }

    function _state() private pure returns (State storage state) {
        assembly {
            state.slot := 0xce6b74fd7b8216126879302697ebef413de3b852629f40786da9817303e98b00
        }
    }
}
