// SPDX-License-Identifier: MIT
pragma solidity ^0.8.19;

import {IPool} from "@aave/core-v3/contracts/interfaces/IPool.sol";
import {ACLManager} from "@aave/core-v3/contracts/protocol/configuration/ACLManager.sol";
import {PoolAddressesProvider} from "@aave/core-v3/contracts/protocol/configuration/PoolAddressesProvider.sol";
import {ConfiguratorInputTypes} from "@aave/core-v3/contracts/protocol/libraries/types/ConfiguratorInputTypes.sol";
import {DefaultReserveInterestRateStrategy} from
    "@aave/core-v3/contracts/protocol/pool/DefaultReserveInterestRateStrategy.sol";
import {Pool} from "@aave/core-v3/contracts/protocol/pool/Pool.sol";
import {PoolConfigurator} from "@aave/core-v3/contracts/protocol/pool/PoolConfigurator.sol";
import {AToken} from "@aave/core-v3/contracts/protocol/tokenization/AToken.sol";
import {StableDebtToken} from "@aave/core-v3/contracts/protocol/tokenization/StableDebtToken.sol";
import {VariableDebtToken} from "@aave/core-v3/contracts/protocol/tokenization/VariableDebtToken.sol";
import {Token} from "common/Token.sol";

contract Oracle {
    mapping(address => uint256) public getAssetPrice;

    function set(Token asset, uint256 price) external {
        getAssetPrice[address(asset)] = price;
    }
}

/// A pool behind its proxy with two reserves, each both collateral and borrowable.
abstract contract AaveMarket {
    IPool internal pool;
    Oracle internal oracle;
    Token[2] internal assets;

    function deployMarket() internal {
        PoolAddressesProvider provider = new PoolAddressesProvider("bench", address(this));
        provider.setACLAdmin(address(this));
        ACLManager roles = new ACLManager(provider);
        roles.addPoolAdmin(address(this));
        provider.setACLManager(address(roles));
        oracle = new Oracle();
        provider.setPriceOracle(address(oracle));
        provider.setPoolImpl(address(new Pool(provider)));
        provider.setPoolConfiguratorImpl(address(new PoolConfigurator()));
        pool = IPool(provider.getPool());

        ConfiguratorInputTypes.InitReserveInput[] memory reserve = new ConfiguratorInputTypes.InitReserveInput[](1);
        reserve[0].aTokenImpl = address(new AToken(pool));
        reserve[0].stableDebtTokenImpl = address(new StableDebtToken(pool));
        reserve[0].variableDebtTokenImpl = address(new VariableDebtToken(pool));
        reserve[0].underlyingAssetDecimals = 18;
        reserve[0].interestRateStrategyAddress = rateStrategy(provider);
        reserve[0].treasury = address(0xfee);
        PoolConfigurator configurator = PoolConfigurator(provider.getPoolConfigurator());
        for (uint256 i; i < assets.length; i++) {
            assets[i] = new Token();
            address asset = reserve[0].underlyingAsset = address(assets[i]);
            oracle.set(assets[i], 1e8);
            configurator.initReserves(reserve);
            configurator.configureReserveAsCollateral(asset, 7500, 8000, 10500);
            configurator.setReserveBorrowing(asset, true);
            configurator.setReserveFactor(asset, 1000);
        }
    }

    function rateStrategy(PoolAddressesProvider provider) private returns (address) {
        return address(
            new DefaultReserveInterestRateStrategy(provider, 0.8e27, 0.01e27, 0.04e27, 0.6e27, 0, 0, 0, 0, 0.2e27)
        );
    }
}
