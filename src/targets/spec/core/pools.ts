/**
 * Pools, and how a word from the search picks from one. A word that is a member of a range stands for itself, so the
 * search can solve for exact values; small words reach the start of any pool and the largest words its end.
 */

import type { Domain, ValueOf } from "../api/values.ts";
import { SpecError } from "./errors.ts";

const MAX_WORD = (1n << 256n) - 1n;
const UPPER_HALF = 1n << 255n;

export class Range {
  readonly min: bigint;
  readonly max: bigint;

  constructor(min: bigint, max: bigint) {
    this.min = min;
    this.max = max;
  }
}

export class Arbitrary {
  readonly type: string;

  constructor(type: string) {
    this.type = type;
  }
}

/** The integers from `min` to `max`, both included. It is empty if `max` is less. */
export function range(min: bigint, max: bigint): Domain<bigint> {
  if (typeof min !== "bigint" || typeof max !== "bigint") {
    throw new SpecError(`range() takes two bigints, as in range(0n, 10n), but got ${typeof min} and ${typeof max}.`);
  }
  if (min < -UPPER_HALF || max > (min < 0n ? UPPER_HALF - 1n : MAX_WORD)) {
    throw new SpecError(`range(${min}, ${max}) fits neither uint256 nor int256.`);
  }
  return new Range(min, max) as never;
}

/** Any value of a Solidity type, as in `"uint256"`, `"bytes"` or `"(address to, uint96 amount)[]"`. */
export function arbitrary<Type extends string>(type: Type): Domain<ValueOf<Type>> {
  return new Arbitrary(type) as never;
}

export type Listed = readonly unknown[] | Range;

/** What `pick` answers for an empty pool. */
export const NOTHING = Symbol("nothing");

/** Picks nothing from any pool. It stands for a stored value that a pool of the present state does not have. */
export const MISSING_WORD = 0x6d697373696e6720776f72642c206e6f742061206d656d626572206f6620616en;

export function pick(pool: Listed, word: bigint): unknown {
  if (word === MISSING_WORD) return NOTHING;
  if (!(pool instanceof Range)) {
    const { length } = pool;
    return length === 0 ? NOTHING : pool[Number(offsetOf(word, BigInt(length)))];
  }
  const { min, max } = pool;
  if (max < min) return NOTHING;
  const value = min < 0n ? BigInt.asIntN(256, word) : word;
  return value >= min && value <= max ? value : min + offsetOf(word, max - min + 1n);
}

function offsetOf(word: bigint, size: bigint): bigint {
  return word < UPPER_HALF ? word % size : size - 1n - ((MAX_WORD - word) % size);
}
