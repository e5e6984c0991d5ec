// SPDX-License-Identifier: MIT
pragma solidity ^0.8.24;

import {AssetManager} from "../src/AssetManager.sol";
import {Beacon, BeaconProxy} from "../src/BeaconProxy.sol";
import {EscrowManager} from "../src/EscrowManager.sol";
import {AssetType} from "../src/Interfaces.sol";
import {Bond, Coin, Deed, Ticket} from "../src/Tokens.sol";

// The checks of examples/escrow/authorization.cupel.ts as a Foundry handler, written to be quick: expectations come
// from ghost variables, and "what may change" from the recorded writes, not from views before and after.

interface Vm {
    function prank(address sender) external;
    function record() external;
    function accesses(address account) external returns (bytes32[] memory reads, bytes32[] memory writes);
}

Vm constant vm = Vm(0x7109709ECfa91a80626fF3989D68f67F5b1DD12D);

abstract contract System {
    struct Asset {
        AssetType kind;
        address token;
        uint256 id;
    }

    address constant ADMIN = address(0xad);
    uint256 constant NO_KIND = 4;
    uint256 constant COIN_WITH_ID = 5;
    uint256 constant UNLISTED_BOND = 6;
    uint256 constant TAXED_COIN = 7;

    EscrowManager immutable escrow = EscrowManager(proxyOf(address(new EscrowManager())));
    AssetManager immutable list = AssetManager(proxyOf(address(new AssetManager())));
    address immutable emptyList = address(new AssetManager());
    Coin immutable coin = new Coin(0);
    Coin immutable taxedCoin = new Coin(1);
    Deed immutable deed = new Deed();
    Ticket immutable ticket = new Ticket();
    Bond immutable bond = new Bond();

    constructor() {
        escrow.initialize(address(this), address(0));
        escrow.setAdmin(ADMIN, true);
        list.initialize(address(this));
        list.setAdmin(address(this), true);
        for (uint256 i = 0; i < 3; i++) fund(person(i));
        deed.mint(person(0), 1);
        list.setAsset(address(coin), AssetType.ERC20, true, false);
        list.setAsset(address(taxedCoin), AssetType.ERC20, true, false);
        list.setAsset(address(deed), AssetType.ERC721, true, false);
        list.setAsset(address(ticket), AssetType.ERC1155, true, false);
        list.setAsset(address(bond), AssetType.ERC6909, true, true);
        list.setAssetTokenId(address(bond), 7, true);
    }

    function proxyOf(address implementation) private returns (address) {
        return address(new BeaconProxy(new Beacon(implementation)));
    }

    function fund(address user) private {
        coin.mint(user, 10_000);
        taxedCoin.mint(user, 10_000);
        ticket.mint(user, 7, 10_000);
        bond.mint(user, 7, 10_000);
        vm.prank(user);
        coin.approve(address(escrow), type(uint256).max);
        vm.prank(user);
        taxedCoin.approve(address(escrow), type(uint256).max);
        vm.prank(user);
        ticket.setApprovalForAll(address(escrow), true);
        vm.prank(user);
        deed.setApprovalForAll(address(escrow), true);
        vm.prank(user);
        bond.setOperator(address(escrow), true);
    }

    function person(uint256 seed) internal pure returns (address) {
        return seed % 4 == 3 ? address(0) : address(uint160(0x1000 + seed % 4));
    }

    function moduleAt(uint256 seed) internal pure returns (address) {
        return seed % 5 == 4 ? address(0) : address(uint160(0x2000 + seed % 5));
    }

    function typeAt(uint256 seed) internal pure returns (bytes32) {
        return bytes32((seed % 4 + 1) % 4);
    }

    function assetAt(uint256 index) internal view returns (Asset memory) {
        if (index == 0) return Asset(AssetType.ERC20, address(coin), 0);
        if (index == 1) return Asset(AssetType.ERC721, address(deed), 1);
        if (index == 2) return Asset(AssetType.ERC1155, address(ticket), 7);
        if (index == 3) return Asset(AssetType.ERC6909, address(bond), 7);
        if (index == NO_KIND) return Asset(AssetType.NONE, address(0), 0);
        if (index == COIN_WITH_ID) return Asset(AssetType.ERC20, address(coin), 5);
        if (index == UNLISTED_BOND) return Asset(AssetType.ERC6909, address(bond), 8);
        return Asset(AssetType.ERC20, address(taxedCoin), 0);
    }

    function balanceOf(uint256 asset, address holder) internal view returns (uint256) {
        if (asset == 0) return coin.balanceOf(holder);
        if (asset == 1) return deed.ownerOf(1) == holder ? 1 : 0;
        return asset == 2 ? ticket.balanceOf(holder, 7) : bond.balanceOf(holder, 7);
    }
}

contract Handler is System {
    struct Escrow {
        uint256 asset;
        uint256 left;
        address depositor;
        address module;
        bytes32 moduleType;
    }

    uint256 constant STATE = 0xea615d65dcc6d27cb5c8e1e3a5a7c13ed38d7c3777fb95b97131f1e1f4a67100;

    /// Whether a step reverts once it has been rightly refused or skipped, which spares forge the invariants.
    bool immutable revertsWhenRefused;
    string broken;
    address manager;
    mapping(address => bytes32) typeOf;
    mapping(address => uint256) activeOf;
    mapping(uint256 => uint256) surplusOf;
    Escrow[] escrows;

    constructor(bool revertsWhenRefused_) {
        revertsWhenRefused = revertsWhenRefused_;
    }

    function checkInvariants() external view {
        require(bytes(broken).length == 0, broken);
        for (uint256 m = 0; m < 4; m++) {
            bytes32 current = escrow.moduleTypeOf(moduleAt(m));
            uint256 count;
            for (uint256 t = 0; t < 4; t++) {
                bool authorized = escrow.isAuthorizedModule(typeAt(t), moduleAt(m));
                require(t == 3 || authorized == (current == typeAt(t)), "ESAU-01");
                if (authorized) count++;
            }
            require(count <= 1, "ESAU-02");
            Asset memory asset = assetAt(m);
            require(escrow.getSweepableAmount(asset.kind, asset.token, asset.id) == surplusOf[m], "ESAU-03");
        }
    }

    function registerModule(uint8 t, uint8 m) external {
        (bytes32 kind, address module) = (typeAt(t), moduleAt(m));
        bytes memory error = pairError(kind, module);
        if (error.length == 0 && typeOf[module] != 0) {
            error = typeOf[module] == kind
                ? abi.encodeWithSelector(EscrowManager.ModuleAlreadyRegistered.selector, module, kind)
                : abi.encodeWithSelector(EscrowManager.ModuleTypeMismatch.selector, typeOf[module], kind);
        }
        if (!changePair(abi.encodeCall(escrow.registerModule, (kind, module)), error, kind, module)) return;
        typeOf[module] = kind;
        check(escrow.moduleTypeOf(module) == kind && escrow.isAuthorizedModule(kind, module), "ESAU-10");
    }

    function deactivateModule(uint8 t, uint8 m) external {
        (bytes32 kind, address module) = (typeAt(t), moduleAt(m));
        bytes memory error = pairError(kind, module);
        if (error.length > 0) {} else if (typeOf[module] == 0) {
            error = abi.encodeWithSelector(EscrowManager.ModuleNotRegistered.selector, module);
        } else if (typeOf[module] != kind) {
            error = abi.encodeWithSelector(EscrowManager.ModuleTypeMismatch.selector, typeOf[module], kind);
        } else if (activeOf[module] > 0) {
            error = abi.encodeWithSelector(EscrowManager.ModuleHasActiveEscrows.selector, module, activeOf[module]);
        }
        if (!changePair(abi.encodeCall(escrow.deactivateModule, (kind, module)), error, kind, module)) return;
        typeOf[module] = 0;
        check(escrow.moduleTypeOf(module) == 0 && !escrow.isAuthorizedModule(kind, module), "ESAU-20");
    }

    function setAssetManager(uint8 seed) external {
        address next = managerAt(seed);
        bytes memory error = next == address(0) ? named("ZeroAddress()") : bytes("");
        vm.record();
        if (!attempt(ADMIN, abi.encodeCall(escrow.setAssetManager, (next)), error)) return;
        checkWrites(bytes32(STATE), bytes32(STATE), "ESAU-32");
        manager = next;
        check(escrow.assetManager() == next, "ESAU-30");
    }

    function restoreAssetManager() external {
        if (manager != emptyList) return refused();
        if (attempt(ADMIN, abi.encodeCall(escrow.setAssetManager, (address(list))), "")) manager = address(list);
    }

    function createEscrow(uint8 a, uint8 amount, uint8 p, uint8 m) external {
        address module = firstModule(m, 0);
        if (module == address(0)) return refused();
        (a, amount) = (a % 8, amount % 4);
        if (!attempt(module, deposit(a, amount, p), depositError(a, amount, person(p)))) return;
        escrows.push(Escrow(a, amount, person(p), module, typeOf[module]));
        activeOf[module]++;
        check(escrow.lastEscrowId() == escrows.length, "ESAU-44");
    }

    function withdraw(uint8 seed, uint8 amount, uint8 m) external {
        uint256 id = seed % (escrows.length + 2);
        pay(id, amount % 4, m, isKnown(id) ? escrows[id - 1].depositor : address(0), false);
    }

    function claim(uint8 seed, uint8 amount, uint8 m, uint8 p) external {
        pay(seed % (escrows.length + 2), amount % 4, m, person(p), true);
    }

    function donate(uint8 p, uint8 a, uint8 amount) external {
        address user = person(p % 3);
        (a, amount) = (a % 4, 1 + amount % 2);
        if (balanceOf(a, user) < amount) return refused();
        vm.prank(user);
        if (a == 0) coin.transfer(address(escrow), amount);
        else if (a == 1) deed.safeTransferFrom(user, address(escrow), 1);
        else if (a == 2) ticket.safeTransferFrom(user, address(escrow), 7, amount, "");
        else bond.transferFrom(user, address(escrow), 7, amount);
        surplusOf[a] += amount;
    }

    function sweep(uint8 a, uint8 amount, uint8 p) external {
        (a, amount) = (a % 6, amount % 4);
        bytes memory error = sweepError(a, amount, person(p));
        uint256 earlier = error.length == 0 ? balanceOf(a, person(p)) : 0;
        vm.record();
        if (!attempt(ADMIN, sweeping(a, amount, p), error)) return;
        checkWrites(bytes32(STATE), bytes32(STATE), "ESAU-61");
        surplusOf[a] -= amount;
        check(balanceOf(a, person(p)) == earlier + amount, "ESAU-62");
    }

    function registerModuleUnauthorized(uint8 t, uint8 m, uint8 p) external {
        attempt(person(p % 3), abi.encodeCall(escrow.registerModule, (typeAt(t), moduleAt(m))), named("Unauthorized()"));
    }

    function deactivateModuleUnauthorized(uint8 t, uint8 m, uint8 p) external {
        attempt(person(p % 3), abi.encodeCall(escrow.deactivateModule, (typeAt(t), moduleAt(m))), named("Unauthorized()"));
    }

    function setAssetManagerUnauthorized(uint8 seed, uint8 p) external {
        attempt(person(p % 3), abi.encodeCall(escrow.setAssetManager, (managerAt(seed))), named("Unauthorized()"));
    }

    function sweepUnauthorized(uint8 a, uint8 amount, uint8 p) external {
        attempt(person(p % 3), sweeping(a % 6, amount % 4, p), named("Unauthorized()"));
    }

    function createEscrowUnauthorized(uint8 a, uint8 amount, uint8 p) external {
        address caller = person(p % 3);
        bytes memory error = abi.encodeWithSelector(EscrowManager.ModuleNotRegistered.selector, caller);
        attempt(caller, deposit(a % 8, amount % 4, p), error);
    }

    function withdrawUnauthorized(uint8 seed, uint8 amount, uint8 p) external {
        uint256 id = seed % (escrows.length + 2);
        attempt(person(p % 3), abi.encodeCall(escrow.withdraw, (id, amount % 4)), outsiderError(id, person(p % 3)));
    }

    function claimUnauthorized(uint8 seed, uint8 amount, uint8 p) external {
        uint256 id = seed % (escrows.length + 2);
        attempt(person(p % 3), abi.encodeCall(escrow.claim, (id, amount % 4, person(p))), outsiderError(id, person(p % 3)));
    }

    function attempt(address caller, bytes memory data, bytes memory error) private returns (bool) {
        vm.prank(caller);
        (bool succeeded, bytes memory output) = address(escrow).call(data);
        bool isRight = succeeded ? error.length == 0 : error.length > 0 && keccak256(output) == keccak256(error);
        check(isRight, "guards");
        if (isRight && !succeeded) refused();
        return isRight && succeeded;
    }

    function refused() private view {
        require(!revertsWhenRefused);
    }

    function check(bool holds, string memory id) private {
        if (!holds) broken = id;
    }

    function checkWrites(bytes32 first, bytes32 second, string memory id) private {
        (, bytes32[] memory writes) = vm.accesses(address(escrow));
        for (uint256 i = 0; i < writes.length; i++) check(writes[i] == first || writes[i] == second, id);
    }

    function changePair(bytes memory data, bytes memory error, bytes32 kind, address module) private returns (bool) {
        vm.record();
        if (!attempt(ADMIN, data, error)) return false;
        bytes32 authorization = keccak256(abi.encode(module, keccak256(abi.encode(kind, STATE + 3))));
        checkWrites(authorization, keccak256(abi.encode(module, STATE + 4)), "ESAU-11, ESAU-21");
        return true;
    }

    function pay(uint256 id, uint256 amount, uint8 m, address to, bool isClaim) private {
        bytes memory data =
            isClaim ? abi.encodeCall(escrow.claim, (id, amount, to)) : abi.encodeCall(escrow.withdraw, (id, amount));
        if (!isKnown(id)) {
            attempt(moduleAt(m % 4), data, outsiderError(id, address(0)));
            return;
        }
        Escrow storage known = escrows[id - 1];
        address module = firstModule(m, known.moduleType);
        if (module == address(0)) return refused();
        bytes memory error;
        if (amount == 0) error = named("ZeroAmount()");
        else if (amount > known.left) error = named("InsufficientBalance()");
        else if (to == address(0)) error = named("InvalidBeneficiary()");
        uint256 earlier = error.length == 0 ? balanceOf(known.asset, to) : 0;
        if (!attempt(module, data, error)) return;
        known.left -= amount;
        if (known.left == 0) activeOf[known.module]--;
        check(escrow.getEscrow(id).amount == known.left, "ESAU-54");
        check(balanceOf(known.asset, to) == earlier + amount, "ESAU-55, ESAU-56");
    }

    /// A module of that type, or of any for 0.
    function firstModule(uint256 seed, bytes32 kind) private view returns (address) {
        for (uint256 i = 0; i < 4; i++) {
            address module = moduleAt((seed + i) % 4);
            if (typeOf[module] != 0 && (kind == 0 || typeOf[module] == kind)) return module;
        }
        return address(0);
    }

    function managerAt(uint256 seed) private view returns (address) {
        return seed % 3 == 0 ? address(list) : seed % 3 == 1 ? emptyList : address(0);
    }

    function isKnown(uint256 id) private view returns (bool) {
        return id > 0 && id <= escrows.length;
    }

    function deposit(uint256 a, uint256 amount, uint256 p) private view returns (bytes memory) {
        Asset memory asset = assetAt(a);
        return abi.encodeCall(escrow.createEscrow, (amount, person(p), asset.token, asset.id));
    }

    function sweeping(uint256 a, uint256 amount, uint256 p) private view returns (bytes memory) {
        Asset memory asset = assetAt(a);
        return abi.encodeCall(escrow.sweep, (asset.kind, asset.token, asset.id, amount, person(p)));
    }

    function named(string memory signature) private pure returns (bytes memory) {
        return abi.encodeWithSignature(signature);
    }

    function pairError(bytes32 kind, address module) private pure returns (bytes memory error) {
        if (kind == 0) return named("InvalidModuleType()");
        if (module == address(0)) return named("InvalidModuleAddress()");
    }

    function outsiderError(uint256 id, address caller) private view returns (bytes memory) {
        if (!isKnown(id)) return abi.encodeWithSelector(EscrowManager.EscrowNotFound.selector, id);
        return abi.encodeWithSelector(EscrowManager.ModuleNotAuthorized.selector, caller, escrows[id - 1].moduleType);
    }

    function depositError(uint256 a, uint256 amount, address depositor) private view returns (bytes memory error) {
        Asset memory asset = assetAt(a);
        if (amount == 0) return named("ZeroAmount()");
        if (depositor == address(0)) return named("InvalidDepositor()");
        if (a == NO_KIND) return named("InvalidTokenAddress()");
        if (manager == address(0)) return named("AssetManagerNotSet()");
        if (manager == emptyList) return abi.encodeWithSelector(AssetManager.AssetNotSupported.selector, asset.token, asset.id);
        if (a == UNLISTED_BOND) return abi.encodeWithSelector(AssetManager.TokenIdNotSupported.selector, asset.token, asset.id);
        if (a == COIN_WITH_ID) return abi.encodeWithSelector(AssetManager.InvalidTokenId.selector, asset.id);
        if (a == 1 && amount != 1) return abi.encodeWithSelector(AssetManager.InvalidAmountForERC721.selector, amount);
        if (a == 1 && balanceOf(a, depositor) == 0) return named("NotOwner()");
        if (a == TAXED_COIN) return named("DepositAmountMismatch()");
    }

    function sweepError(uint256 a, uint256 amount, address to) private view returns (bytes memory error) {
        if (a == NO_KIND) return abi.encodeWithSelector(EscrowManager.InvalidAssetType.selector, 0);
        if (a == COIN_WITH_ID) return abi.encodeWithSelector(EscrowManager.InvalidTokenId.selector, 5);
        if (amount == 0) return named("InvalidSweepAmount()");
        if (to == address(0)) return named("InvalidBeneficiary()");
        if (a == 1 && amount != 1) return abi.encodeWithSelector(EscrowManager.InvalidERC721Amount.selector, amount);
        if (amount > surplusOf[a]) return abi.encodeWithSelector(EscrowManager.SweepExceedsSurplus.selector, amount, surplusOf[a]);
    }
}

abstract contract AuthorizationTest {
    struct Selectors {
        address addr;
        bytes4[] selectors;
    }

    Handler handler;
    bytes4[] selectors;

    /// forge draws evenly from the list, so a selector stands in it as often as the spec weighs its handler.
    function start(bool revertsWhenRefused) internal {
        handler = new Handler(revertsWhenRefused);
        add(Handler.registerModule.selector, Handler.registerModuleUnauthorized.selector, 1);
        add(Handler.deactivateModule.selector, Handler.deactivateModuleUnauthorized.selector, 1);
        add(Handler.setAssetManager.selector, Handler.setAssetManagerUnauthorized.selector, 1);
        add(Handler.restoreAssetManager.selector, 0, 1);
        add(Handler.createEscrow.selector, Handler.createEscrowUnauthorized.selector, 3);
        add(Handler.withdraw.selector, Handler.withdrawUnauthorized.selector, 1);
        add(Handler.claim.selector, Handler.claimUnauthorized.selector, 1);
        add(Handler.donate.selector, 0, 1);
        add(Handler.sweep.selector, Handler.sweepUnauthorized.selector, 1);
    }

    function add(bytes4 selector, bytes4 twin, uint256 weight) private {
        for (uint256 i = 0; i < 4 * weight; i++) selectors.push(selector);
        for (uint256 i = 0; i < weight && twin != 0; i++) selectors.push(twin);
    }

    function targetContracts() external view returns (address[] memory targets) {
        targets = new address[](1);
        targets[0] = address(handler);
    }

    function targetSelectors() external view returns (Selectors[] memory targets) {
        targets = new Selectors[](1);
        targets[0] = Selectors(address(handler), selectors);
    }

    function invariant_authorization() external view {
        handler.checkInvariants();
    }
}

/// The usual way to write it: the handler catches the revert, and the invariants follow every step.
contract CatchingTest is AuthorizationTest {
    function setUp() external {
        start(false);
    }
}

/// The quickest way that we know of.
contract RevertingTest is AuthorizationTest {
    function setUp() external {
        start(true);
    }
}
