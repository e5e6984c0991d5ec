// SPDX-License-Identifier: MIT
pragma solidity ^0.8.13;

import {Credible} from "./Credible.sol";
import {PhEvm} from "./PhEvm.sol";
import {AssertionSpec, SpecRecorder} from "./SpecRecorder.sol";
import {StateChanges} from "./StateChanges.sol";
import {TriggerRecorder} from "./TriggerRecorder.sol";
import {ForkUtils} from "./utils/ForkUtils.sol";

/// The base of a transaction assertion. Below, `check` is the selector of one of the assertion's own functions.
abstract contract Assertion is ForkUtils, StateChanges {
    TriggerRecorder internal constant triggerRecorder = TriggerRecorder(0x55BB9AD8Dc1EE06D47279fC2B23Cd755B7f2d326);
    SpecRecorder internal constant specRecorder = SpecRecorder(0x3Cf4A3c0A0AF502eEf5907CC92584B70f01D686d);

    /// Says when each assertion function runs. It is called once, after the constructor.
    function triggers() external view virtual;

    /// Once for a transaction that calls the adopter.
    function registerCallTrigger(bytes4 check) internal view {
        triggerRecorder.registerCallTrigger(check);
    }

    /// Once for a transaction that calls this function of the adopter.
    function registerCallTrigger(bytes4 check, bytes4 called) internal view {
        triggerRecorder.registerCallTrigger(check, called);
    }

    /// Once for each call of this function of the adopter; `ph.context()` names the call.
    function registerFnCallTrigger(bytes4 check, bytes4 called) internal view {
        triggerRecorder.registerFnCallTrigger(check, called);
    }

    /// Once for a transaction that calls or changes the adopter.
    function registerTxEndTrigger(bytes4 check) internal view {
        triggerRecorder.registerTxEndTrigger(check);
    }

    /// Once for a transaction that changes the adopter's storage, even if it puts the old value back.
    function registerStorageChangeTrigger(bytes4 check) internal view {
        triggerRecorder.registerStorageChangeTrigger(check);
    }

    function registerStorageChangeTrigger(bytes4 check, bytes32 slot) internal view {
        triggerRecorder.registerStorageChangeTrigger(check, slot);
    }

    /// Once for a transaction that moves ether to or from the adopter.
    function registerBalanceChangeTrigger(bytes4 check) internal view {
        triggerRecorder.registerBalanceChangeTrigger(check);
    }

    /// Once for a transaction in which the token logs a `Transfer`.
    function registerErc20ChangeTrigger(bytes4 check, address token) internal view {
        triggerRecorder.registerErc20ChangeTrigger(check, token);
    }

    // Cupel accepts the `watch` triggers and reports them as inert.

    function watchCumulativeOutflow(address token, uint256 bps, uint256 window, bytes4 check) internal view {
        triggerRecorder.watchCumulativeOutflow(token, bps, window, check);
    }

    function watchCumulativeInflow(address token, uint256 bps, uint256 window, bytes4 check) internal view {
        triggerRecorder.watchCumulativeInflow(token, bps, window, check);
    }

    function watchAnomaly(address target, bytes4 check) internal view {
        triggerRecorder.watchAnomaly(target, check);
    }

    function watchAnomaly(address target, bytes4 check, uint8 level) internal view {
        triggerRecorder.watchAnomaly(target, check, level);
    }

    /// For the constructor, at most once.
    function registerAssertionSpec(AssertionSpec spec) internal view {
        // A low-level call, so that a test can also create the assertion where no recorder exists.
        (bool accepted,) = address(specRecorder).staticcall(abi.encodeCall(SpecRecorder.registerAssertionSpec, (spec)));
        require(accepted, "registerAssertionSpec may be called once, from the constructor");
    }

    function _preTx() internal pure returns (PhEvm.ForkId memory) {
        return PhEvm.ForkId(0, 0);
    }

    function _postTx() internal pure returns (PhEvm.ForkId memory) {
        return PhEvm.ForkId(1, 0);
    }

    function _preCall(uint256 id) internal pure returns (PhEvm.ForkId memory) {
        return PhEvm.ForkId(2, id);
    }

    function _postCall(uint256 id) internal pure returns (PhEvm.ForkId memory) {
        return PhEvm.ForkId(3, id);
    }

    function _successOnlyFilter() internal pure returns (PhEvm.CallFilter memory filter) {
        filter.maxDepth = type(uint32).max;
        filter.successOnly = true;
    }

    function _matchingCalls(address target, bytes4 selector, uint256 limit)
        internal
        view
        returns (PhEvm.TriggerCall[] memory)
    {
        return ph.matchingCalls(target, selector, _successOnlyFilter(), limit);
    }
}
