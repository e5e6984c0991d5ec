/**
 * What every kind of target does with its chain, written once. A kind adds how a call is made, stored and described.
 * `run` is the hot path: in the common case it allocates nothing.
 */

import type { Chain } from "../../chain/index.ts";
import type { CallTrace } from "../../chain/trace.ts";
import type { Address, Coverage, Snapshot } from "../../evm/index.ts";
import type { Build } from "../../project/build.ts";
import type { Counters } from "../../search/counters.ts";
import {
  type Action,
  type Call,
  type Failure,
  type Harvested,
  type KnownTuple,
  type StepResult,
  type StorageRead,
  type Values,
  Verdict,
} from "../../search/target.ts";
import { onFirstUse } from "../../support/lazy.ts";
import { dictionaryOf } from "../chain-values.ts";
import type { ExplainedStep, Explanation, StoredCall, Subject } from "../subject.ts";
import { contractsOfSetUp, encodingsOf, type KnownContract, offerStructure } from "./encodings.ts";
import type { ReportedFailure } from "./failures.ts";
import { hashedTuples } from "./harvest-tuples.ts";
import type { Objective, Oracle, Remarks, StepInfo } from "./oracle.ts";
import type { Runtime } from "./runtime.ts";
import type { StatedCheck, Statement, TestScript } from "./script.ts";
import { scriptOf } from "./script-of.ts";
import type { ScriptRecorder } from "./script-recorder.ts";
import { Signer } from "./signer.ts";
import { byName, type Counts, type HandlerCounts, type HandlerStats, type Property } from "./stats.ts";
import { StepInspector } from "./step-inspector.ts";
import { stopOf } from "./stops.ts";
import { type HandlerRow, type Summary, summarize } from "./summary.ts";

export interface TargetShape {
  name: string;
  actions: readonly Action[];
  /** One for each action. */
  handlers: readonly HandlerStats[];
  sequenceLength: number;
  /** Those that the target checks itself. The oracles' own are added to them. */
  properties?: readonly Property[];
  /** What a step costs outside the EVM, in gas. */
  stepCost: number;
  skipped?: string;
}

/** One step of an explanation, with the failures that it caused. */
export interface TracedStep {
  step: ExplainedStep;
  failures: readonly ReportedFailure[];
}

export abstract class ChainTarget implements Subject {
  readonly name: string;
  readonly actions: readonly Action[];
  readonly sequenceLength: number;
  readonly objectives: readonly string[];
  readonly build: Build;
  readonly chain: Chain;
  readonly skipped: string | undefined;
  readonly runtime: Runtime;
  protected readonly handlers: readonly HandlerStats[];
  readonly #properties: readonly Property[];
  readonly #objectives: readonly Objective[];
  readonly #scores: (bigint | undefined)[];
  readonly #coverage: Coverage;
  readonly #stepCost: number;
  readonly #everyAction: readonly number[];
  readonly #step: StepInfo;
  readonly #comparisons: { entries: Uint32Array; count: number };
  readonly #result: StepResult;
  readonly #inspector: StepInspector;
  readonly #signer: Signer;
  readonly #setUpContracts: KnownContract[];
  /** Whether `harvest` and `preimage` can make the last step's calls again. */
  #canRepeat = false;
  #preimages: Map<bigint, Uint8Array> | undefined;

  /** The runtime has been sealed. */
  constructor(runtime: Runtime, shape: TargetShape) {
    const { oracles } = runtime;
    this.runtime = runtime;
    this.chain = runtime.chain;
    this.build = runtime.chain.build;
    this.name = shape.name;
    this.actions = shape.actions;
    this.handlers = shape.handlers;
    this.sequenceLength = shape.sequenceLength;
    this.skipped = shape.skipped;
    this.#stepCost = shape.stepCost;
    this.#everyAction = shape.actions.map((_, index) => index);
    this.#properties = [...new Set([...(shape.properties ?? []), ...oracles.flatMap((one) => one.properties ?? [])])];
    this.#objectives = oracles.flatMap((oracle) => oracle.objectives ?? []);
    this.objectives = this.#objectives.map(({ name }) => name);
    this.#scores = this.#objectives.map(() => undefined);
    this.#coverage = runtime.evm.coverage;
    const call = { action: 0, words: new Uint32Array(0) };
    this.#step = { call, probe: false, before: 0, verdict: Verdict.Skip, changed: false, dropped: false };
    this.#comparisons = { entries: this.#coverage.comparisons, count: 0 };
    this.#result = {
      verdict: Verdict.Success,
      dropped: false,
      cost: 0,
      failures: runtime.failures.reported,
      failedKeys: runtime.failures.keys,
      features: this.#coverage.fresh,
      featureCount: 0,
      comparisons: this.#comparisons,
      scores: this.#scores.length > 0 ? this.#scores : undefined,
    };
    this.#inspector = new StepInspector(this.chain, (afterEach) => {
      if (this.#canRepeat) runtime.inspecting(() => this.repeat(this.#step, afterEach));
    });
    const encodings = encodingsOf(this.chain, () => this.knownContracts());
    const takesBytes = offerStructure(
      shape.actions.map(({ params }) => params),
      encodings,
    );
    this.#setUpContracts = takesBytes ? contractsOfSetUp(this.chain, runtime.chainState.setUpWrites()) : [];
    this.#signer = new Signer(
      this.chain,
      () => this.dictionary(),
      (account) => this.keyOf(account),
    );
    this.#coverage.forgetAll();
  }

  /**
   * Makes the step's transactions, each between `runtime.beforeTransaction` and `runtime.afterTransaction`, adds their
   * gas to `runtime.cost`, and counts the outcome in the action's `HandlerStats`. It may set `changed` and `dropped`.
   */
  protected abstract perform(step: StepInfo): Verdict;

  /**
   * Makes the last step's transactions again, with no oracle and no count. After each, it passes `afterEach` the
   * position before that transaction. The chain starts in the state after the step, and is put back afterwards.
   */
  protected abstract repeat(step: StepInfo, afterEach: (before: Snapshot) => void): void;

  /** Takes a step as `run` does, and says what it did. It may be slow. */
  protected abstract traceStep(call: Call): TracedStep;

  abstract storeCalls(calls: readonly Call[]): StoredCall[];
  abstract restoreCalls(stored: readonly StoredCall[]): Call[];

  /** States a failure that the target reports itself, as `Oracle.state` does. */
  protected stateFailure(_failure: Failure, _recorder: ScriptRecorder): StatedCheck | undefined {
    return undefined;
  }

  /** Leaves out of a step what an exported test need not repeat. */
  protected tidyStep(statements: Statement[]): Statement[] {
    return statements;
  }

  /** Whether the transaction that is beginning only looks, and is no part of the step. */
  protected isLooking(): boolean {
    return this.runtime.isJudging;
  }

  script(recorder: ScriptRecorder, calls: readonly Call[], failure: Failure): TestScript | undefined {
    const { runtime } = this;
    runtime.recorder = recorder;
    recorder.ignores = () => this.isLooking();
    this.beginBatch([]);
    const state = (found: Failure): StatedCheck | undefined => this.stateFailure(found, recorder);
    return scriptOf({ target: this, runtime, state, tidy: (step) => this.tidyStep(step) }, recorder, calls, failure);
  }

  /** The contracts whose calls a `bytes` argument may hold. It is asked at any time, so it must not read the state. */
  protected knownContracts(): KnownContract[] {
    return this.#setUpContracts;
  }

  /** The key of an account that makes calls, where set-up's constants, storage and labels do not give it away. */
  protected keyOf(_account: Address): bigint | undefined {
    return undefined;
  }

  /** What this kind of target adds to the summary. */
  protected remarks(_rows: readonly HandlerRow[], _checksOf: (property: Property) => number): Remarks {
    return {};
  }

  run(call: Call, probe: boolean): StepResult {
    const { runtime } = this;
    const step = this.#step;
    this.beginStep(probe);
    // The caller may point its own object at other words before it asks for a harvest.
    step.call.action = call.action;
    step.call.words = call.words;
    step.probe = probe;
    step.before = runtime.chainState.mark();
    step.changed = step.dropped = false;
    this.#canRepeat = true;

    const verdict = this.perform(step);
    step.verdict = verdict;
    step.changed ||= verdict === Verdict.Success;
    if (runtime.failures.any) this.handlers[call.action].failed++;
    if (step.changed) {
      runtime.afterCall(step);
      return this.finishStep(verdict, false, runtime.cost, this.#coverage.comparisonCount);
    }
    // Only time can have passed, so what the oracles compare and spend has nothing to do with the call.
    const { cost } = runtime;
    const { comparisonCount } = this.#coverage;
    runtime.afterCall(step);
    return this.finishStep(verdict, step.dropped && !runtime.failures.any, cost, comparisonCount);
  }

  check(moment: "start" | "end"): StepResult {
    this.beginStep(false);
    this.runtime.check(moment === "start" ? "atStart" : "atEnd");
    return this.finishStep(Verdict.Success, false, this.runtime.cost, 0);
  }

  protected beginStep(probe: boolean): void {
    if (this.runtime.explaining) this.#forgetFresh();
    this.runtime.beginStep(probe);
    this.#canRepeat = false;
    this.#preimages = undefined;
  }

  protected finishStep(verdict: Verdict, dropped: boolean, cost: number, comparisonCount: number): StepResult {
    const result = this.#result;
    result.verdict = verdict;
    result.dropped = dropped;
    result.cost = cost + this.#stepCost;
    result.featureCount = this.#coverage.count;
    this.#comparisons.count = comparisonCount;
    for (let index = 0; index < this.#scores.length; index++) this.#scores[index] = this.#objectives[index].score;
    return result;
  }

  available(): readonly number[] {
    return this.#everyAction;
  }

  dictionary(): Values {
    return dictionaryOf(this.chain, this.runtime.chainState.setUpWrites(), this.runtime.setUpPreimages);
  }

  /** The checks have overwritten what the step left in the engine, and recording it every time would be slow. */
  harvest(): Harvested {
    return this.#inspector.harvest();
  }

  harvestTuples(): KnownTuple[] {
    return this.#inspector.tuples();
  }

  setUpTuples(): KnownTuple[] {
    return hashedTuples(this.runtime.setUpPreimages);
  }

  storageReads(): StorageRead[] {
    return this.#inspector.storageReads();
  }

  sign(): Call | "checked" | undefined {
    const { call, verdict } = this.#step;
    if (!this.#canRepeat) return undefined;
    return this.#inspector.sign(this.#signer, call, this.actions[call.action].params, verdict === Verdict.Success);
  }

  preimage(hash: bigint): Uint8Array | undefined {
    if (!this.#canRepeat) return undefined;
    this.#preimages ??= this.runtime.inspecting(() => {
      const preimages = new Map<bigint, Uint8Array>();
      const collect = (): void => {
        for (const [word, input] of this.chain.evm.preimages()) preimages.set(word, input);
      };
      this.repeat(this.#step, collect);
      for (const oracle of this.runtime.oracles) oracle.repeat?.(collect);
      return preimages;
    });
    return this.#preimages.get(hash);
  }

  beginBatch(knownFailures: readonly string[]): void {
    const { runtime } = this;
    runtime.failures.mute(knownFailures);
    runtime.epoch++;
    for (const oracle of runtime.oracles) oracle.beginBatch?.();
  }

  learn(features: ArrayLike<number>): void {
    this.#coverage.learn(features);
  }

  /** A check that is skipped would not report its edges again. */
  forget(features: ArrayLike<number>): void {
    this.#coverage.forget(features);
    this.runtime.epoch++;
  }

  forgetAll(): void {
    this.#coverage.forgetAll();
    this.runtime.epoch++;
  }

  #forgetFresh(): void {
    this.#coverage.forget(this.#coverage.fresh.slice(0, this.#coverage.count));
  }

  reset(saved?: Uint8Array): void {
    this.runtime.state.reset(saved);
    this.#canRepeat = false;
  }

  save(): Uint8Array {
    return this.runtime.state.save();
  }

  mark(): number {
    return this.runtime.state.mark();
  }

  rewind(mark: number): void {
    this.runtime.state.rewind(mark);
    if (this.#canRepeat && this.runtime.chainState.mark() < this.#step.before) this.#canRepeat = false;
  }

  drainCounters(): Counts {
    const handlers = byName<HandlerCounts>();
    for (const [action, handler] of this.handlers.entries()) {
      const counts = handler.drain(this.runtime.callers);
      if (counts) handlers[action] = counts;
    }
    const checks = byName();
    for (const [index, property] of this.#properties.entries()) {
      if (property.checks > 0) checks[index] = property.checks;
      property.checks = 0;
    }
    return { handlers, checks, ...this.runtime.drainCounts() };
  }

  declares(property: string): boolean {
    return this.#properties.some(({ name }) => name === property);
  }

  summarize(counters: Counters, evidence?: () => Call[][]): Summary {
    const { name, handlers, runtime, chain } = this;
    const sequences = evidence && onFirstUse(evidence);
    const undecidedOf = (oracle: Oracle): Property[] =>
      sequences && oracle.undecided ? this.replaying(() => oracle.undecided?.(this.#statesOf(sequences)) ?? []) : [];
    const traceLast = (calls: readonly Call[]): CallTrace | undefined =>
      this.replaying(() => {
        for (const call of calls.slice(0, -1)) this.run(call, false);
        return this.traceStep(calls[calls.length - 1]).step.traces.at(-1);
      });
    return summarize(
      {
        name,
        handlers,
        callers: runtime.callers,
        properties: this.#properties,
        undecided: runtime.oracles.flatMap(undecidedOf),
        stopOf: (row) => sequences && stopOf({ chain, traceLast }, sequences(), row),
        remarks: (rows, checksOf) => [
          this.remarks(rows, checksOf),
          ...runtime.oracles.map((oracle) => oracle.summarize?.(checksOf) ?? {}),
        ],
      },
      counters as Counts,
    );
  }

  /** The latest sequences come first, since they are the likeliest to get far. */
  *#statesOf(sequences: () => Call[][]): Generator<void> {
    yield;
    for (const calls of sequences().toReversed()) {
      this.reset();
      for (const call of calls) {
        this.run(call, false);
        yield;
      }
    }
  }

  explain(calls: readonly Call[]): Explanation {
    const failures = new Map<string, Explanation["failures"][number]>();
    const add = (reported: readonly ReportedFailure[], step: number): void => {
      for (const failure of reported) if (!failures.has(failure.key)) failures.set(failure.key, { ...failure, step });
      this.runtime.failures.mute(failures.keys());
    };
    const steps = this.explaining(() => {
      add(this.check("start").failures, -1);
      const explained = calls.map((call, index) => {
        const traced = this.traceStep(call);
        add(traced.failures, index);
        return traced.step;
      });
      add(this.check("end").failures, calls.length - 1);
      return explained;
    });
    return { steps, failures: [...failures.values()] };
  }

  /** Like `replaying`, but no check is skipped, each says where it failed, and the search learns no feature. */
  protected explaining<Value>(run: () => Value): Value {
    const { runtime } = this;
    this.#coverage.clear();
    runtime.explaining = true;
    try {
      return this.replaying(run);
    } finally {
      runtime.explaining = false;
      this.#forgetFresh();
    }
  }

  /** Runs steps from set-up with no failure muted, and leaves no count behind. */
  protected replaying<Value>(run: () => Value): Value {
    const { muted } = this.runtime.failures;
    this.reset();
    this.beginBatch([]);
    try {
      return run();
    } finally {
      this.reset();
      this.beginBatch([...muted]);
      this.drainCounters();
    }
  }
}
