/** The transaction's logs, and the ERC-20 transfers among them. */

import { readWord, toAddress, ZERO_ADDRESS } from "../../chain/index.ts";
import type { Address, Hex, Log } from "../../evm/index.ts";
import { type HostFunctions, PrecompileRefusal } from "../host-table.ts";
import { ForkType } from "../transaction.ts";
import { type AssertionContext, callWithId, FORK_ID, type ForkId, positionOf } from "./run.ts";

export const TRANSFER_TOPIC: Hex = "0xddf252ad1be2c89b69c2b068fc378daa952ba7f163c4a11628f55a4df523b3ef";

const LOGS = "(bytes32[] topics, bytes data, address emitter)[]";
const QUERY = "(address emitter, bytes32 signature)";
const TRANSFERS = "(address token, address from, address to, uint256 value)[]";

interface Query {
  emitter: Address;
  signature: Hex;
}

interface Transfer {
  token: Address;
  from: Address;
  to: Address;
  value: bigint;
}

/** From the start of the transaction up to that point. */
function logsUpTo(run: AssertionContext, fork: ForkId): Log[] {
  positionOf(run, fork);
  const type = Number(fork.forkType);
  if (type === ForkType.PreTransaction) return [];
  if (type === ForkType.PostTransaction) return run.transaction.logsBetween();
  const call = callWithId(run, fork.callIndex);
  return run.transaction.logsBetween(0, type === ForkType.PreCall ? call.firstLog : call.endLog);
}

function matching(logs: Log[], { emitter, signature }: Query): unknown[] {
  const anyTopic = BigInt(signature) === 0n;
  return rows(
    logs.filter(
      (log) => (emitter === ZERO_ADDRESS || log.address === emitter) && (anyTopic || log.topics[0] === signature),
    ),
  );
}

function rows(logs: Log[]): unknown[] {
  return logs.map((log) => [log.topics, log.data, log.address]);
}

function transfers(run: AssertionContext, tokens: Address[], fork: ForkId): Transfer[] {
  return logsUpTo(run, fork)
    .filter(({ address, topics }) => topics[0] === TRANSFER_TOPIC && tokens.includes(address))
    .filter(({ topics, data }) => topics.length >= 3 && data.length >= 32)
    .map(({ address, topics, data }) => ({
      token: address,
      from: toAddress(BigInt(topics[1])),
      to: toAddress(BigInt(topics[2])),
      value: readWord(data),
    }));
}

function transfersOfOne(run: AssertionContext, token: Address, fork: ForkId): Transfer[] {
  return transfers(run, [token], fork);
}

/** One sum for each ordered pair: opposite directions are not netted. */
function sumByPair(run: AssertionContext, token: Address, fork: ForkId): Transfer[] {
  const pairs = new Map<string, Transfer>();
  for (const transfer of transfersOfOne(run, token, fork)) {
    const pair = transfer.from + transfer.to;
    const value = transfer.value + (pairs.get(pair)?.value ?? 0n);
    if (value >> 256n) throw new PrecompileRefusal(`the transfers from ${transfer.from} to ${transfer.to} overflow`);
    pairs.set(pair, { ...transfer, value });
  }
  return [...pairs.values()];
}

export const LOG_FUNCTIONS: HostFunctions<AssertionContext> = {
  [`getLogs() returns (${LOGS})`]: (run) => rows(run.transaction.logsBetween()),
  [`getLogsQuery(${QUERY}, ${FORK_ID}) returns (${LOGS})`]: (run, query: Query, fork: ForkId) =>
    matching(logsUpTo(run, fork), query),
  [`getLogsForCall(${QUERY}, uint256) returns (${LOGS})`]: (run, query: Query, id: bigint) => {
    const call = callWithId(run, id);
    return matching(run.transaction.logsBetween(call.firstLog, call.endLog), query);
  },
  [`getErc20Transfers(address, ${FORK_ID}) returns (${TRANSFERS})`]: transfersOfOne,
  [`changedErc20BalanceDeltas(address, ${FORK_ID}) returns (${TRANSFERS})`]: transfersOfOne,
  [`getErc20TransfersForTokens(address[], ${FORK_ID}) returns (${TRANSFERS})`]: transfers,
  [`reduceErc20BalanceDeltas(address, ${FORK_ID}) returns (${TRANSFERS})`]: sumByPair,
};
