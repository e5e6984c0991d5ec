/** Runs the calls of one batch, counts them, and keeps whatever they show to be new. Strategies only choose calls. */

import { ActionColumn, type BatchResult, type CorpusEntry, emptyResult, isEdge } from "./batch.ts";
import { CurrentSequence } from "./current-sequence.ts";
import { stopsLoop } from "./loop-exits.ts";
import type { PrefixCache } from "./prefix-cache.ts";
import type { Random } from "./random.ts";
import type { Replica } from "./replica.ts";
import { NO_CALLS, type Packed, pack, type Step } from "./sequence.ts";
import { mayHoldSignature, runSigned } from "./signing.ts";
import type { ComparisonSites } from "./sites.ts";
import { type Comparisons, type StepResult, type Target, Verdict } from "./target.ts";
import { WORK } from "./tuning.ts";
import type { Scalars } from "./values/scalars.ts";
import { addWay, wayOf } from "./ways.ts";

/** Thrown in place of a call once the batch must end. */
export const BATCH_OVER = Symbol("batch over");
/** Thrown in place of a call once the iteration has had its share. */
export const ITERATION_OVER = Symbol("iteration over");

const MAX_LEARNED_BYTES = 1024;

export class Session extends CurrentSequence {
  report: BatchResult;
  /** Every step that was run. The budget pays for all but the dropped ones. */
  calls = 0;
  iteration = 0;
  strategy = 0;
  /** The clock, as read every millisecond or so. It decides only when to pause or stop. */
  now = 0;
  /** Features that a strategy made the target forget, and which are no news when they come back. */
  expected: ReadonlySet<number> | undefined;
  /** The iteration's last sequence that took a new edge in a loop, which then stopped early. */
  stoppedLoop: Packed | undefined;
  /** For each action, 1 if the code is known to check a signature in its arguments. */
  readonly signs: Uint8Array;
  private readonly sites: ComparisonSites;
  private readonly scalars: Scalars;
  private readonly random: Random;
  private readonly maySign: readonly boolean[];
  private successes: Float64Array;
  private lastCost = 0;
  private ways = new Map<string, readonly number[]>();
  private known: string[] = [];
  private muted = 0;
  private limit = 0;
  private iterationLimit = 0;
  private stopped: () => boolean = () => false;
  private checkpoint = 0;
  private stride = 1;

  constructor(target: Target, sites: ComparisonSites, scalars: Scalars, random: Random) {
    super(target);
    this.sites = sites;
    this.scalars = scalars;
    this.random = random;
    this.successes = new Float64Array(target.actions.length);
    this.signs = new Uint8Array(target.actions.length);
    this.maySign = target.actions.map(({ params }) => target.sign !== undefined && mayHoldSignature(params));
    this.report = emptyResult(target.actions.length);
  }

  begin(corpus: Replica, limit: number, stopped: () => boolean): void {
    this.report = emptyResult(this.target.actions.length);
    this.report.best = [...corpus.best];
    this.known = [...corpus.knownFailures];
    this.successes = corpus.weights?.successes ?? this.successes;
    this.ways = new Map(corpus.knownWays);
    this.signs.fill(0).set(corpus.weights?.signingActions ?? []);
    this.muted = this.known.length;
    this.limit = limit;
    this.iterationLimit = Number.POSITIVE_INFINITY;
    this.stopped = stopped;
    this.calls = this.checkpoint = 0;
    this.expected = undefined;
    this.now = performance.now();
    this.resetTarget();
    this.target.beginBatch([...this.known]);
  }

  limitIteration(calls: number): void {
    this.iterationLimit = this.calls + calls;
    this.checkpoint = Math.min(this.checkpoint, this.iterationLimit);
  }

  /** Counts work that makes no call. */
  charge(work: number): void {
    this.report.otherWork += work;
  }

  /** The path gets the step as it really ran: signed, and waiting no longer than there is room for. */
  run(wanted: Step, logComparisons: boolean): StepResult {
    if (this.calls >= this.checkpoint) this.pause();
    const step = this.makeRoomFor(wanted);
    if (this.signs[step.action] === 1) return this.runSigned(step, logComparisons);
    if (this.maySign[step.action]) return this.runWatchingForSignatures(step, logComparisons);
    return this.takeIn(step, this.target.run(step, logComparisons), logComparisons);
  }

  /** Only a call that shows something new is looked at. If it checks a signature, it starts again as a signed one. */
  private runWatchingForSignatures(step: Step, logComparisons: boolean): StepResult {
    const { target } = this;
    const before = target.mark();
    const result = target.run(step, logComparisons);
    const isNews = result.featureCount > 0 || result.failures.length > 0;
    if (!isNews || !target.sign?.()) return this.takeIn(step, result, logComparisons);
    this.signs[step.action] = 1;
    this.report.signingActions.push(step.action);
    target.forget(result.features.slice(0, result.featureCount));
    target.rewind(before);
    if (++this.calls >= this.checkpoint) this.pause();
    return this.runSigned(step, logComparisons);
  }

  /** The runs that only show a digest count as calls too, since they are made. */
  private runSigned(unsigned: Step, logComparisons: boolean): StepResult {
    const { step, result } = runSigned(this.target, unsigned, (signed) => {
      if (signed !== unsigned && ++this.calls >= this.checkpoint) this.pause();
      this.charge(WORK.harvest);
      return this.target.run(signed, logComparisons);
    });
    return this.takeIn(step, result, logComparisons);
  }

  private takeIn(step: Step, result: StepResult, logComparisons: boolean): StepResult {
    const { verdict, cost } = result;
    const failedBefore = this.failed;
    const row = step.action * ActionColumn.Count;
    const { actions } = this.report;
    this.calls++;
    if (result.dropped) this.report.dropped++;
    actions[row + ActionColumn.Calls]++;
    actions[row + (verdict === Verdict.OutOfGas ? ActionColumn.BurntGas : ActionColumn.Cost)] += cost;
    this.path[this.length++] = step;
    this.lastCost = cost;
    if (verdict === Verdict.Success && (this.rarest < 0 || this.successes[step.action] < this.successes[this.rarest])) {
      this.rarest = step.action;
    }
    if (logComparisons) this.observe(result.comparisons);
    if (result.failures.length > 0) this.keepFailures(result, false);
    if (result.failedKeys !== undefined && result.failedKeys.length > 0) this.keepWays(result.failedKeys, step);
    if (result.scores !== undefined) this.keepScores(result.scores);
    if (result.featureCount > 0) this.keepFeatures(result, logComparisons);
    if (verdict === Verdict.Success) actions[row + ActionColumn.Successes]++;
    else if (!this.waits.passesTime(step)) {
      this.length--;
      this.failed = failedBefore;
    }
    return result;
  }

  /** Runs what `prefix` has not run already, and always the last step, whose comparisons alone may be logged. */
  play(prefix: PrefixCache, steps: readonly Step[], logComparisons: boolean, beforeLast?: () => void): StepResult {
    const last = steps.length - 1;
    for (let index = prefix.seek(steps, last); index < last; index++) {
      prefix.enter(steps[index]);
      this.run(steps[index], false);
    }
    beforeLast?.();
    prefix.enter(steps[last]);
    return this.run(steps[last], logComparisons);
  }

  check(moment: "start" | "end"): void {
    const result = this.target.check(moment);
    if (result.failures.length > 0) this.keepFailures(result, moment === "end");
    if (moment === "start" && result.scores !== undefined) this.keepScores(result.scores);
    for (let index = 0; index < result.featureCount; index++) this.report.features.push(result.features[index]);
  }

  /** Makes the sequence that has just run, ending in `last`, the entry's replacement. */
  keepAsShorterWay(entry: CorpusEntry, last: Step): void {
    const { length } = this;
    // A call that reverted and passed no time has been left out of the path.
    if (!entry.succeeded && !this.waits.passesTime(last)) this.length++;
    this.keep(new Uint32Array(0), entry.succeeded, entry.id);
    this.length = length;
  }

  /** Makes an entry of the sequence so far. */
  private keep(features: Uint32Array, succeeded: boolean, parent: number): void {
    const extendable = succeeded && this.room > 0;
    this.report.entries.push({
      id: -1,
      calls: this.packed(),
      length: this.sequenceLength,
      span: this.target.sequenceLength - this.room,
      last: pack(NO_CALLS, [this.path[this.length - 1]]),
      features,
      state: extendable ? this.target.save() : undefined,
      hints: extendable ? this.scalars.hints() : undefined,
      succeeded,
      cost: this.lastCost,
      failed: this.failed,
      rarest: this.rarest,
      strategy: this.strategy,
      parent,
    });
  }

  /** Puts values from the last call into play, and with `lasting` into the dictionary too. */
  harvest(lasting: boolean): void {
    const values = this.target.harvest();
    const { words, addresses, bytes } = values;
    this.scalars.rememberMade(values);
    if (!lasting) return;
    const { learned, written } = this.report;
    if (values.written) written.push([this.path[this.length - 1].action, values.written]);
    const some = <T>(values: T[], count: number): T[] => this.random.shuffle([...values]).slice(0, count);
    learned.words.push(...some(words, 8));
    learned.addresses.push(...some(addresses, 4));
    learned.bytes.push(...some(bytes, 2).filter(({ length }) => length <= MAX_LEARNED_BYTES));
  }

  private pause(): void {
    if (this.calls - this.report.dropped >= this.limit || this.stopped()) throw BATCH_OVER;
    if (this.calls >= this.iterationLimit) throw ITERATION_OVER;
    if (this.muted < this.known.length) {
      this.muted = this.known.length;
      this.target.beginBatch([...this.known]);
    }
    const now = performance.now();
    this.stride = now - this.now < 1 ? Math.min(2 * this.stride, 1024) : Math.ceil(this.stride / 4);
    this.now = now;
    this.checkpoint = Math.min(this.limit + this.report.dropped, this.iterationLimit, this.calls + this.stride);
  }

  private observe(log: Comparisons): void {
    this.report.loggedCalls++;
    this.report.loggedComparisons += log.count;
    this.sites.observe(log, this.sequenceLength, this);
  }

  /** Only the first time that something fails in a sequence says how it came about. */
  private keepWays(keys: readonly string[], step: Step): void {
    for (const key of keys) {
      if (this.failed.includes(key) || this.target.sequenceLength === 1) continue;
      this.failed = [...this.failed, key];
      const way = wayOf(step.action, this.waits.passesTime(step));
      // A key with fuzzed text in it may be muted without being known.
      const isNew = (this.ways.has(key) || this.known.includes(key)) && addWay(this.ways, key, way);
      if (isNew) this.report.variants.push({ key, way, calls: this.packed() });
    }
  }

  private keepFailures({ failures }: StepResult, atEnd: boolean): void {
    for (const { key, plainKey, name, message, isLead } of failures) {
      if (this.known.includes(key)) continue;
      this.known.push(key);
      const { iteration } = this;
      const call = this.calls - this.report.dropped;
      this.report.findings.push({
        failure: { key, plainKey, name, message, isLead },
        calls: this.packed(),
        atEnd,
        iteration,
        call,
      });
      // The target is told before the next call, as the strategy may still be reading this result.
      this.checkpoint = 0;
    }
  }

  private keepScores(scores: readonly (bigint | undefined)[]): void {
    for (let index = 0; index < scores.length; index++) {
      const score = scores[index];
      const best = this.report.best[index];
      if (score === undefined || (best !== undefined && score <= best.score)) continue;
      this.report.best[index] = { score, calls: this.packed() };
    }
  }

  private keepFeatures(result: StepResult, isLogged: boolean): void {
    const features = result.features.subarray(0, result.featureCount).filter((one) => !this.expected?.has(one));
    if (features.length === 0) return;
    for (const feature of features) this.report.features.push(feature);
    const succeeded = result.verdict === Verdict.Success;
    const hasLoop = isLogged && stopsLoop(result.comparisons, features);
    if (succeeded && (features.some(isEdge) || this.random.index(4) === 0)) this.harvest(true);
    this.keep(features, succeeded, this.origin?.id ?? -1);
    if (hasLoop) this.stoppedLoop = this.packed();
  }
}
