// SPDX-License-Identifier: MIT
pragma solidity ^0.8.13;

import {CupelEvm} from "./CupelEvm.sol";

/// What an assertion can ask about the transaction, in all dialects at once. See docs/assertions.md.
interface PhEvm is CupelEvm {
    struct Log {
        bytes32[] topics;
        bytes data;
        address emitter;
    }

    /// A field of zero matches anything.
    struct LogQuery {
        address emitter;
        bytes32 signature;
    }

    struct CallInputs {
        /// The arguments, without the selector.
        bytes input;
        uint64 gas_limit;
        address bytecode_address;
        address target_address;
        address caller;
        uint256 value;
        /// Its place among all calls of the transaction.
        uint256 id;
    }

    /// `forkType` is 0 before the transaction, 1 after it, 2 before the call `callIndex`, 3 after that call.
    struct ForkId {
        uint8 forkType;
        uint256 callIndex;
    }

    struct StaticCallResult {
        bool ok;
        bytes data;
    }

    struct TriggerContext {
        bytes4 selector;
        uint256 callStart;
        uint256 callEnd;
    }

    struct TxObject {
        address from;
        address to;
        uint256 value;
        uint64 chain_id;
        uint64 gas_limit;
        uint128 gas_price;
        bytes input;
    }

    /// A `callType` of 0 matches every kind of call.
    struct CallFilter {
        uint8 callType;
        uint32 minDepth;
        uint32 maxDepth;
        bool topLevelOnly;
        bool successOnly;
    }

    struct Erc20TransferData {
        address token_addr;
        address from;
        address to;
        uint256 value;
    }

    struct OutflowContext {
        address token;
        uint256 cumulativeOutflow;
        uint256 absoluteOutflow;
        uint256 currentBps;
        uint256 tvlSnapshot;
        uint256 windowStart;
        uint256 windowEnd;
    }

    struct InflowContext {
        address token;
        uint256 cumulativeInflow;
        uint256 absoluteInflow;
        uint256 currentBps;
        uint256 tvlSnapshot;
        uint256 windowStart;
        uint256 windowEnd;
    }

    struct FlowRateContext {
        address token;
        uint256 peakRateBps;
        uint256 lastRateBps;
        uint256 meanRateBps;
        uint256 tvlSnapshot;
        uint256 windowStart;
        uint256 windowEnd;
    }

    struct AnomalyContext {
        uint8 firesAt;
    }

    // The run

    function getAssertionAdopter() external view returns (address);
    function getTxObject() external view returns (TxObject memory);
    function context() external view returns (TriggerContext memory);

    // Switching the state that ordinary calls see

    function forkPreTx() external;
    function forkPostTx() external;
    function forkPreState() external;
    function forkPostState() external;
    function forkPreCall(uint256 id) external;
    function forkPostCall(uint256 id) external;

    // Reading state

    function load(address target, bytes32 slot) external view returns (bytes32);
    function loadStateAt(bytes32 slot, ForkId calldata fork) external view returns (bytes32);
    function loadStateAt(address target, bytes32 slot, ForkId calldata fork) external view returns (bytes32);
    function staticcallAt(address target, bytes calldata data, uint64 gas_limit, ForkId calldata fork)
        external
        view
        returns (StaticCallResult memory);

    // Calls

    function getCallInputs(address target, bytes4 selector) external view returns (CallInputs[] memory);
    function getAllCallInputs(address target, bytes4 selector) external view returns (CallInputs[] memory);
    function getStaticCallInputs(address target, bytes4 selector) external view returns (CallInputs[] memory);
    function getDelegateCallInputs(address target, bytes4 selector) external view returns (CallInputs[] memory);
    function getCallCodeInputs(address target, bytes4 selector) external view returns (CallInputs[] memory);
    function matchingCalls(address target, bytes4 selector, CallFilter calldata filter, uint256 limit)
        external
        view
        returns (TriggerCall[] memory);
    function callinputAt(uint256 id) external view returns (bytes memory);
    function callOutputAt(uint256 id) external view returns (bytes memory);

    // Logs

    function getLogs() external view returns (Log[] memory);
    function getLogsQuery(LogQuery calldata query, ForkId calldata fork) external view returns (Log[] memory);
    function getLogsForCall(LogQuery calldata query, uint256 id) external view returns (Log[] memory);
    function getErc20Transfers(address token, ForkId calldata fork) external view returns (Erc20TransferData[] memory);
    function getErc20TransfersForTokens(address[] calldata tokens, ForkId calldata fork)
        external
        view
        returns (Erc20TransferData[] memory);
    function changedErc20BalanceDeltas(address token, ForkId calldata fork)
        external
        view
        returns (Erc20TransferData[] memory);
    function reduceErc20BalanceDeltas(address token, ForkId calldata fork)
        external
        view
        returns (Erc20TransferData[] memory);

    // Writes

    function getStateChanges(address target, bytes32 slot) external view returns (bytes32[] memory);
    function changedMappingKeys(address target, bytes32 baseSlot) external view returns (bytes[] memory);
    function mappingValueDiff(address target, bytes32 baseSlot, bytes calldata key, uint256 fieldOffset)
        external
        view
        returns (bytes32 pre, bytes32 post, bool changed);
    function forbidChangeForSlot(bytes32 slot) external view returns (bool);
    function forbidChangeForSlots(bytes32[] calldata slots) external view returns (bool);

    // Ready-made checks

    function conserveBalance(ForkId calldata first, ForkId calldata second, address token, address account)
        external
        view
        returns (bool);
    function assetsMatchSharePrice(address vault, uint256 bps) external view returns (bool);
    function assetsMatchSharePriceAt(address vault, uint256 bps, ForkId calldata first, ForkId calldata second)
        external
        view
        returns (bool);
    function oracleSanity(address target, bytes calldata data, uint256 bps) external view returns (bool);
    function oracleSanityAt(
        address target,
        bytes calldata data,
        uint256 bps,
        ForkId calldata first,
        ForkId calldata second
    ) external view returns (bool);

    // Arithmetic without overflow on the way

    function mulDivDown(uint256 x, uint256 y, uint256 denominator) external pure returns (uint256);
    function mulDivUp(uint256 x, uint256 y, uint256 denominator) external pure returns (uint256);
    function normalizeDecimals(uint256 amount, uint8 from, uint8 to) external pure returns (uint256);
    function ratioGe(uint256 n1, uint256 d1, uint256 n2, uint256 d2, uint256 bps) external pure returns (bool);

    // These belong to triggers that Cupel never fires, so every field is zero.

    function outflowContext() external view returns (OutflowContext memory);
    function inflowContext() external view returns (InflowContext memory);
    function outflowRate() external view returns (FlowRateContext memory);
    function inflowRate() external view returns (FlowRateContext memory);
    function anomalyContext(address target) external view returns (AnomalyContext memory);
}
