/** What the spec needs from a back end. A back end carries data and judges nothing. */

import { type Address, encode, type Hex, keccak256 } from "cupel";

/** Amounts are whole tokens of six decimals, and a range proof covers 8 bits of them. */
export const UNIT = 1_000_000n;
export const BITS = 8;
export const SUPPLY_CAP = ((1n << BigInt(BITS)) - 1n) * UNIT;
/** The order of bn254's group. */
export const ORDER = 0x30644e72e131a029b85045b68181585d2833e84879b9709143e1f593f0000001n;

export const TOKENS = ["ct-usdc", "ct-eurc"] as const;
export type TokenName = (typeof TOKENS)[number];

export const Operation = { Register: 1n, Withdraw: 2n, Transfer: 3n } as const;

export type Point = { x: bigint; y: bigint };
export const IDENTITY: Point = { x: 0n, y: 0n };

/** What a commitment hides. */
export type Opening = { amount: bigint; blinding: bigint };

/** The public inputs of a proof. */
export type Statement = {
  chainId: bigint;
  token: Address;
  operation: bigint;
  sender: Address;
  key: Point;
  recipient: Address;
  spendable: Point;
  /** To the amount that leaves. */
  commitment: Point;
  /** A transfer's encrypted note, or a withdrawal's amount. */
  note: bigint;
  nonce: bigint;
};

export type Witness = { secretKey: bigint; spendable: Opening; spent: Opening };

export type Account = { key: Point; spendable: Point; pending: Point; nonce: bigint; frozen: boolean };
export type Ledger = { totalShielded: bigint; held: bigint; accounts: Record<Address, Account> };

export interface TokenCalls {
  register(key: Point, proof: Hex): unknown;
  deposit(to: Address, amount: bigint): unknown;
  merge(): unknown;
  transfer(to: Address, commitment: Point, note: bigint, proof: Hex): unknown;
  withdraw(amount: bigint, proof: Hex): unknown;
  setFrozen(account: Address, frozen: boolean): unknown;
}

export interface Backend {
  chainId: bigint;
  addressOf(token: TokenName): Address;
  /** The token, as called by that account. */
  at(token: TokenName, caller: Address): TokenCalls;
  ledgers(): Record<TokenName, Ledger>;
  commit(opening: Opening): Point;
  /** Builds a proof even of a false statement, which is what the negative controls need. */
  prove(statement: Statement, witness: Witness): Hex;
  verify(statement: Statement, proof: Hex): boolean;
}

export function byToken<Value>(make: (token: TokenName) => Value): Record<TokenName, Value> {
  return Object.fromEntries(TOKENS.map((token) => [token, make(token)])) as Record<TokenName, Value>;
}

/** Keccak-256 of words, as `keccak256(abi.encode(...))` gives it. */
export function hashWords(...words: bigint[]): bigint {
  return BigInt(keccak256(encode(`uint256[${words.length}]`, words)));
}

export function modOrder(value: bigint): bigint {
  return ((value % ORDER) + ORDER) % ORDER;
}
