/** Two versions of a system as one target, whose failures are their differences. */

import { type Chain, declarationOf } from "../../chain/index.ts";
import type { SourcePlace } from "../../chain/trace.ts";
import { type Address, type Snapshot, Status } from "../../evm/index.ts";
import { type Call, type Failure, type StepResult, type Values, Verdict } from "../../search/target.ts";
import { InputError } from "../../support/errors.ts";
import { restoreCall, storeCall } from "../harness/calls/stored-calls.ts";
import { ChainState } from "../runtime/chain-state.ts";
import { ChainTarget, type TracedStep } from "../runtime/chain-target.ts";
import type { OpenChain } from "../runtime/open-chain.ts";
import type { Remarks, StepInfo } from "../runtime/oracle.ts";
import { Runtime } from "../runtime/runtime.ts";
import type { Statement, TestScript } from "../runtime/script.ts";
import type { ScriptRecorder } from "../runtime/script-recorder.ts";
import { HandlerStats } from "../runtime/stats.ts";
import type { OpenOptions } from "../runtime/target-plan.ts";
import { warnOf } from "../runtime/warnings.ts";
import type { ExplainedStep, StoredCall } from "../subject.ts";
import { artifactIn, OWN_WEIGHT, SharedCalls, type SharedStep } from "./calls.ts";
import { withCheck, withPremise } from "./export.ts";
import { type Dependencies, dependenciesOf } from "./knobs.ts";
import type { DiffPlan } from "./plan.ts";
import { playOnBoth } from "./prelude.ts";
import { gapOf, type Premise, stateSetter } from "./premises.ts";
import { CALLER_BACK, deploy, RELAYER, Side } from "./side.ts";
import { steerToChanges, steerToMutant } from "./steering.ts";
import { Apart, type Difference, Twins } from "./twins.ts";
import { Views } from "./views.ts";
import { failureOf, keyOf } from "./wording.ts";

const SEQUENCE_LENGTH = 100;
/** What a step costs outside the two EVMs, in the search's unit of gas. */
const STEP_COST = 100_000;
/** Features of the fourth kind are a target's own. */
const DIVERGED_FEATURES = 3 << 22;

export interface DiffSubjectOptions extends OpenOptions {
  /** The switch that makes `other` a mutant from its first deployment on. */
  mutant?: number;
}

export async function openDiff(
  plan: DiffPlan,
  { onChain, oracles, mutant }: DiffSubjectOptions = {},
): Promise<DiffSubject> {
  const { deployer, usage } = plan;
  const shown = new Side(await deploy(deployer, plan.build, onChain, usage.undoFrom));
  const select = mutant === undefined ? undefined : (chain: Chain): void => chain.evm.switches.select(mutant);
  const other = await deploy(deployer, plan.other, select, usage.undoFrom).catch((error) => {
    if (error instanceof InputError && plan.otherIs === "earlier")
      error.message = `In the earlier revision: ${error.message}`;
    throw error;
  });
  return new DiffSubject(plan, shown, new Side(other), oracles);
}

function rewrittenIn({ build, other, usage }: DiffPlan): Set<Address> {
  const isRewritten = (id: string): boolean =>
    artifactIn(build, id)?.runtime.object !== artifactIn(other, id)?.runtime.object;
  return new Set(usage.contracts.flatMap(({ address, artifacts }) => (artifacts.some(isRewritten) ? address : [])));
}

function opened(chain: Chain): OpenChain {
  return { chain, origin: chain.genesis, finishSetUp: () => chain.finishSetUp() };
}

export class DiffSubject extends ChainTarget {
  /** Every sender is then a contract that somebody else called, so that `tx.origin` is not `msg.sender`. */
  isRelayed = false;
  /** A call that ran the mutant has succeeded since this was last cleared. One that reverts hides what the mutant did. */
  reachedMutant = false;
  /** Where, in the last probed step's comparison log, the equalities begin that would meet the mutant's boundary. */
  boundariesFrom = 0;
  readonly twins: Twins;
  /** The senders in their order, and then the contracts. */
  readonly accounts: readonly bigint[];
  readonly #plan: DiffPlan;
  readonly #calls: SharedCalls;
  readonly #contracts: ReadonlySet<Address>;
  /** Set while the two sides run one build, and only a switch tells them apart. */
  #isSwitched = false;
  /** The other side's comparisons count too, as the last step ran there. */
  #ranOnBoth = false;
  /** How long the last step's comparison log was when it last ran the mutant, or -1 if it did not. */
  askedAt = -1;
  /** It holds for the call that has these very words. */
  #given: { words: Uint32Array; premise: Premise } | undefined;
  readonly #setState: (premise: Premise) => void;

  constructor(plan: DiffPlan, shown: Side, other: Side, oracles: OpenOptions["oracles"] = []) {
    const calls = new SharedCalls(plan);
    if (calls.handlers.length === 0) throw new InputError(`${plan.name} deploys nothing that both versions can call.`);
    const contracts = plan.usage.contracts.map(({ address }) => address);
    const twins = new Twins(
      shown,
      other,
      new Views(calls.handlers, [...calls.senders, ...contracts]),
      rewrittenIn(plan),
    );
    playOnBoth(shown.chain, other.chain, twins.moved, plan.usage.prelude);
    const runtime = new Runtime(opened(shown.chain));
    for (const part of [new ChainState(opened(other.chain)), twins.moved, twins.foreseen, twins.divergence])
      runtime.state.add(part);
    const stateOf = ({ chain }: Side): Uint8Array => chain.evm.state.delta(chain.genesis);
    twins.divergence.value = Buffer.compare(stateOf(shown), stateOf(other)) === 0 ? Apart.Not : Apart.SinceSetUp;
    runtime.addOracle({ atStart: () => this.#checkStart() });
    runtime.seal(oracles, calls.senders);
    super(runtime, {
      name: plan.name,
      actions: calls.actions,
      handlers: calls.handlers.map(
        ({ key, view, weight, instances }) =>
          new HandlerStats({ name: key, idle: view, mayStayDead: weight < OWN_WEIGHT * instances.length }),
      ),
      sequenceLength: plan.sequenceLength ?? SEQUENCE_LENGTH,
      stepCost: STEP_COST,
    });
    this.twins = twins;
    this.accounts = [...calls.senders, ...contracts].map(BigInt);
    this.#plan = plan;
    this.#setState = stateSetter(shown.chain, other.chain);
    this.#calls = calls;
    this.#contracts = new Set(calls.senders.filter((sender) => shown.chain.evm.state.codeBase(sender) >= 0));
    runtime.callers.declare(calls.senders.map((sender) => shown.chain.nameOf(sender)));
    twins.begin();
    if (twins.divergence.value) twins.compareSetUp();
  }

  /** The two sides hold values that differ, and no difference has come of that yet. Other code alone does not count. */
  get hasWrittenApart(): boolean {
    const { value } = this.twins.divergence;
    return value === Apart.Written || (this.#isSwitched && value === Apart.SinceSetUp);
  }

  /** Whether the last step ran the mutant, whatever came of it. */
  get hasAskedMutant(): boolean {
    return this.askedAt >= 0;
  }

  isView(action: number): boolean {
    return this.#calls.handlers[action].view;
  }

  set hasHooks(on: boolean) {
    this.twins.shown.hasHooks = this.twins.other.hasHooks = on;
  }

  get senderCount(): number {
    return this.#calls.senders.length;
  }

  siblingsOf(call: Call): Call[] {
    return this.#calls.siblingsOf(call);
  }

  withCallBacks(call: Call, known: readonly Call[]): Call[] {
    return this.#calls.withCallBacks(call, known);
  }

  /** The recorded calls, for a search to start from. */
  get examples(): Call[][] {
    return this.#calls.examples;
  }

  /** Makes the other side the mutant of this switch. Set-up must not have asked it, unless it was on already then. */
  selectMutant(id: number): void {
    this.#isSwitched = true;
    this.reachedMutant = false;
    this.chain.evm.switches.select(0, id);
    this.twins.other.chain.evm.switches.select(id);
  }

  /** While `run` runs, the premise holds for this call: for the object's own words, and not for equal ones. */
  given<Value>(call: Call | undefined, premise: Premise | undefined, run: () => Value): Value {
    this.#given = call && premise && { words: call.words, premise };
    try {
      return run();
    } finally {
      this.#given = undefined;
    }
  }

  /** Each known account as `tx.origin`, if that matters to the mutant. */
  get origins(): Premise[] {
    return this.isRelayed ? this.#calls.senders.map((account) => ({ kind: "origin", account })) : [];
  }

  dependenciesOf(call: Call): Dependencies {
    const { shown, other } = this.twins;
    const step = this.#stepOf(call);
    if (!step || this.twins.moved.any) return { knobs: [], failures: [], locks: [] };
    const own = new Set(this.#plan.usage.contracts.flatMap(({ address, isOwn }) => (isOwn ? address : [])));
    return this.runtime.state.undoing(() => {
      shown.wait(step.seconds, step.blocks);
      const found = dependenciesOf(shown, step, own);
      // A lock that is open with another value in the mutant is taken with the same one.
      return { ...found, locks: found.locks.filter((lock) => gapOf(shown.chain, other.chain, lock) === 0n) };
    });
  }

  #premiseOf({ words }: Call): Premise | undefined {
    return this.#given?.words === words ? this.#given.premise : undefined;
  }

  /** Runs a part of the call's step under its premise, if it has one. */
  #assuming<Value>(call: Call, run: () => Value): Value {
    const premise = this.#premiseOf(call);
    if (premise) this.#setState(premise);
    if (premise?.kind !== "answer") return run();
    const releases = [this.twins.shown.fix(premise), this.twins.other.fix(premise)];
    try {
      return run();
    } finally {
      for (const release of releases) release();
    }
  }

  #checkStart(): void {
    const { twins, runtime } = this;
    for (const { key, ...failure } of this.#plan.standing ?? []) runtime.failures.report(key, () => failure);
    twins.begin();
    if (twins.divergence.value) twins.compareSetUp();
    this.#report();
  }

  #report(): void {
    const { twins, runtime } = this;
    runtime.cost += twins.gasUsed;
    for (const difference of twins.differences) {
      runtime.failures.report(keyOf(difference), () => ({
        ...failureOf(difference, this.chain, twins.other.chain, this.#plan.otherIs),
        place: runtime.explaining ? this.#placeOfView(difference) : undefined,
      }));
    }
  }

  /** While both sides hold the same values, the last call is not to blame for a view that differs. */
  #placeOfView(difference: Difference): SourcePlace | undefined {
    if (!("view" in difference && difference.view) || this.twins.divergence.value >= Apart.Written) return undefined;
    return declarationOf(this.build, difference.handler.artifact, difference.handler);
  }

  #stepOf(call: Call): SharedStep | undefined {
    const step = this.#calls.stepOf(call);
    if (step && (this.isRelayed || this.#contracts.has(step.from))) step.origin = RELAYER;
    const premise = this.#premiseOf(call);
    if (step && premise?.kind === "origin") step.origin = premise.account;
    return step;
  }

  protected perform(step: StepInfo): Verdict {
    return this.#given ? this.#assuming(step.call, () => this.#perform(step)) : this.#perform(step);
  }

  #perform({ call, probe }: StepInfo): Verdict {
    const { twins, runtime } = this;
    const step = this.#stepOf(call);
    twins.begin();
    this.#ranOnBoth = false;
    if (!step) return Verdict.Skip;
    twins.shown.wait(step.seconds, step.blocks);
    twins.other.wait(step.seconds, step.blocks);
    const { switches } = this.chain.evm;
    switches.takeLastAsk();
    switches.takeAskedInCall();
    const shown = twins.shown.transact(step);
    this.askedAt = switches.takeLastAsk();
    // A constructor can be given other arguments than any call of this system gives it.
    this.reachedMutant ||= switches.takeAskedInCall() && shown.status === Status.Success;
    runtime.cost += shown.gasUsed;

    let succeeded = shown.status === Status.Success;
    if (this.#isSwitched && this.askedAt < 0 && !twins.divergence.value) twins.mirror(shown);
    else {
      const { evm } = twins.other.chain;
      evm.record({ comparisons: probe && !this.#isSwitched });
      evm.coverage.clear();
      succeeded = twins.compare(step, shown);
      this.#ranOnBoth = true;
      this.#report();
      // The search keeps a state with new features, and one in which the two differ is the one to go on from.
      if (succeeded && this.hasWrittenApart) this.chain.evm.coverage.add(DIVERGED_FEATURES + call.action);
    }
    if (succeeded) twins.foreseen.note(this.chain, step.data);
    const verdict = succeeded ? Verdict.Success : shown.status === Status.OutOfGas ? Verdict.OutOfGas : Verdict.Revert;
    this.handlers[call.action].count(call.words[0], verdict);
    return verdict;
  }

  protected override finishStep(verdict: Verdict, dropped: boolean, cost: number, count: number): StepResult {
    return super.finishStep(verdict, dropped, cost, count > 0 ? this.#steer(count) : 0);
  }

  /** A step that only one side ran cannot have differed, so its comparisons are of no use. */
  #steer(count: number): number {
    if (!this.#ranOnBoth) return 0;
    const shown = { entries: this.chain.evm.coverage.comparisons, count };
    this.boundariesFrom = count;
    if (this.#isSwitched) return this.askedAt < 0 ? count : steerToMutant(shown, this.askedAt);
    const { comparisons, comparisonCount } = this.twins.other.chain.evm.coverage;
    return steerToChanges(shown, { entries: comparisons, count: comparisonCount });
  }

  protected repeat({ call, before }: StepInfo, afterEach: (before: Snapshot) => void): void {
    const { state } = this.chain.evm;
    const step = this.#stepOf(call);
    if (!step) return;
    state.travel(state.snapshot(), before);
    const start = state.snapshot();
    this.twins.shown.wait(step.seconds, step.blocks);
    this.twins.shown.transact(step);
    afterEach(start);
  }

  protected traceStep(call: Call): TracedStep {
    const { chain, twins } = this;
    const step = this.#stepOf(call);
    const explained: ExplainedStep = { text: `${this.actions[call.action].key} (skipped)`, traces: [], changes: [] };
    if (step) {
      const traced = this.runtime.state.undoing(() => {
        twins.shown.wait(step.seconds, step.blocks);
        return this.#assuming(call, () => chain.trace(() => twins.shown.transact(step)));
      });
      const describe = ({ to, data }: Pick<SharedStep, "to" | "data">): string =>
        this.chain.decoder.describeCall(to, data);
      const callsBack = step.callback && traced.value.inner ? `, calling back ${describe(step.callback)}` : "";
      explained.text = describe(step) + callsBack;
      explained.sender = chain.nameOf(step.from);
      for (const amount of ["value", "seconds", "blocks"] as const)
        if (step[amount] > 0n) explained[amount] = String(step[amount]);
      explained.traces = traced.calls;
      explained.changes = traced.changes;
    }
    return { step: explained, failures: [...this.run(call, false).failures] };
  }

  protected override remarks(): Remarks {
    const text = "These contracts have changed, but nothing deploys them, so their behaviour was not compared";
    return { warnings: warnOf("uncallable-target", text, this.#plan.undeployed ?? []) };
  }

  override dictionary(): Values {
    const { words, addresses, bytes } = super.dictionary();
    const literals = this.#plan.other === this.build ? [] : this.twins.other.chain.decoder.literalWords();
    return {
      words: [...new Set([...words, ...literals])],
      addresses: [...new Set([...this.#calls.senders.map(BigInt), ...addresses])],
      bytes,
    };
  }

  storeCalls(calls: readonly Call[]): StoredCall[] {
    return calls.map((call) => storeCall(this.#calls.layout, call));
  }

  restoreCalls(stored: readonly StoredCall[]): Call[] {
    return stored.map((call) => restoreCall(this.#calls.layout, call));
  }

  /** The test runs the shown version. It expects what the original of a mutant does, or what the earlier revision did. */
  override script(recorder: ScriptRecorder, calls: readonly Call[], failure: Failure): TestScript | undefined {
    const { twins, chain } = this;
    recorder.standIns = [CALLER_BACK];
    const setUp = recorder
      .takeSetUp()
      .filter((statement) => statement.kind !== "etch" || statement.address !== CALLER_BACK);
    recorder.ignores = () => true;
    this.beginBatch([]);
    this.check("start");
    let body: Statement[] = [];
    for (const call of calls) {
      const step = this.#stepOf(call) as SharedStep;
      // The step is recorded apart from the comparison, which may undo it.
      const before = this.runtime.state.mark();
      recorder.ignores = () => false;
      const statements = recorder.record(() => {
        twins.shown.wait(step.seconds, step.blocks);
        this.#assuming(call, () => twins.shown.transact(step));
      });
      recorder.ignores = () => true;
      this.runtime.state.rewind(before);
      const stated = withPremise(statements, this.#premiseOf(call), chain, twins.other.chain);
      body = [...body, ...stated.map((one) => (one.kind === "call" ? { ...one, origin: step.origin } : one))];
      this.run(call, false);
    }
    const difference = twins.differences.find((one) => keyOf(one) === failure.key);
    return (
      difference && { chain, standIns: [CALLER_BACK], setUp, body: withCheck(body, difference, this.#plan.otherIs) }
    );
  }
}
