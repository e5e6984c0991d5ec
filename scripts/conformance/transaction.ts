/** What a transaction costs before it runs, and whether a block may hold it. The engine itself knows only frames. */

import type { Address, Fork, State } from "../../src/evm/index.ts";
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
  accessList: { address: Address; slots: bigint[] }[];
  blobs?: { hashes: bigint[]; maxFee: bigint };
  authorizations?: Authorization[];
}

interface Rules {
  maxBlobs: number;
  blobFeeFraction: bigint;
  floorPerToken: number;
  delegation: boolean;
  gasCap?: bigint;
}

const rules: Record<Fork, Rules> = {
  cancun: { maxBlobs: 6, blobFeeFraction: 3_338_477n, floorPerToken: 0, delegation: false },
  prague: { maxBlobs: 9, blobFeeFraction: 5_007_716n, floorPerToken: 10, delegation: true },
  osaka: { maxBlobs: 6, blobFeeFraction: 5_007_716n, floorPerToken: 10, delegation: true, gasCap: 1n << 24n },
};

const BASE_GAS = 21_000;

/** The series for e^(excess / fraction) that EIP-4844 prescribes. */
export function blobBaseFee(fork: Fork, excessBlobGas: bigint): bigint {
  const fraction = rules[fork].blobFeeFraction;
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

export function intrinsicGas({ to, data, accessList, authorizations = [] }: Transaction): bigint {
  const creation = to ? 0 : 32_000 + 2 * Math.ceil(data.length / 32);
  const access = accessList.reduce((gas, { slots }) => gas + 2400 + 1900 * slots.length, 0);
  return BigInt(BASE_GAS + 4 * calldataTokens(data) + creation + access + 25_000 * authorizations.length);
}

/** The least that a transaction pays, by EIP-7623. */
export function floorGas(fork: Fork, transaction: Transaction): bigint {
  return BigInt(BASE_GAS + rules[fork].floorPerToken * calldataTokens(transaction.data));
}

/** The first rule that the transaction breaks. */
export function whyInvalid(fork: Fork, state: State, transaction: Transaction): string | undefined {
  const { sender, to, nonce, gasLimit, maxFee, blobs, authorizations } = transaction;
  const { maxBlobs, delegation, gasCap = gasLimit } = rules[fork];
  const senderCode = state.code(sender);
  const greatestCost = transaction.value + gasLimit * maxFee + blobGas(transaction) * (blobs?.maxFee ?? 0n);
  const broken = {
    "gas below the intrinsic cost": gasLimit < intrinsicGas(transaction),
    "gas below the calldata floor": gasLimit < floorGas(fork, transaction),
    "gas above the cap": gasLimit > gasCap,
    "gas above the block's limit": gasLimit > state.environment("gasLimit"),
    "creation code too long": !to && transaction.data.length > 2 * CODE_SIZE_LIMIT,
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
