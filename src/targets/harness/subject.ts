/** A Solidity harness as the search sees it. `perform` is the hot path: in the common case it allocates nothing. */

import type { AbiFunction } from "abitype";
import { signatureOf } from "../../chain/index.ts";
import type { Lane, Snapshot } from "../../evm/index.ts";
import {
  type Call,
  type Failure,
  type Harvested,
  refusalFeature,
  type StepResult,
  type Values,
  Verdict,
} from "../../search/target.ts";
import { ChainTarget, type TracedStep } from "../runtime/chain-target.ts";
import type { KnownContract } from "../runtime/encodings.ts";
import type { Remarks, StepInfo } from "../runtime/oracle.ts";
import type { StatedCheck, TestScript } from "../runtime/script.ts";
import type { ScriptRecorder } from "../runtime/script-recorder.ts";
import { newProperty, type Property } from "../runtime/stats.ts";
import type { HandlerRow } from "../runtime/summary.ts";
import type { OpenOptions } from "../runtime/target-plan.ts";
import type { StoredCall } from "../subject.ts";
import { dropAddressComparisons } from "./calls/guesses.ts";
import { restoreCall, splitBundle, storeCall } from "./calls/stored-calls.ts";
import { type OpenHarness, openHarness } from "./open-harness.ts";
import type { HarnessPlan } from "./plan.ts";
import { traceCall } from "./results/explain.ts";
import { stateFailure } from "./results/stated-check.ts";
import { remarksOf, statsOf } from "./results/summary.ts";

/** What a call costs outside the EVM, in the search's unit of gas. */
const STEP_COST = 4000;

export class HarnessSubject extends ChainTarget {
  readonly harness: OpenHarness;
  readonly #lane: Lane;
  /** For stateless tests, the property that each handler is. */
  readonly #tests: readonly Property[] | undefined;

  constructor(plan: HarnessPlan, { onChain, oracles }: OpenOptions = {}) {
    const harness = openHarness(plan, onChain, oracles);
    const { runtime, actions, chain, executor, deployment } = harness;
    const handlers = statsOf(harness);
    const tests =
      plan.tests && harness.handlers.map(({ name }, action) => newProperty(name, undefined, [handlers[action]]));
    super(runtime, {
      name: plan.name,
      actions,
      handlers,
      sequenceLength: plan.rules.sequenceLength,
      properties: tests,
      stepCost: STEP_COST,
      skipped: deployment.skipped,
    });
    this.harness = harness;
    this.#lane = chain.evm.lane;
    this.#tests = tests;
    // Each sender has a name of its own, so its index is the same among the callers.
    const names = executor.senders.map(({ address }) => chain.nameOf(address));
    runtime.callers.declare(
      names.map((name, index) => (names.indexOf(name) < index ? executor.senders[index].address : name)),
    );
  }

  protected perform(step: StepInfo): Verdict {
    const { runtime } = this;
    const { executor, classifier, created } = this.harness;
    const { call } = step;
    const lane = this.#lane;
    classifier.begin();
    const at = executor.begin(call);
    runtime.beforeTransaction();
    const stats = this.handlers[call.action];
    const began = stats.awaitsChange ? runtime.chainState.mark() : 0;
    const verdict = executor.finish(call, at);
    runtime.cost += executor.gasUsed;

    // fuzzlib's wrapper swallows its own skip, and the transaction succeeds.
    const outcome = verdict === Verdict.Success && lane.sawFlaggedRevert ? Verdict.Skip : verdict;
    stats.count(executor.sender, outcome);
    if (this.#tests && outcome !== Verdict.Skip) runtime.count(this.#tests[call.action]);
    if (verdict === Verdict.Skip) {
      // A harness with no handler is tested by waiting, so its steps are calls all the same.
      step.dropped = executor.gasUsed === 0 && this.harness.handlers.length > 0;
      return verdict;
    }
    if (lane.sawPanic && !runtime.failures.any && classifier.reason?.kind !== "panic") stats.caught++;
    if (verdict === Verdict.Success) {
      if (executor.changedCode && created.open) created.admit(step.before);
      if (stats.awaitsChange && this.#hasChangedSince(began)) stats.awaitsChange = false;
      runtime.afterTransaction();
    } else if (classifier.reason) {
      stats.countError(classifier.reason.name);
      this.chain.evm.coverage.add(refusalFeature(call.action, lane.failureSite));
    }
    return verdict;
  }

  /** A lock that is taken and given back is no change, and neither is the sender's nonce. */
  #hasChangedSince(began: Snapshot): boolean {
    const { state } = this.chain.evm;
    return state.snapshot() > began && state.changes(began).some(({ kind }) => kind !== "nonce");
  }

  protected override finishStep(verdict: Verdict, dropped: boolean, cost: number, comparisons: number): StepResult {
    const hidesAddresses = comparisons > 0 && this.#tests !== undefined;
    const kept = hidesAddresses
      ? dropAddressComparisons(this.chain.evm.coverage.comparisons, comparisons)
      : comparisons;
    return super.finishStep(verdict, dropped, cost, kept);
  }

  protected repeat({ call, before }: StepInfo, afterEach: (before: Snapshot) => void): void {
    const { state } = this.chain.evm;
    const { executor } = this.harness;
    state.travel(state.snapshot(), before);
    const start = state.snapshot();
    executor.finish(call, executor.begin(call));
    afterEach(start);
  }

  /** Tracing and the assertions each record frames in their own way, so the step runs once for each. */
  protected traceStep(call: Call): TracedStep {
    this.beginStep(false);
    const { step, failures } = traceCall(this.harness, call);
    return { step, failures: [...failures, ...this.run(call, false).failures] };
  }

  protected override remarks(rows: readonly HandlerRow[], checksOf: (property: Property) => number): Remarks {
    return remarksOf(this.harness, rows, checksOf);
  }

  override dictionary(): Values {
    const { words, addresses, bytes } = super.dictionary();
    const own = this.harness.ownValues();
    return { words, addresses: [...new Set([...own.addresses, ...addresses])], bytes: [...own.bytes, ...bytes] };
  }

  /** A stateless test takes its arguments for arbitrary ones, and a valid signature would fail a sound test. */
  override sign(): Call | "checked" | undefined {
    return this.#tests ? undefined : super.sign();
  }

  /** Where the harness or its config chooses among a contract's functions, a nested call keeps to that choice. */
  protected override knownContracts(): KnownContract[] {
    return super.knownContracts().map((known) => {
      const chosen = this.harness.handlers.filter(({ artifact }) => artifact === known.artifact);
      const isChosen = (item: AbiFunction): boolean => chosen.some(({ signature }) => signature === signatureOf(item));
      return chosen.length > 0 ? { ...known, functions: known.functions.filter(isChosen) } : known;
    });
  }

  override harvest(): Harvested {
    const values = super.harvest();
    return this.#tests ? { ...values, addresses: [] } : values;
  }

  override available(): readonly number[] {
    return this.harness.created.available();
  }

  storeCalls(calls: readonly Call[]): StoredCall[] {
    return calls.map((call) => storeCall(this.harness, call));
  }

  restoreCalls(stored: readonly StoredCall[]): Call[] {
    return stored.map((call) => restoreCall(this.harness, call));
  }

  split(call: Call): Call[] | undefined {
    return splitBundle(this.harness, call);
  }

  override script(recorder: ScriptRecorder, calls: readonly Call[], failure: Failure): TestScript | undefined {
    recorder.standIns = this.harness.executor.reentrant;
    return super.script(recorder, calls, failure);
  }

  protected override stateFailure(failure: Failure, recorder: ScriptRecorder): StatedCheck | undefined {
    return stateFailure(this.harness, failure, recorder);
  }
}
