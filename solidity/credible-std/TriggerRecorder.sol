// SPDX-License-Identifier: MIT
pragma solidity ^0.8.13;

/// In each function, `check` is the selector of the assertion function to run.
interface TriggerRecorder {
    function registerCallTrigger(bytes4 check) external view;
    function registerCallTrigger(bytes4 check, bytes4 called) external view;
    function registerFnCallTrigger(bytes4 check, bytes4 called) external view;
    function registerTxEndTrigger(bytes4 check) external view;
    function registerStorageChangeTrigger(bytes4 check) external view;
    function registerStorageChangeTrigger(bytes4 check, bytes32 slot) external view;
    function registerBalanceChangeTrigger(bytes4 check) external view;
    function registerErc20ChangeTrigger(bytes4 check, address token) external view;
    function watchCumulativeOutflow(address token, uint256 bps, uint256 window, bytes4 check) external view;
    function watchCumulativeInflow(address token, uint256 bps, uint256 window, bytes4 check) external view;
    function watchAnomaly(address target, bytes4 check) external view;
    function watchAnomaly(address target, bytes4 check, uint8 level) external view;
}
