/** Runs the calls of one batch, counts them, and keeps whatever they show to be new. Strategies only choose calls. */

import { ActionColumn, type BatchResult, type CorpusEntry, isEdge, STRATEGY_COUNT } from "./batch.ts";
import { stopsLoop } from "./loop-exits.ts";
import type { PrefixCache } from "./prefix-cache.ts";
import type { Random } from "./random.ts";
import type { Replica } from "./replica.ts";
import { NO_CALLS, type Packed, pack, Step } from "./sequence.ts";
import { mayHoldSignature, runSigned } from "./signing.ts";
import type { ComparisonSites } from "./sites.ts";
import { type Comparisons, type StepResult, type Target, Verdict } from "./target.ts";
import { WORK } from "./tuning.ts";
import { noValues } from "./values/dictionary.ts";
import type { Scalars } from "./values/scalars.ts";
import { Waits } from "./waits.ts";
import { addWay, wayOf } from "./ways.ts";
import { LIMBS } from "./words.ts";

/** Thrown in place of a call once the batch must end. */
export const BATCH_OVER = Symbol("batch over");
/** Thrown in place of a call once the iteration has had its share. */
export const ITERATION_OVER = Symbol("iteration over");

const MAX_LEARNED_BYTES = 1024;
const NO_KEYS: readonly string[] = [];

export class Session {
  report: BatchResult;
  /** Every step that was run. The budget pays for all but the dropped ones. */
  calls = 0;
  iteration = 0;
  strategy = 0;
  /** The clock, as read every millisecond or so. It decides only when to pause or stop. */
  now = 0;
  /** Features that a strategy made the target forget, and which are no news when they come back. */
  expected: ReadonlySet<number> | undefined;
  /** The first `length` steps are those since `origin` that changed the state. A reverted last step follows them. */
  readonly path: Step[] = [];
  length = 0;
  /** The iteration's last sequence that took a new edge in a loop, which then stopped early. */
  stoppedLoop: Packed | undefined;
  origin: CorpusEntry | undefined;
  /** For each action, 1 if the code is known to check a signature in its arguments. */
  readonly signs: Uint8Array;
  private readonly target: Target;
  private readonly sites: ComparisonSites;
  private readonly scalars: Scalars;
  private readonly random: Random;
  private readonly scratch: Step[] = [];
  private readonly waits: Waits;
  private readonly maySign: readonly boolean[];
  /** The idle calls that the sequence's long waits stand for, and the keys of what has failed in it. */
  private idleCalls = 0;
  private failed = NO_KEYS;
  private rarest = -1;
  private successes: Float64Array;
  private lastCost = 0;
  private ways = new Map<string, readonly number[]>();
  /** The objects are reused, so that a mark allocates nothing. */
  private readonly marks: {
    state: number;
    length: number;
    idleCalls: number;
    failed: readonly string[];
    rarest: number;
  }[] = [];
  private markCount = 0;
  private known: string[] = [];
  private muted = 0;
  private limit = 0;
  private iterationLimit = 0;
  private stopped: () => boolean = () => false;
  private checkpoint = 0;
  private stride = 1;

  constructor(target: Target, sites: ComparisonSites, scalars: Scalars, random: Random) {
    this.target = target;
    this.sites = sites;
    this.scalars = scalars;
    this.random = random;
    this.successes = new Float64Array(target.actions.length);
    this.waits = new Waits(target.actions);
    this.signs = new Uint8Array(target.actions.length);
    this.maySign = target.actions.map(({ params }) => target.sign !== undefined && mayHoldSignature(params));
    this.report = emptyReport(target);
  }

  begin(corpus: Replica, limit: number, stopped: () => boolean): void {
    this.report = emptyReport(this.target);
    this.report.best = [...corpus.best];
    this.known = [...corpus.knownFailures];
    this.successes = corpus.weights?.successes ?? this.successes;
    this.ways = new Map(corpus.knownWays);
    this.signs.fill(0).set(corpus.weights?.signingActions ?? []);
    this.muted = this.known.length;
    this.limit = limit;
    this.iterationLimit = Number.POSITIVE_INFINITY;
    this.stopped = stopped;
    this.calls = this.checkpoint = this.markCount = 0;
    this.expected = undefined;
    this.now = performance.now();
    this.target.reset();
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

  /** How many more calls the sequence may have. */
  get room(): number {
    return Math.max(0, this.target.sequenceLength - this.length - this.idleCalls - (this.origin?.span ?? 0));
  }

  /** The calls of the sequence so far, from set-up. */
  private get sequenceLength(): number {
    return this.length + (this.origin?.length ?? 0);
  }

  /** Goes to the state after an entry, or after set-up. */
  start(entry: CorpusEntry | undefined): void {
    if (this.markCount > 0 && entry === this.origin) this.rewind(0);
    else {
      this.target.reset(entry?.state);
      this.origin = entry;
      this.length = this.idleCalls = this.markCount = 0;
      this.failed = entry?.failed ?? NO_KEYS;
      this.rarest = entry?.rarest ?? -1;
      this.mark();
    }
  }

  mark(): number {
    this.marks[this.markCount] ??= { state: 0, length: 0, idleCalls: 0, failed: NO_KEYS, rarest: -1 };
    const mark = this.marks[this.markCount];
    mark.state = this.target.mark();
    mark.length = this.length;
    mark.idleCalls = this.idleCalls;
    mark.failed = this.failed;
    mark.rarest = this.rarest;
    return this.markCount++;
  }

  rewind(mark: number): void {
    const { state, length, idleCalls, failed, rarest } = this.marks[mark];
    this.target.rewind(state);
    this.length = length;
    this.idleCalls = idleCalls;
    this.failed = failed;
    this.rarest = rarest;
    this.markCount = mark + 1;
  }

  /** A step to write the next call into. It stays as it is while it is on the path. */
  nextScratch(): Step {
    while (this.scratch.length <= this.length) this.scratch.push(new Step(0, new Uint32Array(8 * LIMBS), 0));
    return this.scratch[this.length];
  }

  /** The path gets the step as it really ran: signed, and waiting no longer than there is room for. */
  run(wanted: Step, logComparisons: boolean): StepResult {
    if (this.calls >= this.checkpoint) this.pause();
    const step = this.waits.idleCallsIn(wanted) + this.idleCalls > 0 ? this.makeRoomFor(wanted) : wanted;
    if (this.signs[step.action] === 1) return this.runSigned(step, logComparisons);
    return this.takeIn(step, this.target.run(step, logComparisons), logComparisons);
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

  private makeRoomFor(wanted: Step): Step {
    const step = this.waits.idleCallsIn(wanted) < this.room ? wanted : this.waits.within(wanted, this.room);
    this.idleCalls += this.waits.idleCallsIn(step);
    return step;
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

  /** The sequence so far, from set-up. */
  packed(): Packed {
    return pack(this.origin?.calls ?? NO_CALLS, this.path, this.length);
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
    for (const { key, plainKey, name, message } of failures) {
      if (this.known.includes(key)) continue;
      this.known.push(key);
      const { iteration } = this;
      const call = this.calls - this.report.dropped;
      this.report.findings.push({
        failure: { key, plainKey, name, message },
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
    const { action } = this.path[this.length - 1];
    if (this.maySign[action] && this.signs[action] === 0 && features.some(isEdge) && this.target.sign?.()) {
      this.signs[action] = 1;
      this.report.signingActions.push(action);
    }
  }
}

function emptyReport(target: Target): BatchResult {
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
    actions: new Float64Array(target.actions.length * ActionColumn.Count),
    strategies: Array.from({ length: STRATEGY_COUNT }, () => ({ iterations: 0, calls: 0 })),
    loggedCalls: 0,
    loggedComparisons: 0,
    pickedEntries: [],
    shortened: [],
    triedGoals: [],
    climbedGoals: [],
    movedGoals: new Set(),
    fixedGoals: new Set(),
  };
}
