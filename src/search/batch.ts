/** The unit of work. Everything here is plain data that `structuredClone` and `v8.serialize` can carry. */

import type { Counters } from "./counters.ts";
import type { Packed } from "./sequence.ts";
import type { Failure, Values } from "./target.ts";
import { noValues } from "./values/dictionary.ts";
import type { RecentValues } from "./values/scalars.ts";
import type { KnownWays } from "./ways.ts";

export interface Batch {
  seed: bigint;
  firstIteration: number;
  iterations: number;
  /** The batch ends early after this many calls. */
  callLimit: number;
  /** The batch builds on the corpus as of this update. */
  version: number;
  /** The last complete update at or before `version`. */
  base: number;
  /** The batch starts with no feature known, so that other states can show the known ones. */
  resetsCoverage: boolean;
}

/** A sequence whose last call did something new. */
export interface CorpusEntry {
  /** The id is -1 until the entry is merged. */
  id: number;
  calls: Packed;
  length: number;
  last: Packed;
  features: Uint32Array;
  /** The state after it, if it can be extended. */
  state: Uint8Array | undefined;
  hints: RecentValues | undefined;
  succeeded: boolean;
  /** Of the last call, in gas. For one that reverted, it tells how far it got. */
  cost: number;
  /** The keys of what has failed in the sequence. */
  failed: readonly string[];
  /** Of the actions that succeeded in the sequence, the one that had done so least often in the run; -1 for none. */
  rarest: number;
  /** Its calls, with the idle ones that long waits stand for. */
  span: number;
  /** The strategy that found it. */
  strategy: number;
  /** The entry that it grew from or, if it has no feature of its own, is a shorter way to. -1 for none. */
  parent: number;
}

/** A comparison that has only ever come out one way, with the sequence whose last call came closest. */
export interface Goal {
  /** The low bit is the outcome that is wanted. */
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
export interface BatchWeights {
  strategies: Float64Array;
  /** These are not cumulative, and the greatest is 1. */
  actions: Float64Array;
  /** Every entry in the pool. Any other is dropped. */
  entries: Int32Array;
  entryWeights: Float64Array;
  /** The same entries, as calls of actions that hardly ever succeed. */
  blockedWeights: Float64Array;
  /** For each action, 1 if the code is known to check a signature in its arguments. */
  signingActions: Uint8Array;
  /** Entries that leave little room for more calls. */
  longEntries: Int32Array;
  goals: Uint32Array;
  solveWeights: Float64Array;
  climbWeights: Float64Array;
  /** For each goal, how often the solver has tried it, 1 if an argument is known to move it, and 1 if it is tangled. */
  goalTries: Uint32Array;
  goalsMoved: Uint8Array;
  goalsTangled: Uint8Array;
  /** For each action, how many of its calls have succeeded. */
  successes: Float64Array;
  /** Each state that a new edge leads to is tried with every action. */
  sweeps: boolean;
  /** A loop in which a new edge was taken is solved at once. */
  finishesLoops: boolean;
  /** The share of ordinary calls whose comparisons are logged. */
  loggingRate: number;
  /** The most calls of one iteration, so that a short run is not spent on a few solver runs. */
  longestIteration: number;
  /** The round's first batch is to reset coverage. */
  resetsCoverage: boolean;
}

/** What one round added to the corpus. Versions count up from 0. */
export interface CorpusUpdate {
  version: number;
  /** The update holds the whole corpus, so earlier updates are not needed to apply it. */
  complete: boolean;
  /** `features` lists every known feature, and not just the new ones. */
  allFeatures: boolean;
  features: Uint32Array;
  /** Comparison outcomes seen. */
  sites: Uint32Array;
  entries: CorpusEntry[];
  goals: Goal[];
  /** All of the values learned so far, if they changed. */
  learned: Values | undefined;
  /** For each state variable, the actions that have written to it, if that changed. */
  writers: ReadonlyMap<number, readonly number[]> | undefined;
  best: (Best | undefined)[];
  knownFailures: string[];
  knownWays: KnownWays;
  weights: BatchWeights;
}

export interface RawFinding {
  failure: Failure;
  calls: Packed;
  /** The failure showed in the check at the end of the sequence. */
  atEnd: boolean;
  iteration: number;
  /** The call is counted within the batch. */
  call: number;
}

/** A sequence whose last call is the first in it to cause this failure, in a way that was not known. */
export interface RawVariant {
  key: string;
  way: number;
  calls: Packed;
}

/** The columns of `BatchResult.actions`. */
export const ActionColumn = { Calls: 0, Successes: 1, Cost: 2, BurntGas: 3, Count: 4 } as const;

export interface BatchResult {
  calls: number;
  /** How many of the calls were dropped before they made a call. Budgets and reports leave them out. */
  dropped: number;
  iterations: number;
  /** The batch did not get to the end of its iterations. */
  cut: boolean;
  didResetCoverage: boolean;
  counters: Counters;
  findings: RawFinding[];
  variants: RawVariant[];
  /** The state variables that calls of each action were seen to write. */
  written: [action: number, variables: readonly number[]][];
  signingActions: number[];
  /** Work that no call accounts for, such as solving on formulas. */
  otherWork: number;
  features: number[];
  sites: number[];
  entries: CorpusEntry[];
  goals: Goal[];
  learned: Values;
  best: (Best | undefined)[];
  actions: Float64Array;
  strategies: { iterations: number; calls: number }[];
  /** The calls whose comparisons were logged, and the entries in those logs. */
  loggedCalls: number;
  loggedComparisons: number;
  /** Those of the entries that were logged to finish loops with a new edge. */
  loopComparisons: number;
  pickedEntries: number[];
  /** The entries that the batch tried to shorten. */
  shortened: number[];
  triedGoals: number[];
  climbedGoals: number[];
  /** Goals whose operands some argument was seen to move, and those that no argument of a call could. */
  movedGoals: Set<number>;
  fixedGoals: Set<number>;
  /** Goals behind several guards that relate one argument to another, all with known formulas. */
  tangledGoals: Set<number>;
}

export function emptyResult(actions: number): BatchResult {
  return {
    calls: 0,
    dropped: 0,
    iterations: 0,
    cut: false,
    didResetCoverage: false,
    counters: {},
    findings: [],
    variants: [],
    written: [],
    signingActions: [],
    otherWork: 0,
    features: [],
    sites: [],
    entries: [],
    goals: [],
    learned: noValues(),
    best: [],
    actions: new Float64Array(actions * ActionColumn.Count),
    strategies: Array.from({ length: STRATEGY_COUNT }, () => ({ iterations: 0, calls: 0 })),
    loggedCalls: 0,
    loggedComparisons: 0,
    loopComparisons: 0,
    pickedEntries: [],
    shortened: [],
    triedGoals: [],
    climbedGoals: [],
    movedGoals: new Set(),
    fixedGoals: new Set(),
    tangledGoals: new Set(),
  };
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
  HandBack: 8,
  Unblock: 9,
  Deadline: 10,
} as const;
export const STRATEGY_COUNT = 11;
