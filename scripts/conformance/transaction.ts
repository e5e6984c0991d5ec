/** What a transaction costs before it runs, and whether a block may hold it. The engine itself knows only frames. */

import { type Address, type Hardfork, hardforkHas, type State } from "../../src/evm/index.ts";
import { type Authorization, delegateOf } from "./authorizations.ts";
import { CODE_SIZE_LIMIT } from "./vectors.ts";

export interface Transaction {
  sender: Address;
  to?: Address;
  nonce: bigint;
  value: bigint;
  data: Uint8Array;
  gasLimit: bigint;
  /** A legacy gas price stands for both. */
  maxFee: bigint;
  maxPriorityFee: bigint;
  hasFeeCaps: boolean;
  accessList: { address: Address; slots: bigint[] }[];
  blobs?: { hashes: bigint[]; maxFee: bigint };
  authorizations?: Authorization[];
}

const BLOB_RULES: Partial<Record<Hardfork, { maxBlobs: number; feeFraction: bigint }>> = {
  cancun: { maxBlobs: 6, feeFraction: 3_338_477n },
  prague: { maxBlobs: 9, feeFraction: 5_007_716n },
  osaka: { maxBlobs: 6, feeFraction: 5_007_716n },
};
const GAS_CAPS: Partial<Record<Hardfork, bigint>> = { osaka: 1n << 24n };

const BASE_GAS = 21_000;

/** The series for e^(excess / fraction) that EIP-4844 prescribes. */
export function blobBaseFee(hardfork: Hardfork, excessBlobGas: bigint): bigint {
  const fraction = BLOB_RULES[hardfork]?.feeFraction;
  if (fraction === undefined) return 0n;
  let sum = 0n;
  for (let i = 1n, term = fraction; term > 0n; term = (term * excessBlobGas) / (fraction * i++)) sum += term;
  return sum / fraction;
}

export function blobGas(transaction: Transaction): bigint {
  return BigInt(transaction.blobs?.hashes.length ?? 0) << 17n;
}

function calldataTokens(data: Uint8Array): number {
  return data.reduce((tokens, byte) => tokens + (byte === 0 ? 1 : 4), 0);
}

export function intrinsicGas(hardfork: Hardfork, { to, data, accessList, authorizations = [] }: Transaction): bigint {
  const wordCost = hardforkHas(hardfork, "meteredCreationCode") ? 2 : 0;
  const creation = to ? 0 : 32_000 + wordCost * Math.ceil(data.length / 32);
  const access = accessList.reduce((gas, { slots }) => gas + 2400 + 1900 * slots.length, 0);
  return BigInt(BASE_GAS + 4 * calldataTokens(data) + creation + access + 25_000 * authorizations.length);
}

/** The least that a transaction pays, by EIP-7623. */
export function floorGas(hardfork: Hardfork, transaction: Transaction): bigint {
  return hardforkHas(hardfork, "calldataFloor") ? BigInt(BASE_GAS + 10 * calldataTokens(transaction.data)) : 0n;
}

/** The first rule that the transaction breaks. */
export function whyInvalid(hardfork: Hardfork, state: State, transaction: Transaction): string | undefined {
  const { sender, to, nonce, gasLimit, maxFee, blobs, authorizations } = transaction;
  const maxBlobs = BLOB_RULES[hardfork]?.maxBlobs ?? 0;
  const gasCap = GAS_CAPS[hardfork] ?? gasLimit;
  const delegation = hardforkHas(hardfork, "delegations");
  const senderCode = state.code(sender);
  const greatestCost = transaction.value + gasLimit * maxFee + blobGas(transaction) * (blobs?.maxFee ?? 0n);
  const broken = {
    "gas below the intrinsic cost": gasLimit < intrinsicGas(hardfork, transaction),
    "gas below the calldata floor": gasLimit < floorGas(hardfork, transaction),
    "gas above the cap": gasLimit > gasCap,
    "gas above the block's limit": gasLimit > state.environment("gasLimit"),
    "creation code too long":
      !to && hardforkHas(hardfork, "meteredCreationCode") && transaction.data.length > 2 * CODE_SIZE_LIMIT,
    "fee caps before London": transaction.hasFeeCaps && !hardforkHas(hardfork, "baseFee"),
    "wrong nonce": nonce !== state.nonce(sender),
    "nonce at its limit": nonce >= 2n ** 64n - 1n,
    "fee below the base fee": maxFee < state.environment("baseFee"),
    "priority fee above the fee": transaction.maxPriorityFee > maxFee,
    "sender cannot pay": greatestCost > state.balance(sender),
    "sender has code": senderCode.length > 0 && !(delegation && delegateOf(senderCode)),
    "this type cannot create": !to && (blobs || authorizations),
    "wrong number of blobs": blobs && (blobs.hashes.length === 0 || blobs.hashes.length > maxBlobs),
    "unknown blob version": blobs?.hashes.some((hash) => hash >> 248n !== 1n),
    "blob fee too low": blobs && blobs.maxFee < state.environment("blobBaseFee"),
    "authorizations before Prague": authorizations && !delegation,
    "no authorizations": authorizations?.length === 0,
  };
  return Object.entries(broken).find(([, isBroken]) => isBroken)?.[0];
}
