/** Runs the calls of one batch, counts them, and keeps whatever they show to be new. Strategies only choose calls. */

import { ActionColumn, type BatchResult, type Entry, isEdge, STRATEGY_COUNT } from "./batch.ts";
import type { Line } from "./line.ts";
import type { Random } from "./random.ts";
import type { Replica } from "./replica.ts";
import { NO_CALLS, type Packed, pack, Step } from "./sequence.ts";
import type { Sites } from "./sites.ts";
import { stopsLoop } from "./stops.ts";
import { type Comparisons, type StepResult, type Target, Verdict } from "./target.ts";
import { noValues } from "./values/dictionary.ts";
import type { Scalars } from "./values/scalars.ts";
import { isDelay } from "./values/shape.ts";
import { isZeroWord, LIMBS } from "./words.ts";

/** Thrown in place of a call once the batch must end. */
export const BATCH_OVER = Symbol("batch over");
/** The same, once the iteration has had its share. */
export const ITERATION_OVER = Symbol("iteration over");

const LONGEST_LEARNED_BYTES = 1024;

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
  /** The steps since `origin` that left a trace are the first `length`. The last step run follows or is among them. */
  readonly path: Step[] = [];
  length = 0;
  /** The iteration's last sequence that took a new edge in a loop, which then stopped early. */
  stoppedLoop: Packed | undefined;
  origin: Entry | undefined;
  private readonly target: Target;
  private readonly sites: Sites;
  private readonly scalars: Scalars;
  private readonly random: Random;
  private readonly scratch: Step[] = [];
  private readonly delayOffsets: (readonly number[] | undefined)[];
  private readonly marks: number[] = [];
  private readonly markLengths: number[] = [];
  private markCount = 0;
  private known: string[] = [];
  private muted = 0;
  private limit = 0;
  private iterationLimit = 0;
  private stopped: () => boolean = () => false;
  private checkpoint = 0;
  private stride = 1;

  constructor(target: Target, sites: Sites, scalars: Scalars, random: Random) {
    this.target = target;
    this.sites = sites;
    this.scalars = scalars;
    this.random = random;
    this.delayOffsets = target.actions.map(() => undefined);
    this.report = emptyReport(target);
  }

  begin(corpus: Replica, limit: number, stopped: () => boolean): void {
    this.report = emptyReport(this.target);
    this.report.best = [...corpus.best];
    this.known = [...corpus.knownFailures];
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

  /** How many more calls the sequence may have. */
  get room(): number {
    return this.target.sequenceLength - this.length - (this.origin?.length ?? 0);
  }

  /** Goes to the state after an entry, or after set-up. */
  start(entry: Entry | undefined): void {
    if (this.markCount > 0 && entry === this.origin) this.rewind(0);
    else {
      this.target.reset(entry?.state);
      this.origin = entry;
      this.length = this.markCount = 0;
      this.mark();
    }
  }

  mark(): number {
    this.marks[this.markCount] = this.target.mark();
    this.markLengths[this.markCount] = this.length;
    return this.markCount++;
  }

  rewind(mark: number): void {
    this.target.rewind(this.marks[mark]);
    this.length = this.markLengths[mark];
    this.markCount = mark + 1;
  }

  /** A step to write the next call into. It stays as it is while it is on the path. */
  nextScratch(): Step {
    while (this.scratch.length <= this.length) this.scratch.push(new Step(0, new Uint32Array(8 * LIMBS), 0));
    return this.scratch[this.length];
  }

  run(step: Step, probe: boolean): StepResult {
    if (this.calls >= this.checkpoint) this.pause();
    const result = this.target.run(step, probe);
    const { verdict, cost } = result;
    const row = step.action * ActionColumn.Count;
    const { actions } = this.report;
    this.calls++;
    if (result.dropped) this.report.dropped++;
    actions[row + ActionColumn.Calls]++;
    actions[row + (verdict === Verdict.OutOfGas ? ActionColumn.BurntGas : ActionColumn.Cost)] += cost;
    this.path[this.length++] = step;
    if (probe) this.observe(result.comparisons);
    if (result.failures.length > 0) this.keepFailures(result, false);
    if (result.scores !== undefined) this.keepScores(result.scores);
    if (result.featureCount > 0) this.keepFeatures(result, probe);
    if (verdict === Verdict.Success) actions[row + ActionColumn.Successes]++;
    else if (!this.passesTime(step)) this.length--;
    return result;
  }

  /** Runs what `line` has not run already, and always the last step, which alone may be probed. */
  play(line: Line, steps: readonly Step[], probe: boolean, beforeLast?: () => void): StepResult {
    const last = steps.length - 1;
    for (let index = line.seek(steps, last); index < last; index++) {
      line.enter(steps[index]);
      this.run(steps[index], false);
    }
    beforeLast?.();
    line.enter(steps[last]);
    return this.run(steps[last], probe);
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

  /** Makes an entry of the sequence so far. */
  keep(features: Uint32Array, succeeded: boolean, parent: number): void {
    const extendable = succeeded && this.room > 0;
    this.report.entries.push({
      id: -1,
      calls: this.packed(),
      length: this.target.sequenceLength - this.room,
      last: pack(NO_CALLS, [this.path[this.length - 1]]),
      features,
      state: extendable ? this.target.save() : undefined,
      hints: extendable ? this.scalars.hints() : undefined,
      succeeded,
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
    const { learned } = this.report;
    const some = <T>(values: T[], count: number): T[] => this.random.shuffle([...values]).slice(0, count);
    learned.words.push(...some(words, 8));
    learned.addresses.push(...some(addresses, 4));
    learned.bytes.push(...some(bytes, 2).filter(({ length }) => length <= LONGEST_LEARNED_BYTES));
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
    this.report.probes++;
    this.report.logged += log.count;
    this.sites.observe(log, this.target.sequenceLength - this.room, this);
  }

  private passesTime({ action, words }: Step): boolean {
    this.delayOffsets[action] ??= delayOffsets(this.target, action);
    for (const at of this.delayOffsets[action]) if (at < 0 || !isZeroWord(words, at)) return true;
    return false;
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

  private keepFeatures(result: StepResult, probed: boolean): void {
    const features = result.features.subarray(0, result.featureCount).filter((one) => !this.expected?.has(one));
    if (features.length === 0) return;
    for (const feature of features) this.report.features.push(feature);
    const succeeded = result.verdict === Verdict.Success;
    const hasLoop = probed && stopsLoop(result.comparisons, features);
    if (succeeded && (features.some(isEdge) || this.random.index(4) === 0)) this.harvest(true);
    this.keep(features, succeeded, this.origin?.id ?? -1);
    if (hasLoop) this.stoppedLoop = this.packed();
  }
}

/** Where an action's delays lie in its words; -1 for one that follows a parameter of no fixed size. */
function delayOffsets(target: Target, action: number): number[] {
  const { params } = target.actions[action];
  const firstCompound = params.findIndex(({ kind }) => ["bytes", "string", "array", "tuple", "union"].includes(kind));
  return params.flatMap((param, index) => {
    if (!isDelay(param)) return [];
    return firstCompound >= 0 && firstCompound < index ? -1 : index * LIMBS;
  });
}

function emptyReport(target: Target): BatchResult {
  return {
    calls: 0,
    dropped: 0,
    iterations: 0,
    cut: false,
    scouted: false,
    counters: {},
    findings: [],
    features: [],
    sites: [],
    entries: [],
    goals: [],
    learned: noValues(),
    best: [],
    actions: new Float64Array(target.actions.length * ActionColumn.Count),
    strategies: Array.from({ length: STRATEGY_COUNT }, () => ({ iterations: 0, calls: 0 })),
    probes: 0,
    logged: 0,
    pickedEntries: [],
    shortened: [],
    triedGoals: [],
    climbedGoals: [],
    movedGoals: new Set(),
    fixedGoals: new Set(),
  };
}
