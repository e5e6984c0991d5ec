// SPDX-License-Identifier: MIT
pragma solidity ^0.8.24;

enum AssetType {
    NONE,
    ERC20,
    ERC721,
    ERC1155,
    ERC6909
}

error ZeroAddress();

interface IAssetManager {
    function validateAsset(address token, uint256 id, uint256 amount) external view returns (AssetType);
}

interface IEscrowManager {
    function createEscrow(uint256 amount, address depositor, address token, uint256 tokenId) external returns (uint256);
    function withdraw(uint256 id, uint256 amount) external;
    function claim(uint256 id, uint256 amount, address beneficiary) external;
}

interface IERC20 {
    function balanceOf(address account) external view returns (uint256);
    function transfer(address to, uint256 amount) external returns (bool);
    function transferFrom(address from, address to, uint256 amount) external returns (bool);
}

interface IERC721 {
    function ownerOf(uint256 id) external view returns (address);
    function safeTransferFrom(address from, address to, uint256 id) external;
}

interface IERC1155 {
    function balanceOf(address account, uint256 id) external view returns (uint256);
    function safeTransferFrom(address from, address to, uint256 id, uint256 amount, bytes calldata data) external;
}

interface IERC6909 {
    function balanceOf(address account, uint256 id) external view returns (uint256);
    function transferFrom(address from, address to, uint256 id, uint256 amount) external returns (bool);
}
