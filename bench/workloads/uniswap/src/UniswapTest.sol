// SPDX-License-Identifier: MIT
pragma solidity ^0.8.19;

import {IUniswapV3Factory} from "@uniswap/v3-core/contracts/interfaces/IUniswapV3Factory.sol";
import {IUniswapV3Pool} from "@uniswap/v3-core/contracts/interfaces/IUniswapV3Pool.sol";
import {Token} from "common/Token.sol";
import {Workload, upTo, vm} from "common/Workload.sol";
// The npm package has the factory only as bytecode. `npm run bench` writes this file from it.
import {FACTORY_CODE} from "./Factory.generated.sol";

uint256 constant RANGES = 4;

/// Nested ranges, so that a large swap crosses several ticks.
function range(uint256 seed) pure returns (int24 lower, int24 upper) {
    upper = int24(uint24(600 << (seed % RANGES)));
    lower = -upper;
}

contract UniswapHandler {
    /// Square roots of prices just inside the widest range, as the pool makes no loan without liquidity.
    uint160 constant LOWEST = (4 << 96) / uint160(5);
    uint160 constant HIGHEST = (5 << 96) / 4;

    IUniswapV3Pool public immutable pool;
    Token immutable token0;
    Token immutable token1;

    constructor() {
        bytes memory code = FACTORY_CODE;
        IUniswapV3Factory factory;
        assembly {
            factory := create(0, add(code, 32), mload(code))
        }
        pool = IUniswapV3Pool(factory.createPool(address(new Token()), address(new Token()), 3000));
        (token0, token1) = (Token(pool.token0()), Token(pool.token1()));
        token0.mint(address(this), 1e36);
        token1.mint(address(this), 1e36);
        pool.initialize(1 << 96);
        pool.increaseObservationCardinalityNext(8);
    }

    function mint(uint256 which, uint256 amount) external {
        (int24 lower, int24 upper) = range(which);
        pool.mint(address(this), lower, upper, uint128(upTo(amount, 1e23)), "");
    }

    function burn(uint256 which, uint256 amount) external {
        (int24 lower, int24 upper) = range(which);
        // An empty position can be neither burnt nor poked.
        pool.burn(lower, upper, uint128(upTo(amount, liquidityIn(lower, upper) - 1)));
    }

    function collect(uint256 which) external {
        (int24 lower, int24 upper) = range(which);
        pool.burn(lower, upper, 0);
        pool.collect(address(this), lower, upper, type(uint128).max, type(uint128).max);
    }

    function swapExactIn(bool zeroForOne, uint256 amount, uint256 wait) external {
        swap(zeroForOne, int256(1e18 + amount % 2e21), wait);
    }

    function swapExactOut(bool zeroForOne, uint256 amount, uint256 wait) external {
        swap(zeroForOne, -int256(1e18 + amount % 2e21), wait);
    }

    function flash(uint256 amount0, uint256 amount1) external {
        amount0 = upTo(amount0, token0.balanceOf(address(pool)));
        amount1 = upTo(amount1, token1.balanceOf(address(pool)));
        pool.flash(address(this), amount0, amount1, abi.encode(amount0, amount1));
    }

    function swap(bool zeroForOne, int256 amount, uint256 wait) private {
        vm.warp(block.timestamp + wait % 1 hours);
        (uint160 price,,,,,,) = pool.slot0();
        if (price == LOWEST || price == HIGHEST) zeroForOne = price == HIGHEST;
        pool.swap(address(this), zeroForOne, amount, zeroForOne ? LOWEST : HIGHEST, "");
    }

    function liquidityIn(int24 lower, int24 upper) public view returns (uint128 liquidity) {
        (liquidity,,,,) = pool.positions(keccak256(abi.encodePacked(address(this), lower, upper)));
    }

    /// The pool's three callbacks. As named functions they would be fuzzed too.
    fallback() external {
        require(msg.sender == address(pool));
        (int256 owed0, int256 owed1, bytes memory loan) = abi.decode(msg.data[4:], (int256, int256, bytes));
        if (loan.length > 0) {
            (int256 lent0, int256 lent1) = abi.decode(loan, (int256, int256));
            (owed0, owed1) = (owed0 + lent0, owed1 + lent1);
        }
        if (owed0 > 0) token0.transfer(msg.sender, uint256(owed0));
        if (owed1 > 0) token1.transfer(msg.sender, uint256(owed1));
    }
}

contract UniswapTest is Workload {
    function setUp() public {
        target = address(new UniswapHandler());
        for (uint256 i; i < RANGES; i++) UniswapHandler(target).mint(i, 1e22);
    }

    function invariant_activeLiquidityIsTheSumOfPositions() public view {
        IUniswapV3Pool pool = UniswapHandler(target).pool();
        (, int24 tick,,,,,) = pool.slot0();
        uint256 active;
        for (uint256 i; i < RANGES; i++) {
            (int24 lower, int24 upper) = range(i);
            if (lower <= tick && tick < upper) active += UniswapHandler(target).liquidityIn(lower, upper);
        }
        require(active == pool.liquidity());
    }
}
