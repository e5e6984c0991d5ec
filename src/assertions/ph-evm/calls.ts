/** The transaction and its calls. `getCallInputs` and its kin are in call-inputs.ts. */

import { selectorToHex, toHex, ZERO_ADDRESS } from "../../chain/index.ts";
import type { Address, FrameKind, Hex } from "../../evm/index.ts";
import type { HostFunctions } from "../host-table.ts";
import type { TransactionCall } from "../transaction.ts";
import { type AssertionContext, callWithId } from "./run.ts";

const TRIGGER_CALLS = "(uint256, uint256, address, address, address, bytes4, uint32, uint8, bool, uint256, bytes)[]";
const FILTER = "(uint8 callType, uint32 minDepth, uint32 maxDepth, bool topLevelOnly, bool successOnly)";
const CALL_TYPES: Partial<Record<FrameKind, bigint>> = { call: 1n, staticcall: 2n, delegatecall: 3n, callcode: 4n };
const NO_PARENT = 2n ** 256n - 1n;

interface Filter {
  callType: bigint;
  minDepth: bigint;
  maxDepth: bigint;
  topLevelOnly: boolean;
}

function row(call: TransactionCall): unknown[] {
  return [
    call.id,
    call.parentId < 0 ? NO_PARENT : call.parentId,
    call.caller,
    call.address,
    call.codeAddress,
    selectorToHex(call.selector),
    call.depth + 1,
    CALL_TYPES[call.kind],
    true,
    call.value,
    call.input.subarray(call.input.length < 4 ? 0 : 4),
  ];
}

function passes(call: TransactionCall, { callType, minDepth, maxDepth, topLevelOnly }: Filter): boolean {
  const depth = call.depth + 1;
  if (callType !== 0n && callType !== CALL_TYPES[call.kind]) return false;
  return depth >= minDepth && depth <= maxDepth && (!topLevelOnly || depth === 1);
}

/** For a bundle, this is its first call. */
function envelope({ chain, transaction }: AssertionContext): unknown[] {
  const { state } = chain.evm;
  const { kind, caller, address, value, gas, input } = transaction.frames[0];
  const chainId = BigInt.asUintN(64, state.environment("chainId"));
  const gasPrice = BigInt.asUintN(128, state.environment("gasPrice"));
  const to = kind === "create" || kind === "create2" ? ZERO_ADDRESS : address;
  return [caller, to, value, chainId, BigInt(gas), gasPrice, toHex(input)];
}

export const CALL_FUNCTIONS: HostFunctions<AssertionContext> = {
  "getTxObject() returns ((address, address, uint256, uint64, uint64, uint128, bytes))": envelope,
  "callinputAt(uint256) returns (bytes)": (run, id: bigint) => callWithId(run, id).input,
  "callOutputAt(uint256) returns (bytes)": (run, id: bigint) => callWithId(run, id).output,
  [`getAllCalls() returns (${TRIGGER_CALLS})`]: (run) => run.transaction.calls.map(row),
  [`matchingCalls(address, bytes4, ${FILTER}, uint256) returns (${TRIGGER_CALLS})`]: (
    run,
    target: Address,
    selector: Hex,
    filter: Filter,
    limit: bigint,
  ) =>
    run.transaction.calls
      .filter((call) => call.address === target && call.selector === Number(selector) && passes(call, filter))
      .slice(0, Number(limit))
      .map(row),
};
