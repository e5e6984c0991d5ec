/** The one true corpus. It takes in the results of batches in order, and tells the workers what changed. */

import {
  type BatchResult,
  type Best,
  type CorpusUpdate,
  edgeOf,
  isEdge,
  type Plan,
  type RawFinding,
  Strategy,
} from "../batch.ts";
import { type Packed, withoutPrefixes } from "../sequence.ts";
import type { Target, Values } from "../target.ts";
import { Goals } from "./goals.ts";
import { Pool, sizeOf } from "./pool.ts";
import { Tally } from "./tally.ts";

const MOST_LEARNED = { words: 512, addresses: 64, bytes: 64 };
/** A complete update follows once those since the last one are this heavy or this many, so that they can be dropped. */
const BETWEEN_COMPLETE_UPDATES = { bytes: 16 * 2 ** 20, fewest: 24 };
/** Only a target that keeps making new code gets this far. */
const MOST_COVERING_BYTES = 48 * 2 ** 20;
/**
 * The first state to show a feature is an arbitrary one. So all features are forgotten now and then, and the states
 * that show them next join the pool. One batch forgets first, as a scout, and the others forget only what it did not
 * find again: otherwise each would spend its time on the same common features. This is in units of work.
 */
const SHORTEST_GENERATION = 4_000_000;
/** Finding every edge again takes thousands of probed calls, however much work a call is. */
const FEWEST_GENERATION_CALLS = 500_000;

export class Corpus {
  readonly tally: Tally;
  readonly pool = new Pool();
  readonly best: (Best | undefined)[] = [];
  readonly knownFailures: string[];
  private readonly target: Target;
  private readonly goals = new Goals();
  /** Those seen in this generation, and the count of calls at which each was first seen in any. */
  private readonly features = new Set<number>();
  private readonly firstSeen = new Map<number, number>();
  private generationEnd = SHORTEST_GENERATION;
  private generationStart = 0;
  /** Undefined once the workers know features that have been forgotten here. */
  private freshFeatures: number[] | undefined = [];
  private readonly edges = new Set<number>();
  /** The sequence that first took each edge. Unlike the pool's entries, these are never dropped. */
  private readonly covering: Packed[] = [];
  private coveringBytes = 0;
  private readonly learned = { words: new Set<bigint>(), addresses: new Set<bigint>(), bytes: new Set<string>() };
  private learnedMore = false;
  private version = 0;
  private lastComplete = 0;
  private bytesSinceComplete = Number.POSITIVE_INFINITY;

  constructor(target: Target, knownFailures: readonly string[]) {
    this.target = target;
    this.tally = new Tally(target);
    this.knownFailures = [...knownFailures];
  }

  get edgeCount(): number {
    return this.edges.size;
  }

  /** Returns the findings that are new. */
  merge(result: BatchResult): RawFinding[] {
    if (result.scouted) {
      this.features.clear();
      this.freshFeatures = undefined;
    }
    this.pool.count(result.pickedEntries, result.shortened);
    for (const entry of result.entries) {
      if (entry.features.length === 0) this.pool.replace(entry);
      const features = entry.features.filter((feature) => !this.features.has(feature));
      if (features.length === 0) continue;
      const unheardOf = features.filter((feature) => !this.firstSeen.has(feature));
      const covers = unheardOf.some(isEdge);
      if (covers && this.coveringBytes < MOST_COVERING_BYTES) {
        this.covering.push(entry.calls);
        this.coveringBytes += entry.calls.byteLength;
      }
      if (entry.succeeded) this.pool.add({ ...entry, features }, this.promiseOf(features));
      if (covers) this.tally.rewardEdge(entry.strategy);
      else if (unheardOf.length > 0) this.tally.reward(entry.strategy, 0.02);
    }
    for (const feature of result.features) {
      if (this.features.has(feature)) continue;
      this.features.add(feature);
      this.freshFeatures?.push(feature);
      if (!this.firstSeen.has(feature)) this.firstSeen.set(feature, this.tally.calls);
      if (isEdge(feature)) this.edges.add(edgeOf(feature));
    }
    this.tally.reward(Strategy.Climb, this.goals.merge(result));
    this.learn(result.learned);
    for (const [index, best] of result.best.entries()) {
      const known = this.best[index];
      if (best === undefined || (known !== undefined && best.score <= known.score)) continue;
      this.best[index] = best;
      this.tally.reward(Strategy.Maximize, 1);
    }
    const findings = result.findings.filter(({ failure }) => !this.knownFailures.includes(failure.key));
    for (const { failure } of findings) this.knownFailures.push(failure.key);
    return findings;
  }

  nextUpdate(): CorpusUpdate {
    const { bytes, fewest } = BETWEEN_COMPLETE_UPDATES;
    const complete = this.bytesSinceComplete > bytes || this.version >= 2 * this.lastComplete + fewest;
    if (complete) this.lastComplete = this.version;
    const added = this.pool.settle();
    const fresh = complete ? undefined : this.freshFeatures;
    const update: CorpusUpdate = {
      version: this.version++,
      complete,
      allFeatures: fresh === undefined,
      features: Uint32Array.from(fresh ?? this.features),
      ...this.goals.drain(complete),
      entries: complete ? this.pool.entries() : added,
      learned: complete || this.learnedMore ? this.learnedValues() : undefined,
      best: [...this.best],
      knownFailures: [...this.knownFailures],
      plan: this.plan(),
    };
    this.freshFeatures = [];
    this.learnedMore = false;
    this.bytesSinceComplete = complete ? 0 : this.bytesSinceComplete + roughSize(update);
    return update;
  }

  /** Enough to take every edge again, and to rebuild the pool and the best scores. */
  sequences(): Packed[] {
    const kept = [...this.pool.entries(), ...this.best].flatMap((item) => item?.calls ?? []);
    return withoutPrefixes([...this.covering, ...kept]);
  }

  /** The sequences that first took each edge, and the closest for each comparison that only came out one way. */
  evidence(): Packed[] {
    const attempts = new Map([...new Set(this.goals.attempts())].map((calls) => [calls.join(), calls]));
    return [...withoutPrefixes(this.covering), ...attempts.values()];
  }

  /** What took long to find is rare, and so is more likely to have unexplored neighbours. */
  private promiseOf(features: Uint32Array): number {
    const rarity = (feature: number): number => Math.sqrt(1000 + (this.firstSeen.get(feature) ?? this.tally.calls));
    return features.reduce((most, feature) => Math.max(most, (isEdge(feature) ? 4 : 1) * rarity(feature)), 1);
  }

  private plan(): Plan {
    const { sequenceLength } = this.target;
    const longEntries = this.pool.longerThan(Math.max(2, sequenceLength / 2));
    const goals = this.goals.ranking();
    return {
      strategies: cumulative(this.tally.strategyWeights(longEntries.length > 0)),
      actions: this.tally.actionWeights(),
      entries: Int32Array.from(this.pool.entries().map(({ id }) => id)),
      entryWeights: cumulative(this.pool.weights()),
      longEntries: Int32Array.from(longEntries),
      goals: Uint32Array.from(goals.map(({ site }) => site)),
      solveWeights: cumulative(goals.map(({ solve }) => solve)),
      climbWeights: cumulative(goals.map(({ climb }) => climb)),
      goalTries: Uint32Array.from(goals.map(({ tries }) => tries)),
      goalsMoved: Uint8Array.from(goals.map(({ moved }) => Number(moved))),
      longestIteration: 2 * sequenceLength + Math.min(10_000, 100 + Math.floor(this.tally.calls / 32)),
      probeRate: this.tally.probeRate(),
      scouts: this.endGeneration(),
    };
  }

  /** Returns whether it was due. */
  private endGeneration(): boolean {
    const { work, calls } = this.tally;
    if (work < this.generationEnd || calls < this.generationStart + FEWEST_GENERATION_CALLS) return false;
    this.generationStart = calls;
    this.generationEnd = work + Math.max(SHORTEST_GENERATION, work / 16);
    return true;
  }

  private learn({ words, addresses, bytes }: Values): void {
    const addAll = <T>(known: Set<T>, values: readonly T[], most: number): void => {
      for (const value of values) {
        this.learnedMore ||= !known.has(value);
        known.add(value);
        if (known.size > most) known.delete(known.values().next().value as T);
      }
    };
    addAll(this.learned.words, words, MOST_LEARNED.words);
    addAll(this.learned.addresses, addresses, MOST_LEARNED.addresses);
    const texts = bytes.map((data) => Buffer.from(data).toString("latin1"));
    addAll(this.learned.bytes, texts, MOST_LEARNED.bytes);
  }

  private learnedValues(): Values {
    const { words, addresses, bytes } = this.learned;
    const data = Array.from(bytes, (text) => new Uint8Array(Buffer.from(text, "latin1")));
    return { words: [...words], addresses: [...addresses], bytes: data };
  }
}

function cumulative(weights: readonly number[]): Float64Array {
  const sums = Float64Array.from(weights);
  for (let index = 1; index < sums.length; index++) sums[index] += sums[index - 1];
  return sums;
}

function roughSize({ entries, goals, plan, learned }: CorpusUpdate): number {
  let bytes = 16 * (plan.entries.length + plan.goals.length + plan.actions.length) + (learned ? 32_000 : 2000);
  for (const entry of entries) bytes += sizeOf(entry);
  for (const calls of new Set(goals.map((goal) => goal.calls))) bytes += calls.byteLength;
  return bytes;
}
