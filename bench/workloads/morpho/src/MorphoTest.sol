// SPDX-License-Identifier: MIT
pragma solidity ^0.8.19;

import {Morpho} from "@morpho-org/morpho-blue/src/Morpho.sol";
import {IMorpho, Id, Market, MarketParams, Position} from "@morpho-org/morpho-blue/src/interfaces/IMorpho.sol";
import {MarketParamsLib} from "@morpho-org/morpho-blue/src/libraries/MarketParamsLib.sol";
import {IrmMock} from "@morpho-org/morpho-blue/src/mocks/IrmMock.sol";
import {OracleMock} from "@morpho-org/morpho-blue/src/mocks/OracleMock.sol";
import {Token} from "common/Token.sol";
import {ACTORS, Workload, actor, min, upTo, vm} from "common/Workload.sol";

contract MorphoHandler {
    IMorpho public immutable morpho = IMorpho(address(new Morpho(address(this))));
    Token public immutable loan = new Token();
    Token public immutable collateral = new Token();
    OracleMock immutable oracle = new OracleMock();
    Id public immutable id;
    MarketParams params;

    constructor() {
        params = MarketParams(address(loan), address(collateral), address(oracle), address(new IrmMock()), 0.8e18);
        id = MarketParamsLib.id(params);
        oracle.setPrice(1e36);
        morpho.enableIrm(params.irm);
        morpho.enableLltv(params.lltv);
        morpho.createMarket(params);
        for (uint256 i; i < ACTORS; i++) {
            fund(loan, actor(i));
            fund(collateral, actor(i));
            supply(i, 1e22);
            supplyCollateral(i, 9e21);
            borrow(i, 5e21);
        }
    }

    function fund(Token token, address user) private {
        token.mint(user, 1e30);
        vm.prank(user);
        token.approve(address(morpho), type(uint256).max);
    }

    function supply(uint256 who, uint256 assets) public {
        vm.prank(actor(who));
        morpho.supply(params, upTo(assets, 1e23), 0, actor(who), "");
    }

    function withdraw(uint256 who, uint256 shares) external {
        shares = upTo(shares, morpho.position(id, actor(who)).supplyShares / 2);
        vm.prank(actor(who));
        morpho.withdraw(params, 0, shares, actor(who), actor(who));
    }

    function supplyCollateral(uint256 who, uint256 assets) public {
        vm.prank(actor(who));
        morpho.supplyCollateral(params, upTo(assets, 1e22), actor(who), "");
    }

    function withdrawCollateral(uint256 who, uint256 assets) external {
        assets = upTo(assets, morpho.position(id, actor(who)).collateral / 4);
        vm.prank(actor(who));
        morpho.withdrawCollateral(params, assets, actor(who), actor(who));
    }

    function borrow(uint256 who, uint256 assets) public {
        uint256 limit = morpho.position(id, actor(who)).collateral * oracle.price() / 1e36 * 6 / 10;
        assets = upTo(assets, min(limit, loan.balanceOf(address(morpho))));
        vm.prank(actor(who));
        morpho.borrow(params, assets, 0, actor(who), actor(who));
    }

    function repay(uint256 who, uint256 shares) external {
        shares = upTo(shares, morpho.position(id, actor(who)).borrowShares);
        vm.prank(actor(who));
        morpho.repay(params, 0, shares, actor(who), "");
    }

    /// The price dips for the length of the call, so that there is often something to liquidate.
    function liquidate(uint256 who, uint256 borrower, uint256 seized) external {
        seized = upTo(seized, morpho.position(id, actor(borrower)).collateral / 4);
        oracle.setPrice(0.3e36);
        vm.prank(actor(who));
        morpho.liquidate(params, actor(borrower), seized, 0, "");
        oracle.setPrice(1e36);
    }

    function accrue(uint256 wait) external {
        vm.warp(block.timestamp + upTo(wait, 1 days));
        morpho.accrueInterest(params);
    }
}

contract MorphoTest is Workload {
    function setUp() public {
        target = address(new MorphoHandler());
    }

    function invariant_booksBalance() public view {
        MorphoHandler handler = MorphoHandler(target);
        (IMorpho morpho, Id id) = (handler.morpho(), handler.id());
        Position memory sum;
        for (uint256 i; i < ACTORS; i++) {
            Position memory position = morpho.position(id, actor(i));
            sum.supplyShares += position.supplyShares;
            sum.borrowShares += position.borrowShares;
            sum.collateral += position.collateral;
        }
        Market memory market = morpho.market(id);
        require(sum.supplyShares == market.totalSupplyShares && sum.borrowShares == market.totalBorrowShares);
        require(sum.collateral == handler.collateral().balanceOf(address(morpho)));
        require(handler.loan().balanceOf(address(morpho)) + market.totalBorrowAssets >= market.totalSupplyAssets);
    }
}
