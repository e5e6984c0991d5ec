/** The seam between the search and whatever is being tested. Everything here is synchronous and deterministic. */

import type { Value } from "./codec.ts";
import type { Counters } from "./counters.ts";

export type ParamType =
  | { kind: "uint"; bits: number; min?: bigint; max?: bigint }
  | { kind: "int"; bits: number }
  | { kind: "bool" }
  | { kind: "address" }
  /** Left-aligned in its word, as in the ABI. */
  | { kind: "fixedBytes"; size: number }
  /** An index below `count`: an enum, a sender, a member of a pool. */
  | { kind: "choice"; count: number }
  | { kind: "bytes"; encodings?: Encodings }
  | { kind: "string" }
  /** With `isShapeless`, no order, length or index is worth giving to a fresh one. */
  | { kind: "array"; element: Param; length?: number; maxLength?: number; isShapeless?: boolean }
  | { kind: "tuple"; fields: readonly Param[] }
  /** One of several shapes, such as one call of a bundle. */
  | { kind: "union"; options: readonly Param[] };

export type Param = ParamType & {
  name: string;
  /**
   * Marks what is not an ordinary argument. Seconds and blocks pass before the call, even if it reverts. The
   * shrinker adds up the delays of calls that it drops, so those two may exceed `max`.
   */
  role?: "sender" | "instance" | "ether" | "seconds" | "blocks" | "gasPrice";
  /** Words worth trying, such as fixtures. */
  suggestions?: readonly bigint[];
};

/** One way to fill bytes with typed values: as a call of some function, or as `abi.encode` does. */
export interface Encoding {
  readonly params: readonly Param[];
  /** For a call, the addresses that have the function. */
  readonly callees: readonly bigint[];
  encode(values: readonly Value[]): Uint8Array;
  /** Returns undefined unless the values encode to exactly these bytes. The result is shared, and must not be changed. */
  decode(bytes: Uint8Array): readonly Value[] | undefined;
}

/** What some bytes may hold. Calls keep and store them as plain bytes, so this is only a way of looking at them. */
export interface Encodings {
  /** The functions of each known contract. */
  readonly contracts: readonly (readonly Encoding[])[];
  readonly values: readonly Encoding[];
  recognize(bytes: Uint8Array): Encoding | undefined;
}

export interface Action {
  /** The key stays the same across edits to the contracts, as in `Vault.deposit(uint256)`. */
  key: string;
  params: readonly Param[];
  /** Its share of the draws, relative to the others. */
  weight: number;
  /** The run begins by calling it this many times, in turn with the other actions that ask for that. */
  minimumCalls?: number;
  /** The action is meant never to succeed, so it keeps its share. */
  revertsByDesign?: boolean;
}

/**
 * One step. `words` holds the action's parameters in order. A word is eight 32-bit limbs, least significant first.
 * A scalar is one word, as the ABI would pad it. Bytes and strings are a length word, then ABI data words. An array
 * is a length word unless its length is fixed, then its elements. A union is an index word, then that option.
 * The array may be longer than that and may be reused after `run` returns.
 */
export interface Call {
  action: number;
  words: Uint32Array;
}

export interface Failure {
  /** Equal keys are the same finding: the name, with the place or label. */
  key: string;
  /**
   * For a failure in a bundle, the key that it would have in a call by itself. The two differ so that what only a
   * bundle causes cannot hide the other. A finding that shrinks to this key takes it.
   */
  plainKey?: string;
  name: string;
  message: string;
  /** It is for a person to judge: it is shown apart from the findings, is not saved, and fails no run. */
  isLead?: boolean;
}

export const Verdict = { Success: 0, Revert: 1, Skip: 2, OutOfGas: 3 } as const;
export type Verdict = (typeof Verdict)[keyof typeof Verdict];

export const ComparisonKind = { Branch: 0, Equal: 1, Less: 2, SignedLess: 3 } as const;
export const COMPARISON_STRIDE = 18;

/**
 * Entries in order of execution: site, kind, then the words a and b of `a == b` or `a < b`. The low bit of the site
 * is the outcome. A branch has no operands, and its site is its edge.
 */
export interface Comparisons {
  readonly entries: Uint32Array;
  readonly count: number;
}

/** Whether the equality whose entry starts at `at` held; undefined if that entry is no equality. */
export function equalityAt(entries: Uint32Array, at: number): boolean | undefined {
  return entries[at + 1] === ComparisonKind.Equal ? (entries[at] & 1) === 1 : undefined;
}

const REFUSALS = 7 << 21;

/**
 * A feature of the target's own kind, for the place at which a call of this action reverted. Edges cannot show that a
 * blocked action has got further if another action has already taken them.
 */
export function refusalFeature(action: number, site: number): number {
  return REFUSALS + (Math.imul(Math.imul(action + 1, 0x85ebca6b) ^ site, 0x9e3779b1) >>> 11);
}

export function isRefusal(feature: number): boolean {
  return feature >= REFUSALS;
}

/** What `run` observed. The object and its arrays are reused by the next call. */
export interface StepResult {
  verdict: Verdict;
  /** The step was dropped before it made any call, so it is not counted as one. */
  dropped?: boolean;
  /**
   * In gas, checks included; never measured in time. Work outside the EVM counts as a fixed estimate, at 20,000 for
   * each microsecond that it usually takes.
   */
  cost: number;
  /** Those that are not muted. */
  failures: readonly Failure[];
  /** The keys of all that failed, muted ones included. */
  failedKeys?: readonly string[];
  /**
   * The first `featureCount` entries were not known before, and now are. `feature >>> 22` is the kind: 0 an edge of
   * a call that succeeded, 1 of one that did not, 2 a new kind of write, 3 the target's own.
   */
  features: Uint32Array;
  featureCount: number;
  /** The log is filled only when `run` was asked for it. */
  comparisons: Comparisons;
  /** The value of each of `Target.objectives` after the call. */
  scores?: readonly (bigint | undefined)[];
}

export interface Values {
  words: bigint[];
  addresses: bigint[];
  bytes: Uint8Array[];
}

export interface Harvested extends Values {
  /** The state variables that the call wrote. */
  written?: readonly number[];
}

/** Values that belong together, such as a call's results or an event's fields. `structure/tuples.ts` makes them. */
export type KnownTuple = readonly { name: string; type: string; value: Value }[];

export interface StorageRead {
  /** The same number stands for all the slots of one mapping or array. */
  variable: number;
  keys: readonly bigint[];
}

export interface Target {
  readonly name: string;
  readonly actions: readonly Action[];
  /** The longest sequence that the user asked for; 1 for a stateless test. */
  readonly sequenceLength: number;
  /** Names of values to maximise. */
  readonly objectives: readonly string[];

  /** Constants, immutables, and what set-up left in the state. */
  dictionary(): Values;
  /** What the last call returned, logged, stored or used as a mapping key. Slow: ask rarely. */
  harvest(): Harvested;
  /** What the last call and its inner calls took, returned, logged or hashed, whole, the likeliest first. It is slow too. */
  harvestTuples?(): KnownTuple[];
  /** The same for set-up. */
  setUpTuples?(): KnownTuple[];
  /** The storage that the last call read, each slot where it was last read. It is slow too. */
  storageReads?(): StorageRead[];
  /**
   * The last call, with a signature in its arguments made valid. It is "checked" if the code checked a signature there
   * that is to stay as it is, and undefined if it checked none. It is slow too.
   */
  sign?(): Call | "checked" | undefined;
  /** The bytes that the last call, run with its comparisons logged, hashed to this word. */
  preimage(hash: bigint): Uint8Array | undefined;

  /**
   * Drops whatever is remembered from earlier calls, and mutes exactly the failures with these keys. It is called
   * again after each new failure, and keeps the state, the marks, the features and the counters.
   */
  beginBatch(knownFailures: readonly string[]): void;
  learn(features: ArrayLike<number>): void;
  forget(features: ArrayLike<number>): void;
  forgetAll(): void;
  /** Counts since the last time that it was asked. */
  drainCounters(): Counters;

  /** Returns to the state after set-up, or to a state that `save` returned on any worker. Ends all marks. */
  reset(saved?: Uint8Array): void;
  save(): Uint8Array;
  /** A cheap point on the current line of history. Rewinding keeps that mark and ends later ones. */
  mark(): number;
  rewind(mark: number): void;

  /** The actions that can run in the current state. It is the same array for as long as they are the same. */
  available(): readonly number[];
  /** A bundle's members, as calls of their own. Undefined for any other call. It leaves the state as it is. */
  split?(call: Call): Call[] | undefined;
  /** Runs one call and then the checks. An action that is not available is skipped. */
  run(call: Call, logComparisons: boolean): StepResult;
  /** Checks the current state without a call: before the first call, or at the end of a sequence. */
  check(moment: "start" | "end"): StepResult;
}
