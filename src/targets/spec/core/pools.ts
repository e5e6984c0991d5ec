/**
 * Pools, and how a word from the search picks from one. A word that is a member of a range stands for itself, so the
 * search can solve for exact values; small words reach the start of any pool and the largest words its end.
 */

import type { Domain, MemberOf, Part, ValueOf } from "../api/values.ts";
import { SpecError } from "./errors.ts";

const MAX_WORD = (1n << 256n) - 1n;
const UPPER_HALF = 1n << 255n;
const DEFAULT_MAX_LENGTH = 4;
const MAX_LENGTH = 256;

/** What an empty pool gives, and a filter for a value that it rejects. The step is then skipped. */
export const NOTHING = Symbol("nothing");

/** A pool that is no array. `Domain` in the API is its typed face. */
abstract class ComposablePool {
  map(change: (value: unknown) => unknown): DerivedPool {
    return new DerivedPool(this, "map", change);
  }

  filter(keep: (value: unknown) => unknown): DerivedPool {
    return new DerivedPool(this, "filter", keep);
  }
}

export class Range extends ComposablePool {
  readonly min: bigint;
  readonly max: bigint;

  constructor(min: bigint, max: bigint) {
    super();
    this.min = min;
    this.max = max;
  }
}

export class Arbitrary extends ComposablePool {
  readonly type: string;

  constructor(type: string) {
    super();
    this.type = type;
  }
}

/** A pool whose values are those of another, changed or sifted. Findings store the value before that. */
export class DerivedPool extends ComposablePool {
  readonly base: unknown;
  readonly how: "map" | "filter";
  readonly run: (value: unknown) => unknown;

  constructor(base: unknown, how: DerivedPool["how"], run: DerivedPool["run"]) {
    super();
    if (typeof run !== "function") throw new SpecError(`${how}() takes a function of the value, as in (x) => ….`);
    this.base = base;
    this.how = how;
    this.run = run;
  }

  apply(value: unknown): unknown {
    if (value === NOTHING) return NOTHING;
    if (this.how === "map") return this.run(value);
    return this.run(value) ? value : NOTHING;
  }
}

export class TupleOf extends ComposablePool {
  readonly parts: object;

  constructor(parts: object) {
    super();
    this.parts = parts;
  }
}

export class ArrayOf extends ComposablePool {
  readonly element: unknown;
  readonly min: number;
  readonly max: number;

  constructor(element: unknown, min: number, max: number) {
    super();
    this.element = element;
    this.min = min;
    this.max = max;
  }
}

/**
 * The integers from `min` to `max`, both included. It is empty if `max` is less.
 *
 * @example
 * s.handler("deposit").inputs({ amount: range(1n, 10n ** 18n) });
 */
export function range(min: bigint, max: bigint): Domain<bigint> {
  if (typeof min !== "bigint" || typeof max !== "bigint") {
    throw new SpecError(`range() takes two bigints, as in range(0n, 10n), but got ${typeof min} and ${typeof max}.`);
  }
  if (min < -UPPER_HALF || max > (min < 0n ? UPPER_HALF - 1n : MAX_WORD)) {
    throw new SpecError(`range(${min}, ${max}) fits neither uint256 nor int256.`);
  }
  return new Range(min, max) as never;
}

/**
 * Any value of a Solidity type.
 *
 * @example
 * s.handler("pay").inputs({ memo: arbitrary("bytes"), orders: arbitrary("(address to, uint96 amount)[]") });
 */
export function arbitrary<Type extends string>(type: Type): Domain<ValueOf<Type>> {
  return new Arbitrary(type) as never;
}

/**
 * One value from each part, as an object or an array. A part is a pool, or a function that makes one from the state.
 *
 * @example
 * s.handler("place").inputs({ order: tuple({ maker: users, amount: range(1n, 100n) }) });
 */
export function tuple<const Parts extends Record<string, Part> | readonly Part[]>(
  parts: Parts,
): Domain<{ -readonly [Key in keyof Parts]: MemberOf<Parts[Key]> }> {
  if (typeof parts !== "object" || parts === null || parts instanceof ComposablePool) {
    throw new SpecError("tuple() takes an object or an array of pools, as in tuple({ to: users, id: range(1n, 9n) }).");
  }
  return new TupleOf(parts) as never;
}

/**
 * Arrays of values from a pool, with `min` to `max` members. Default: up to four.
 *
 * @example
 * s.handler("claimAll").inputs({ ids: arrayOf(range(0n, 9n), { min: 1, max: 3 }) });
 */
export function arrayOf<const Element extends Part>(
  element: Element,
  { min = 0, max = Math.max(min, DEFAULT_MAX_LENGTH) }: { min?: number; max?: number } = {},
): Domain<MemberOf<Element>[]> {
  if (![min, max].every(Number.isInteger) || min < 0 || max < min || max > MAX_LENGTH) {
    throw new SpecError(`arrayOf() takes whole numbers with 0 <= min <= max <= ${MAX_LENGTH}, not ${min} and ${max}.`);
  }
  return new ArrayOf(element, min, max) as never;
}

/** A pool that one word picks from. */
export type Listed = readonly unknown[] | Range;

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
