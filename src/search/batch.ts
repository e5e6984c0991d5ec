/** The unit of work. Everything here is plain data that `structuredClone` and `v8.serialize` can carry. */

import type { Counters } from "./counters.ts";
import type { Packed } from "./sequence.ts";
import type { Failure, Values } from "./target.ts";
import type { Hints } from "./values/scalars.ts";

export interface Batch {
  seed: bigint;
  firstIteration: number;
  iterations: number;
  /** It ends early after this many calls. */
  callLimit: number;
  /** It builds on the corpus as of this update. */
  version: number;
  /** The last complete update at or before `version`. */
  base: number;
  /** It starts a generation: to it, no feature is known. */
  scouts: boolean;
}

/** A sequence whose last call did something new. */
export interface Entry {
  /** -1 until it is merged. */
  id: number;
  calls: Packed;
  length: number;
  last: Packed;
  features: Uint32Array;
  /** The state after it, if it can be extended. */
  state: Uint8Array | undefined;
  hints: Hints | undefined;
  succeeded: boolean;
  /** The strategy that found it. */
  strategy: number;
  /** The entry that it grew from or, if it has no feature of its own, is a shorter way to. -1 for none. */
  parent: number;
}

/** A comparison that has only ever come out one way, with the sequence whose last call came closest. */
export interface Goal {
  /** With the outcome that is wanted. */
  site: number;
  equality: boolean;
  distance: number;
  calls: Packed;
  length: number;
}

export interface Best {
  score: bigint;
  calls: Packed;
}

/** How the next batches spend their iterations. Each array of weights is cumulative. */
export interface Plan {
  strategies: Float64Array;
  /** Not cumulative; the greatest is 1. */
  actions: Float64Array;
  /** Every entry in the pool. Any other is dropped. */
  entries: Int32Array;
  entryWeights: Float64Array;
  /** Entries that leave little room for more calls. */
  longEntries: Int32Array;
  goals: Uint32Array;
  solveWeights: Float64Array;
  climbWeights: Float64Array;
  /** For each goal, how often the solver has tried it, and 1 if an argument is known to move it. */
  goalTries: Uint32Array;
  goalsMoved: Uint8Array;
  /** The share of ordinary calls that are probed. */
  probeRate: number;
  /** The most calls of one iteration, so that a short run is not spent on a few sittings of the solver. */
  longestIteration: number;
  /** The round's first batch is to start a generation. */
  scouts: boolean;
}

/** What one round added to the corpus. Versions count up from 0. */
export interface CorpusUpdate {
  version: number;
  /** It holds the whole corpus, so earlier updates are not needed to apply it. */
  complete: boolean;
  /** Its features are all that are known, and not just the new ones. */
  allFeatures: boolean;
  features: Uint32Array;
  /** Comparison outcomes seen. */
  sites: Uint32Array;
  entries: Entry[];
  goals: Goal[];
  /** All of the values learned so far, if they changed. */
  learned: Values | undefined;
  best: (Best | undefined)[];
  knownFailures: string[];
  plan: Plan;
}

export interface RawFinding {
  failure: Failure;
  calls: Packed;
  /** It showed in the check at the end of the sequence. */
  atEnd: boolean;
  iteration: number;
  /** Counted within the batch. */
  call: number;
}

/** The columns of `BatchResult.actions`. */
export const ActionColumn = { Calls: 0, Successes: 1, Cost: 2, BurntGas: 3, Count: 4 } as const;

export interface BatchResult {
  calls: number;
  /** How many of those were dropped before they made a call. Budgets and reports leave them out. */
  dropped: number;
  iterations: number;
  /** It did not get to the end of its iterations. */
  cut: boolean;
  scouted: boolean;
  counters: Counters;
  findings: RawFinding[];
  features: number[];
  sites: number[];
  entries: Entry[];
  goals: Goal[];
  learned: Values;
  best: (Best | undefined)[];
  actions: Float64Array;
  strategies: { iterations: number; calls: number }[];
  /** The calls that were probed, and the entries in their logs. */
  probes: number;
  logged: number;
  pickedEntries: number[];
  /** The entries that it tried to shorten. */
  shortened: number[];
  triedGoals: number[];
  climbedGoals: number[];
  /** Goals whose operands some argument was seen to move, and those that no argument of a call could. */
  movedGoals: Set<number>;
  fixedGoals: Set<number>;
}

/** The first update that a worker at version `have` (-1 at first) must apply. It then applies all up to `version`. */
export function firstMissingUpdate(have: number, batch: Batch): number {
  return have >= batch.base && have <= batch.version ? have + 1 : batch.base;
}

/** Features of the first two kinds are edges. */
export function isEdge(feature: number): boolean {
  return feature >>> 23 === 0;
}

/** The edge itself, whether or not its call succeeded. */
export function edgeOf(feature: number): number {
  return feature & (2 ** 22 - 1);
}

export const Strategy = {
  Walk: 0,
  Extend: 1,
  Splice: 2,
  Flip: 3,
  Solve: 4,
  Climb: 5,
  Maximize: 6,
  Shorten: 7,
} as const;
export const STRATEGY_COUNT = 8;
