/** The main thread's corpus. It takes in the results of batches in order, and tells the workers what changed. */

import {
  type BatchResult,
  type BatchWeights,
  type Best,
  type CorpusUpdate,
  edgeOf,
  isEdge,
  type RawFinding,
  type RawVariant,
  Strategy,
} from "../batch.ts";
import { type Packed, withoutPrefixes } from "../sequence.ts";
import { isRefusal, type Target, type Values } from "../target.ts";
import { POOL, REWARDS, WALK } from "../tuning.ts";
import { addWay } from "../ways.ts";
import { Goals } from "./goals.ts";
import { EntryPool, sizeOf } from "./pool.ts";
import { StrategyScheduler } from "./scheduler.ts";

const MAX_LEARNED = { words: 512, addresses: 64, bytes: 64 };
const MAX_WRITTEN_VARIABLES = 4096;
/** A complete update follows once those since the last one are this heavy or this many, so that they can be dropped. */
const BETWEEN_COMPLETE_UPDATES = { bytes: 16 * 2 ** 20, fewest: 24 };
/** Only a target that keeps making new code gets this far. */
const MAX_COVERING_BYTES = 48 * 2 ** 20;

export class Corpus {
  readonly scheduler: StrategyScheduler;
  readonly pool = new EntryPool();
  readonly best: (Best | undefined)[] = [];
  readonly knownFailures: string[];
  private readonly knownWays = new Map<string, readonly number[]>();
  private readonly target: Target;
  private readonly goals = new Goals();
  /** The features seen since coverage was last reset, and the count of calls at which each was first ever seen. */
  private readonly features = new Set<number>();
  private readonly firstSeen = new Map<number, number>();
  private nextResetWork: number = POOL.minResetWork;
  private lastResetCalls = 0;
  /** The list is undefined once the workers know features that have been forgotten here. */
  private freshFeatures: number[] | undefined = [];
  private readonly edges = new Set<number>();
  /** The sequence that first took each edge. Unlike the pool's entries, these are never dropped. */
  private readonly covering: Packed[] = [];
  private coveringBytes = 0;
  private readonly learned = { words: new Set<bigint>(), addresses: new Set<bigint>(), bytes: new Set<string>() };
  private learnedMore = false;
  private readonly writers = new Map<number, readonly number[]>();
  private learnedWriters = false;
  private readonly signingActions: Uint8Array;
  private version = 0;
  private lastComplete = 0;
  private bytesSinceComplete = Number.POSITIVE_INFINITY;

  constructor(target: Target, knownFailures: readonly string[]) {
    this.target = target;
    this.scheduler = new StrategyScheduler(target);
    this.knownFailures = [...knownFailures];
    this.signingActions = new Uint8Array(target.actions.length);
  }

  get edgeCount(): number {
    return this.edges.size;
  }

  /** Returns the findings that are new. */
  merge(result: BatchResult): RawFinding[] {
    if (result.didResetCoverage) {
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
      if (covers && this.coveringBytes < MAX_COVERING_BYTES) {
        this.covering.push(entry.calls);
        this.coveringBytes += entry.calls.byteLength;
      }
      const isBlockedCall = (covers || features.some(isRefusal)) && this.scheduler.isBlocked(entry.last[0]);
      if (entry.succeeded || isBlockedCall) this.pool.add({ ...entry, features }, this.promiseOf(features));
      if (covers || (isBlockedCall && unheardOf.some(isRefusal))) this.scheduler.rewardEdge(entry.strategy);
      else if (unheardOf.length > 0) this.scheduler.reward(entry.strategy, REWARDS.write);
    }
    for (const feature of result.features) {
      if (this.features.has(feature)) continue;
      this.features.add(feature);
      this.freshFeatures?.push(feature);
      if (!this.firstSeen.has(feature)) this.firstSeen.set(feature, this.scheduler.calls);
      if (isEdge(feature)) this.edges.add(edgeOf(feature));
    }
    this.scheduler.reward(Strategy.Climb, this.goals.merge(result));
    this.learn(result.learned);
    for (const [action, variables] of result.written) this.learnWriter(action, variables);
    for (const action of result.signingActions) this.signingActions[action] = 1;
    for (const [index, best] of result.best.entries()) {
      const known = this.best[index];
      if (best === undefined || (known !== undefined && best.score <= known.score)) continue;
      this.best[index] = best;
      this.scheduler.reward(Strategy.Maximize, 1);
    }
    const findings = result.findings.filter(({ failure }) => !this.knownFailures.includes(failure.key));
    for (const { failure } of findings) this.knownFailures.push(failure.key);
    return findings;
  }

  /** Returns the ways to known failures that are new. */
  mergeVariants({ variants }: BatchResult): RawVariant[] {
    return variants.filter(({ key, way }) => addWay(this.knownWays, key, way));
  }

  nextUpdate(): CorpusUpdate {
    const { bytes, fewest } = BETWEEN_COMPLETE_UPDATES;
    const complete = this.bytesSinceComplete > bytes || this.version >= 2 * this.lastComplete + fewest;
    if (complete) this.lastComplete = this.version;
    this.pool.dropUnblocked((action) => this.scheduler.isBlocked(action));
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
      writers: complete || this.learnedWriters ? new Map(this.writers) : undefined,
      best: [...this.best],
      knownFailures: [...this.knownFailures],
      knownWays: new Map(this.knownWays),
      weights: this.weights(),
    };
    this.freshFeatures = [];
    this.learnedMore = this.learnedWriters = false;
    this.bytesSinceComplete = complete ? 0 : this.bytesSinceComplete + roughSize(update);
    return update;
  }

  /** These sequences are enough to take every edge again, and to rebuild the pool and the best scores. */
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
    const rarity = (feature: number): number =>
      Math.sqrt(POOL.baseRarityCalls + (this.firstSeen.get(feature) ?? this.scheduler.calls));
    return features.reduce(
      (most, feature) => Math.max(most, (isEdge(feature) || isRefusal(feature) ? POOL.edgeWorth : 1) * rarity(feature)),
      1,
    );
  }

  private weights(): BatchWeights {
    const { sequenceLength, actions } = this.target;
    const longEntries = this.pool.longerThan(Math.max(2, sequenceLength / 2));
    const goals = this.goals.ranking();
    const blockedWeights = cumulative(this.pool.blockedWeights(this.scheduler.usualGas));
    return {
      strategies: cumulative(
        this.scheduler.strategyWeights({
          hasLongEntries: longEntries.length > 0,
          hasBlockedCalls: (blockedWeights.at(-1) ?? 0) > 0,
          hasTangles: this.goals.hasTangles,
        }),
      ),
      blockedWeights,
      successes: this.scheduler.successes(),
      sweeps:
        actions.length >= WALK.minActionsToSweep &&
        this.scheduler.calls > WALK.callsPerActionBeforeSweeps * actions.length,
      finishesLoops: this.scheduler.affordsLoops,
      signingActions: this.signingActions.slice(),
      actions: this.scheduler.actionWeights(),
      entries: Int32Array.from(this.pool.entries().map(({ id }) => id)),
      entryWeights: cumulative(this.pool.weights(this.scheduler.rarities())),
      longEntries: Int32Array.from(longEntries),
      goals: Uint32Array.from(goals.map(({ site }) => site)),
      solveWeights: cumulative(goals.map(({ solve }) => solve)),
      climbWeights: cumulative(goals.map(({ climb }) => climb)),
      goalTries: Uint32Array.from(goals.map(({ tries }) => tries)),
      goalsMoved: Uint8Array.from(goals.map(({ moved }) => Number(moved))),
      goalsTangled: Uint8Array.from(goals.map(({ tangled }) => Number(tangled))),
      longestIteration:
        2 * sequenceLength +
        Math.min(
          WALK.maxIterationCalls,
          WALK.minIterationCalls + Math.floor(this.scheduler.calls * WALK.iterationPart),
        ),
      loggingRate: this.scheduler.loggingRate(),
      resetsCoverage: this.takeDueReset(),
    };
  }

  /**
   * The first state to show a feature is an arbitrary one. So all features are forgotten now and then, and the states
   * that show them next join the pool. One batch forgets first. The other batches then forget only what that one did
   * not find again, or each would spend its time on the same common features.
   */
  private takeDueReset(): boolean {
    const { work, calls } = this.scheduler;
    if (work < this.nextResetWork || calls < this.lastResetCalls + POOL.minResetCalls) return false;
    this.lastResetCalls = calls;
    this.nextResetWork = work + Math.max(POOL.minResetWork, work * POOL.resetPart);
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
    addAll(this.learned.words, words, MAX_LEARNED.words);
    addAll(this.learned.addresses, addresses, MAX_LEARNED.addresses);
    const texts = bytes.map((data) => Buffer.from(data).toString("latin1"));
    addAll(this.learned.bytes, texts, MAX_LEARNED.bytes);
  }

  private learnWriter(action: number, variables: readonly number[]): void {
    for (const variable of variables) {
      const known = this.writers.get(variable) ?? [];
      if (known.includes(action) || (known.length === 0 && this.writers.size >= MAX_WRITTEN_VARIABLES)) continue;
      this.writers.set(variable, [...known, action]);
      this.learnedWriters = true;
    }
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

function roughSize({ entries, goals, weights, learned }: CorpusUpdate): number {
  let bytes = 16 * (weights.entries.length + weights.goals.length + weights.actions.length) + (learned ? 32_000 : 2000);
  for (const entry of entries) bytes += sizeOf(entry);
  for (const calls of new Set(goals.map((goal) => goal.calls))) bytes += calls.byteLength;
  return bytes;
}
