// SPDX-License-Identifier: MIT
pragma solidity ^0.8.13;

import {Credible} from "../Credible.sol";
import {PhEvm} from "../PhEvm.sol";

/// View calls at a chosen point of the transaction. A call that fails, fails the assertion.
abstract contract ForkUtils is Credible {
    uint64 internal constant FORK_VIEW_GAS = 500_000;

    function _viewFailureMessage() internal pure virtual returns (string memory) {
        return "staticcallAt failed";
    }

    function _viewAt(address target, bytes memory data, PhEvm.ForkId memory fork) internal view returns (bytes memory) {
        PhEvm.StaticCallResult memory answer = ph.staticcallAt(target, data, FORK_VIEW_GAS, fork);
        if (!answer.ok) revert(_viewFailureMessage());
        return answer.data;
    }

    function _readUintAt(address target, bytes memory data, PhEvm.ForkId memory fork) internal view returns (uint256) {
        return abi.decode(_viewAt(target, data, fork), (uint256));
    }

    function _readUint8At(address target, bytes memory data, PhEvm.ForkId memory fork) internal view returns (uint8) {
        return abi.decode(_viewAt(target, data, fork), (uint8));
    }

    function _readAddressAt(address target, bytes memory data, PhEvm.ForkId memory fork) internal view returns (address) {
        return abi.decode(_viewAt(target, data, fork), (address));
    }

    function _readBoolAt(address target, bytes memory data, PhEvm.ForkId memory fork) internal view returns (bool) {
        return abi.decode(_viewAt(target, data, fork), (bool));
    }

    function _readBalanceAt(address token, address holder, PhEvm.ForkId memory fork) internal view returns (uint256) {
        return _readUintAt(token, abi.encodeWithSignature("balanceOf(address)", holder), fork);
    }

    function _reducedErc20BalanceDeltasAt(address token, PhEvm.ForkId memory fork)
        internal
        view
        returns (PhEvm.Erc20TransferData[] memory)
    {
        return ph.reduceErc20BalanceDeltas(token, fork);
    }

    /// The sum of the token's `Transfer` events from one account to another, up to that point.
    function _transferredValueAt(address token, address from, address to, PhEvm.ForkId memory fork)
        internal
        view
        returns (uint256)
    {
        PhEvm.Erc20TransferData[] memory pairs = ph.reduceErc20BalanceDeltas(token, fork);
        for (uint256 i; i < pairs.length; ++i) {
            if (pairs[i].from == from && pairs[i].to == to) return pairs[i].value;
        }
        return 0;
    }

    /// How far a value fell; zero if it rose.
    function _consumedBetween(uint256 earlier, uint256 later) internal pure returns (uint256) {
        return later < earlier ? earlier - later : 0;
    }
}
