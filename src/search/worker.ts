import { setImmediate as yieldToEvents } from "node:timers/promises";
import { type Batch, type BatchResult, type CorpusEntry, type CorpusUpdate, isEdge, Strategy } from "./batch.ts";
import { Explorer } from "./explorer.ts";
import { Random } from "./random.ts";
import { drawIndex } from "./replica.ts";
import { Step } from "./sequence.ts";
import { BATCH_OVER, ITERATION_OVER } from "./session.ts";
import { approachGoal, maximize } from "./strategies/climb.ts";
import { meetDeadline } from "./strategies/deadline.ts";
import { handBack, handBackAfter } from "./strategies/hand-back.ts";
import { finishLoop } from "./strategies/loops.ts";
import { flip, solveGoal } from "./strategies/solve.ts";
import { shorten } from "./strategies/trim.ts";
import { unblock } from "./strategies/unblock.ts";
import { callOnce, extend, splice, sweep, walk } from "./strategies/walk.ts";
import type { Call, Target } from "./target.ts";
import { Dictionary } from "./values/dictionary.ts";

/** These are in the order of `Strategy`. A strategy that has nothing to work on makes no call. */
const STRATEGIES: readonly ((explorer: Explorer) => void)[] = [
  walk,
  extend,
  splice,
  flip,
  solveGoal,
  approachGoal,
  maximize,
  shorten,
  handBack,
  unblock,
  meetDeadline,
];

export const MILLISECONDS_BETWEEN_YIELDS = 10;

function hasNewEdge({ state, features }: CorpusEntry): boolean {
  return state !== undefined && features.some(isEdge);
}

/** Runs batches on one target, one at a time. A result depends on the batch alone. */
export class BatchWorker {
  private readonly target: Target;
  private readonly explorer: Explorer;
  /** The actions that have a least number of calls. */
  private readonly guaranteed: readonly number[];
  private disturbed = true;

  constructor(target: Target) {
    this.target = target;
    this.explorer = new Explorer(target);
    this.guaranteed = target.actions.flatMap(({ minimumCalls }, action) => (minimumCalls ? action : []));
  }

  /** The last update applied; -1 at first. */
  get version(): number {
    return this.explorer.corpus.version;
  }

  apply(update: CorpusUpdate): void {
    this.explorer.corpus.apply(update);
    if (update.learned) this.explorer.generator.scalars.learned = new Dictionary(update.learned);
    if (update.allFeatures) this.disturbed = true;
    else this.target.learn(update.features);
  }

  /** Says that something else has run calls on the target since the last batch. */
  disturb(): void {
    this.disturbed = true;
  }

  /** Lets the event loop run every few milliseconds. Once `stopped` says so, it returns what it has done. */
  async run(batch: Batch, stopped: () => boolean = () => false): Promise<BatchResult> {
    const { session, random } = this.explorer;
    const stream = new Random(batch.seed).child(this.target.name);
    this.begin(batch.callLimit, stopped);
    const { report } = session;
    report.didResetCoverage = batch.resetsCoverage;
    if (batch.resetsCoverage) this.target.forgetAll();
    const going = (): boolean => !report.cut && report.iterations < batch.iterations;
    while (going()) {
      const pause = session.now + MILLISECONDS_BETWEEN_YIELDS;
      while (going() && session.now < pause) {
        session.iteration = batch.firstIteration + report.iterations;
        random.becomeChild(stream, session.iteration | 0, Math.floor(session.iteration / 2 ** 32));
        report.cut = !this.iterate();
      }
      await yieldToEvents();
    }
    return this.end();
  }

  /** Checks the state after set-up, then runs the sequences as if a batch had found them. */
  async admit(sequences: Iterable<readonly Call[]>, stopped: () => boolean): Promise<BatchResult> {
    const { session } = this.explorer;
    this.begin(Number.POSITIVE_INFINITY, () => false);
    this.explorer.start(undefined);
    session.check("start");
    let pause = session.now + MILLISECONDS_BETWEEN_YIELDS;
    for (const sequence of sequences) {
      if (stopped()) break;
      this.explorer.start(undefined);
      for (const call of sequence) if (session.room > 0) session.run(Step.from(this.target.actions, call), true);
      session.check("end");
      if (session.now < pause) continue;
      await yieldToEvents();
      pause = session.now + MILLISECONDS_BETWEEN_YIELDS;
    }
    return this.end();
  }

  private begin(callLimit: number, stopped: () => boolean): void {
    const { corpus, session } = this.explorer;
    if (this.disturbed) {
      this.target.forgetAll();
      for (const features of corpus.features) this.target.learn(features);
      this.target.drainCounters();
      this.disturbed = false;
    }
    this.explorer.beginBatch();
    session.begin(corpus, callLimit, stopped);
  }

  /** Returns whether the batch may go on. */
  private iterate(): boolean {
    const { explorer } = this;
    const { session } = explorer;
    const before = session.calls;
    const entriesBefore = session.report.entries.length;
    const drawn = drawIndex(explorer.weights.strategies, explorer.random);
    session.stoppedLoop = undefined;
    let going = this.attempt(() => {
      const owed = this.owedAction(session.iteration);
      session.strategy = owed === undefined ? drawn : Strategy.Walk;
      if (owed === undefined) STRATEGIES[drawn](explorer);
      else callOnce(explorer, owed);
      if (session.calls === before) {
        session.strategy = Strategy.Walk;
        walk(explorer);
      }
    });
    if (session.calls === before) return false;
    const { stoppedLoop } = session;
    if (going && stoppedLoop && explorer.weights.finishesLoops) {
      const logged = session.report.loggedComparisons;
      going = this.attempt(() => finishLoop(explorer, stoppedLoop));
      session.report.loopComparisons += session.report.loggedComparisons - logged;
    }
    // A call that does something new may have made an id or a voucher, or a state that no check has seen.
    const { entries } = session.report;
    const found = entries.length > entriesBefore ? entries.slice(entriesBefore).findLast(hasNewEdge) : undefined;
    if (going && found && explorer.takesUnguessable) going = this.attempt(() => handBackAfter(explorer, found));
    if (going && found && explorer.weights.sweeps) going = this.attempt(() => sweep(explorer, found));
    const spent = session.report.strategies[session.strategy];
    spent.iterations++;
    spent.calls += session.calls - before;
    session.report.iterations++;
    return going;
  }

  /** The first iterations go to those actions in turn. It follows from the index alone, so every worker agrees. */
  private owedAction(iteration: number): number | undefined {
    const { guaranteed, target } = this;
    if (guaranteed.length === 0) return undefined;
    const action = guaranteed[iteration % guaranteed.length];
    return iteration < guaranteed.length * (target.actions[action].minimumCalls as number) ? action : undefined;
  }

  /** Makes an iteration's share of calls, then the closing checks. Returns whether the batch may go on. */
  private attempt(makeCalls: () => void): boolean {
    const { session, weights } = this.explorer;
    const before = session.calls;
    let going = true;
    session.limitIteration(weights.longestIteration);
    try {
      makeCalls();
    } catch (error) {
      if (error !== BATCH_OVER && error !== ITERATION_OVER) throw error;
      going = error === ITERATION_OVER;
    }
    if (session.calls > before) session.check("end");
    return going;
  }

  /** Leaves the target and the replica knowing only what the corpus knows. */
  private end(): BatchResult {
    const { session, corpus } = this.explorer;
    const { report } = session;
    report.calls = session.calls;
    report.counters = this.target.drainCounters();
    report.sites = corpus.sites.fresh;
    report.goals = [...corpus.sites.goals.values()];
    report.best = report.best.map((best, index) => (best === corpus.best[index] ? undefined : best));
    this.target.forget(report.features);
    // Shortening teaches the target an entry's features, which the corpus may have forgotten since.
    if (report.didResetCoverage || report.shortened.length > 0) this.disturbed = true;
    corpus.sites.endBatch();
    return report;
  }
}
