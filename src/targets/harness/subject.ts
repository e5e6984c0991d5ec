/** A Solidity harness as the search sees it. `run` is the hot path: in the common case it allocates nothing. */

import type { Chain } from "../../chain/index.ts";
import type { Coverage, Evm, Snapshot } from "../../evm/index.ts";
import type { Build } from "../../project/build.ts";
import { type Action, type Call, type Failure, type StepResult, type Values, Verdict } from "../../search/target.ts";
import { harvestOf } from "../chain-values.ts";
import type { Explanation, ExportRecipe, StoredCall, Subject, Summary } from "../subject.ts";
import { dropAddressComparisons } from "./calls/guesses.ts";
import { restoreCall, splitBundle, storeCall } from "./calls/stored-calls.ts";
import type { HarnessPlan } from "./plan.ts";
import { explain } from "./results/explain.ts";
import { exportRecipe } from "./results/recipe.ts";
import { summarize } from "./results/summary.ts";
import { counterNames, Tally } from "./results/tally.ts";
import { openWorld, type World } from "./world.ts";

/** What a call costs outside the EVM, in the search's unit of gas. */
const CALL_OVERHEAD = 4000;
const NO_VALUES: Values = { words: [], addresses: [], bytes: [] };

export class HarnessSubject implements Subject {
  readonly name: string;
  readonly build: Build;
  readonly chain: Chain;
  readonly skipped: string | undefined;
  readonly actions: readonly Action[];
  readonly sequenceLength: number;
  readonly objectives: readonly string[];
  readonly world: World;
  private readonly evm: Evm;
  private readonly coverage: Coverage;
  private readonly tally: Tally;
  private readonly comparisons: { entries: Uint32Array; count: number };
  private readonly result: StepResult;
  private probing = false;
  /** The last call and the position before it, from which `harvest` and `preimage` run it again; -1 for none. */
  private readonly last: Call = { action: 0, words: new Uint32Array(0) };
  private beforeLast: Snapshot = -1;
  private preimages: Map<bigint, Uint8Array> | undefined;

  constructor(plan: HarnessPlan, onChain?: (chain: Chain) => void) {
    const world = openWorld(plan, onChain);
    this.world = world;
    this.name = plan.name;
    this.build = plan.build;
    this.chain = world.chain;
    this.skipped = world.deployment.skipped;
    this.actions = world.actions;
    this.sequenceLength = plan.rules.sequenceLength;
    this.objectives = world.checker.objectives.map(({ name }) => name);
    this.evm = world.chain.evm;
    this.coverage = this.evm.coverage;
    this.tally = new Tally(world.actions.length, world.executor.senders.length);
    this.comparisons = { entries: this.coverage.comparisons, count: 0 };
    this.result = {
      verdict: Verdict.Success,
      cost: 0,
      failures: world.judge.failures,
      features: this.coverage.fresh,
      featureCount: 0,
      comparisons: this.comparisons,
      scores: this.objectives.length > 0 ? world.checker.scores : undefined,
    };
    this.coverage.forgetAll();
  }

  run(call: Call, probe: boolean): StepResult {
    const { evm, tally, last } = this;
    const { executor, judge, checker, roster, monitor } = this.world;
    const { action } = call;
    this.begin(probe);
    const before = evm.state.snapshot();
    this.beforeLast = before;
    last.action = action;
    last.words = call.words;

    const at = executor.begin(call);
    monitor?.begin();
    const verdict = executor.finish(call, at);
    let cost = CALL_OVERHEAD + executor.gasUsed;
    // fuzzlib's wrapper swallows its own skip, and the transaction succeeds.
    tally.call(
      action,
      executor.sender,
      verdict === Verdict.Success && evm.lane.sawFlaggedRevert ? Verdict.Skip : verdict,
    );
    if (judge.failed) tally.remark(action, "failed");
    else if (verdict !== Verdict.Skip && evm.lane.sawPanic && judge.reason?.kind !== "panic")
      tally.remark(action, "caught");

    if (verdict === Verdict.Success) {
      if (executor.changedCode && roster.open) roster.admit(before);
      if (monitor) {
        judge.failures.push(...monitor.check());
        cost += monitor.cost;
      }
    } else if (verdict !== Verdict.Skip && judge.reason) {
      tally.revert(action, judge.reason);
    }
    if (verdict === Verdict.Success) return this.finish(verdict, cost + checker.run(probe));
    // Only time can have passed. What the checks compare then has nothing to do with the call.
    const { comparisonCount } = this.coverage;
    checker.run(false);
    return this.finish(verdict, cost, comparisonCount);
  }

  check(moment: "start" | "end"): StepResult {
    const { checker } = this.world;
    this.begin(false);
    this.beforeLast = -1;
    return this.finish(Verdict.Success, moment === "start" ? checker.run(true) : checker.close());
  }

  private begin(probe: boolean): void {
    if (probe !== this.probing) {
      this.probing = probe;
      this.evm.record({ comparisons: probe });
    }
    this.preimages = undefined;
    this.coverage.clear();
    this.world.judge.begin();
  }

  private finish(verdict: Verdict, cost: number, comparisonCount: number = this.coverage.comparisonCount): StepResult {
    const { result } = this;
    result.verdict = verdict;
    result.cost = cost;
    result.featureCount = this.coverage.count;
    const hidesAddresses = comparisonCount > 0 && this.world.plan.tests !== undefined;
    this.comparisons.count = hidesAddresses
      ? dropAddressComparisons(this.comparisons.entries, comparisonCount)
      : comparisonCount;
    return result;
  }

  dictionary(): Values {
    return this.world.dictionary();
  }

  harvest(): Values {
    const values = this.rerun((before) => harvestOf(this.chain, before)) ?? NO_VALUES;
    return this.world.plan.tests ? { ...values, addresses: [] } : values;
  }

  preimage(hash: bigint): Uint8Array | undefined {
    this.preimages ??= this.rerun(() => {
      const preimages = new Map(this.evm.preimages());
      for (const check of this.world.checker.regular) {
        this.world.checker.evaluate(check);
        for (const [word, input] of this.evm.preimages()) preimages.set(word, input);
      }
      this.evm.expireWatches();
      return preimages;
    });
    return this.preimages?.get(hash);
  }

  /** The checks have overwritten what the last call left in the engine, and recording it every time would be slow. */
  private rerun<T>(read: (before: Snapshot) => T): T | undefined {
    if (this.beforeLast < 0) return undefined;
    const { evm, coverage } = this;
    const { executor, judge, checker } = this.world;
    const failures = judge.failures.splice(0);
    checker.collectUnsupported();
    const unsupported = new Map(checker.unsupported);
    const known = coverage.count;
    const now = evm.state.snapshot();
    evm.state.travel(now, this.beforeLast);
    const before = evm.state.snapshot();
    evm.record({ frames: true, preimages: true, comparisons: false });
    executor.finish(this.last, executor.begin(this.last));
    const value = read(before);
    evm.record({ frames: false, preimages: false, comparisons: this.probing });
    evm.state.restore(now);
    checker.collectUnsupported();
    checker.unsupported = unsupported;
    coverage.forget(coverage.fresh.slice(known, coverage.count));
    judge.failures.splice(0, judge.failures.length, ...failures);
    return value;
  }

  beginBatch(knownFailures: readonly string[]): void {
    this.world.judge.mute(knownFailures);
    this.world.monitor?.beginBatch(knownFailures);
    this.evm.expireWatches();
  }

  learn(features: ArrayLike<number>): void {
    this.coverage.learn(features);
  }

  /** A check that is skipped would not report its edges again. */
  forget(features: ArrayLike<number>): void {
    this.coverage.forget(features);
    this.evm.expireWatches();
  }

  forgetAll(): void {
    this.coverage.forgetAll();
    this.evm.expireWatches();
  }

  drainCounters(): Record<string, number> {
    const counters = this.tally.drain();
    const { checker } = this.world;
    for (const check of checker.all) {
      if (check.count > 0) counters[counterNames.check(check.key)] = check.count;
      check.count = 0;
    }
    checker.collectUnsupported();
    for (const [name, count] of checker.unsupported) counters[counterNames.cheatcode(name)] = count;
    checker.unsupported.clear();
    this.world.monitor?.drainCounters(counters);
    return counters;
  }

  reset(saved?: Uint8Array): void {
    const { base, roster } = this.world;
    this.rewind(base);
    this.beforeLast = -1;
    if (saved === undefined) return;
    if (roster.open) roster.unpack(saved);
    else this.chain.applyDelta(saved);
  }

  save(): Uint8Array {
    const { base, roster } = this.world;
    const delta = this.evm.state.delta(base);
    return roster.open ? roster.pack(delta) : delta;
  }

  mark(): number {
    return this.evm.state.snapshot();
  }

  rewind(mark: number): void {
    this.evm.state.restore(mark);
    this.world.roster.rewind(mark);
    if (mark < this.beforeLast) this.beforeLast = -1;
  }

  available(): readonly number[] {
    return this.world.roster.available();
  }

  storeCalls(calls: readonly Call[]): StoredCall[] {
    return calls.map((call) => storeCall(this.world, call));
  }

  restoreCalls(stored: readonly StoredCall[]): Call[] {
    return stored.map((call) => restoreCall(this.world, call));
  }

  split(call: Call): Call[] | undefined {
    return splitBundle(this.world, call);
  }

  exportRecipe(calls: readonly Call[], failure: Failure): ExportRecipe {
    return exportRecipe(this.world.plan, calls, failure);
  }

  /** Runs from set-up with nothing muted, and leaves no trace in what the search knows. */
  explain(calls: readonly Call[]): Explanation {
    const { judge } = this.world;
    const muted = judge.mute([]);
    this.reset();
    this.begin(false);
    try {
      return explain(this.world, calls);
    } finally {
      this.coverage.forget(this.coverage.fresh.slice(0, this.coverage.count));
      this.reset();
      judge.mute(muted);
      this.evm.expireWatches();
    }
  }

  summarize(counters: Record<string, number>): Summary {
    return summarize(this.world, counters);
  }
}
