// SPDX-License-Identifier: MIT
pragma solidity ^0.8.19;

import {IPool} from "@aave/core-v3/contracts/interfaces/IPool.sol";
import {IScaledBalanceToken} from "@aave/core-v3/contracts/interfaces/IScaledBalanceToken.sol";
import {DataTypes} from "@aave/core-v3/contracts/protocol/libraries/types/DataTypes.sol";
import {Token} from "common/Token.sol";
import {ACTORS, Workload, actor, min, upTo, vm} from "common/Workload.sol";
import {AaveMarket, Oracle} from "./AaveMarket.sol";

struct Reserve {
    Token asset;
    Token aToken;
    Token debtToken;
}

contract AaveHandler {
    uint256 constant VARIABLE_RATE = 2;

    IPool immutable pool;
    Oracle immutable oracle;
    Reserve[2] public reserves;

    /// Each actor starts with one asset as collateral and a debt in the other.
    constructor(IPool pool_, Oracle oracle_, Token[2] memory assets) {
        (pool, oracle) = (pool_, oracle_);
        for (uint256 which; which < 2; which++) {
            DataTypes.ReserveData memory data = pool.getReserveData(address(assets[which]));
            reserves[which] = Reserve(assets[which], Token(data.aTokenAddress), Token(data.variableDebtTokenAddress));
            for (uint256 who; who < ACTORS; who++) {
                assets[which].mint(actor(who), 1e30);
                vm.prank(actor(who));
                assets[which].approve(address(pool), type(uint256).max);
                supply(who, which, who % 2 == which ? 1e22 : 1e21);
            }
        }
        for (uint256 who; who < ACTORS; who++) borrow(who, who + 1, 3e21);
    }

    function supply(uint256 who, uint256 which, uint256 amount) public {
        vm.prank(actor(who));
        pool.supply(address(reserves[which % 2].asset), upTo(amount, 2e22), actor(who), 0);
    }

    function withdraw(uint256 who, uint256 which, uint256 amount) external {
        Reserve memory reserve = reserves[which % 2];
        amount = upTo(amount, reserve.aToken.balanceOf(actor(who)) / 4);
        vm.prank(actor(who));
        pool.withdraw(address(reserve.asset), amount, actor(who));
    }

    function borrow(uint256 who, uint256 which, uint256 amount) public {
        Reserve memory reserve = reserves[which % 2];
        (,, uint256 available,,,) = pool.getUserAccountData(actor(who));
        amount = upTo(amount, min(available * 1e10 / 2, reserve.asset.balanceOf(address(reserve.aToken))));
        vm.prank(actor(who));
        pool.borrow(address(reserve.asset), amount, VARIABLE_RATE, 0, actor(who));
    }

    function repay(uint256 who, uint256 amount) external {
        Reserve memory reserve = reserves[(who % ACTORS + 1) % 2];
        amount = upTo(amount, reserve.debtToken.balanceOf(actor(who)) / 2);
        vm.prank(actor(who));
        pool.repay(address(reserve.asset), amount, VARIABLE_RATE, actor(who));
    }

    function transfer(uint256 who, uint256 to, uint256 which, uint256 amount) external {
        Token aToken = reserves[which % 2].aToken;
        amount = upTo(amount, aToken.balanceOf(actor(who)) / 4);
        vm.prank(actor(who));
        aToken.transfer(actor(to), amount);
    }

    /// The debt's price spikes for the length of the call, so that there is often something to liquidate.
    function liquidate(uint256 who, uint256 borrower, uint256 amount) external {
        (Token held, Token owed) = (reserves[borrower % ACTORS % 2].asset, reserves[(borrower % ACTORS + 1) % 2].asset);
        oracle.set(owed, 10e8);
        vm.prank(actor(who));
        pool.liquidationCall(address(held), address(owed), actor(borrower), upTo(amount, 1e20), false);
        oracle.set(owed, 1e8);
    }

    function accrue(uint256 which, uint256 wait) external {
        vm.warp(block.timestamp + upTo(wait, 1 days));
        address[] memory assets = new address[](1);
        assets[0] = address(reserves[which % 2].asset);
        pool.mintToTreasury(assets);
    }
}

contract AaveTest is Workload, AaveMarket {
    function setUp() public {
        deployMarket();
        target = address(new AaveHandler(pool, oracle, assets));
    }

    function invariant_debtsAddUpAndDepositsAreBacked() public view {
        for (uint256 which; which < 2; which++) {
            (Token asset, Token aToken, Token debtToken) = AaveHandler(target).reserves(which);
            IScaledBalanceToken debts = IScaledBalanceToken(address(debtToken));
            uint256 owed;
            for (uint256 who; who < ACTORS; who++) owed += debts.scaledBalanceOf(actor(who));
            require(owed == debts.scaledTotalSupply());
            // Interest is rounded, in either direction.
            require(asset.balanceOf(address(aToken)) + debtToken.totalSupply() + 1e18 >= aToken.totalSupply());
        }
    }
}
