/** One target of a spec, as the search and the reports see it. */

import { type Snapshot, Status } from "../../evm/index.ts";
import { type Call, type Failure, type StepResult, type Values, Verdict } from "../../search/target.ts";
import { InputError } from "../../support/errors.ts";
import { onFirstUse } from "../../support/lazy.ts";
import { ChainTarget, type TracedStep } from "../runtime/chain-target.ts";
import type { Remarks, StepInfo } from "../runtime/oracle.ts";
import type { StatedCheck, Statement, TestScript } from "../runtime/script.ts";
import type { ScriptRecorder } from "../runtime/script-recorder.ts";
import type { Secret } from "../secrets/forms.ts";
import { KnownSecrets } from "../secrets/secrets.ts";
import type { Explanation, StoredCall } from "../subject.ts";
import { ownSources } from "./bundle.ts";
import { Refusal } from "./core/errors.ts";
import type { SpecFailure } from "./core/property-checker.ts";
import type { SpecStep } from "./core/step.ts";
import type { Instance } from "./instance.ts";
import { stateEvidence } from "./onchain/stated-check.ts";
import type { SpecPlan } from "./plan.ts";
import { redactAll, redactStep, withSecretsHidden } from "./secrets/redact.ts";
import { noteWitnesses, propertiesOf, stepsOf, unusedHandlers, whySkipped } from "./targets.ts";

const DEFAULT_SEQUENCE_LENGTH = 100;
/** The spec's own work in a step, in gas. */
const STEP_COST = 40_000;

export class SpecSubject extends ChainTarget {
  readonly hasSecrets: boolean;
  readonly keepsOwnState = true;
  readonly #plan: SpecPlan;
  readonly #instance: Instance;
  readonly #steps: readonly SpecStep[];
  readonly #secretsOfSetUp = onFirstUse(() => new KnownSecrets(this.#instance.secrets.ofSetUp));
  #atSetUp = true;
  /** The state's mark before the step that is being taken. */
  #before = 0;

  constructor(plan: SpecPlan, instance: Instance) {
    const steps = stepsOf(instance, plan.name);
    noteWitnesses(instance, steps);
    super(instance.runtime, {
      name: plan.name,
      actions: steps.map(({ action }) => action),
      handlers: steps.map(({ stats }) => stats),
      sequenceLength: plan.defaults.sequenceLength ?? DEFAULT_SEQUENCE_LENGTH,
      properties: propertiesOf(instance, steps),
      stepCost: STEP_COST,
      skipped: whySkipped(instance, plan.name),
    });
    this.#plan = plan;
    this.#instance = instance;
    this.#steps = steps;
    this.hasSecrets = instance.secrets.areUsed;
    if (this.skipped === undefined) this.check("start");
    this.drainCounters();
    this.forgetAll();
  }

  override run(call: Call, probe: boolean): StepResult {
    const { state } = this.runtime;
    const { checker } = this.#instance;
    const before = state.mark();
    this.#before = before;
    let result: StepResult;
    try {
      result = super.run(call, probe);
    } catch (error) {
      if (!checker.abandoned || !(error instanceof Refusal)) throw this.#blame(error);
      result = this.finishStep(Verdict.Revert, false, this.runtime.cost, 0);
    }
    if (result.verdict === Verdict.Success && !checker.keepsStep()) result.verdict = Verdict.Revert;
    if (result.verdict === Verdict.Success) this.#atSetUp = false;
    else state.rewind(before);
    state.release(before);
    return result;
  }

  protected perform(step: StepInfo): Verdict {
    const verdict = this.#steps[step.call.action].run(step.call.words, this.#before);
    // Unlike a revert, an adapter's refusal may leave a change behind. After several operations, the model lags.
    step.changed = verdict !== Verdict.Skip && this.#instance.adapters.operations === 1;
    step.dropped = verdict === Verdict.Skip;
    return verdict;
  }

  protected repeat(_step: StepInfo, afterEach: (before: Snapshot) => void): void {
    this.#instance.system.transactor.repeat(afterEach);
  }

  protected override beginStep(probe: boolean): void {
    const { system, checker, secrets, adapters } = this.#instance;
    super.beginStep(probe);
    secrets.beginStep();
    adapters.operations = 0;
    system.transactor.beginStep();
    checker.beginStep();
  }

  override check(moment: "start" | "end"): StepResult {
    if (moment === "end" || this.#atSetUp) return this.#guarded(() => super.check(moment));
    this.beginStep(false);
    return this.finishStep(Verdict.Success, false, 0, 0);
  }

  split({ action, words }: Call): Call[] | undefined {
    const members = this.#guarded(() => this.#steps[action].split?.(words));
    return members?.map(({ key, words }) => ({ action: this.actions.findIndex((other) => other.key === key), words }));
  }

  override dictionary(): Values {
    const { words, addresses, bytes } = super.dictionary();
    const literals =
      ownSources(this.#plan.bundle)
        .join("\n")
        .match(/\b(0x[\da-f]|\d)[\da-f_]*(?=n\b)/gi) ?? [];
    const numbers = literals.flatMap((text) =>
      /^(0x[\da-f_]+|[\d_]+)$/i.test(text) ? [BigInt.asUintN(256, BigInt(text.replaceAll("_", "")))] : [],
    );
    return { words: [...new Set([...numbers, ...words])], addresses, bytes };
  }

  /** Code can read a variable in many ways, so every one whose name stands in code that uses `env` counts. */
  markedSecrets(): Secret[] {
    const code = ownSources(this.#plan.bundle).join("\n");
    const names = /\benv\b/.test(code) ? code.match(/\b[A-Z][A-Z\d_]+\b|(?<=\benv\.)\w+/g) : [];
    const variables = [...new Set(names)].filter((name) => Object.hasOwn(process.env, name));
    const secrets = variables.map((name) => ({ name: `$${name}`, value: process.env[name] ?? "" }));
    return [...secrets, ...this.#instance.secrets.ofSetUp];
  }

  override beginBatch(knownFailures: readonly string[]): void {
    super.beginBatch(knownFailures);
    this.chain.storage.forget();
  }

  override reset(saved?: Uint8Array): void {
    super.reset(saved);
    this.#atSetUp = !saved;
  }

  protected override remarks(): Remarks {
    return { warnings: unusedHandlers(this.#instance) };
  }

  storeCalls(calls: readonly Call[]): StoredCall[] {
    const [stored, redact] = this.#instance.secrets.during(() =>
      this.#replay(calls, (call) => {
        const entry = this.#steps[call.action].store(call.words);
        this.run(call, false);
        return entry;
      }),
    );
    return stored.map((entry) => withSecretsHidden(entry, redact, this.#secretsOfSetUp()));
  }

  restoreCalls(stored: readonly StoredCall[]): Call[] {
    return this.#replay(stored, (entry) => {
      const action = this.actions.findIndex(({ key }) => key === entry.action);
      if (action < 0) throw new InputError(`The target ${this.name} has no handler ${entry.action}.`);
      const call = { action, words: this.#steps[action].restore(entry) };
      this.run(call, false);
      return call;
    });
  }

  override explain(calls: readonly Call[]): Explanation {
    const { secrets, script } = this.#instance;
    const [{ steps, failures }, redact] = secrets.during(() => this.#guarded(() => super.explain(calls)));
    return {
      steps: steps.map((step) => redactStep(step, redact)),
      failures: failures.map((failure) => {
        const { site, evidence: _, place, trace, ...rest }: SpecFailure & { step: number } = failure;
        return {
          ...rest,
          message: redact(rest.message),
          place: redactAll(place ?? (site && script.placeOf(site)), redact),
          trace: redactAll(trace, redact),
        };
      }),
    };
  }

  override script(recorder: ScriptRecorder, calls: readonly Call[], failure: Failure): TestScript | undefined {
    recorder.standIns = this.#instance.hostile.reentrant;
    const script = this.#instance.adapters.haveState ? undefined : super.script(recorder, calls, failure);
    return script && { ...script, secrets: new KnownSecrets(this.#instance.secrets.ofSteps) };
  }

  protected override stateFailure(failure: SpecFailure): StatedCheck {
    return stateEvidence(failure.evidence, this.#instance.system.errorsAndEvents);
  }

  protected override isLooking(): boolean {
    const { phase, isUnseen } = this.#instance.system.modes.now;
    return phase === "look" || isUnseen || super.isLooking();
  }

  /** A handler may ask views on its way to a call. */
  protected override tidyStep(statements: Statement[]): Statement[] {
    return statements.filter((statement) => {
      if (statement.kind !== "call" || statement.status !== Status.Success) return true;
      const mutability = this.chain.decoder.call(statement.to, statement.data)?.coder.item.stateMutability;
      return mutability !== "view" && mutability !== "pure";
    });
  }

  protected traceStep(call: Call): TracedStep {
    const { system, definition } = this.#instance;
    this.beginStep(false);
    const described = this.runtime.state.undoing(() => this.#steps[call.action].describe(call.words));
    const trace = system.tracer.trace(() => void this.run(call, false));
    const step = { ...described, ...definition.names.relabel(trace) };
    return { step, failures: [...this.runtime.failures.reported] };
  }

  #replay<Item, Result>(items: readonly Item[], visit: (item: Item) => Result): Result[] {
    return this.replaying(() => this.#guarded(() => items.map(visit)));
  }

  #guarded<Result>(run: () => Result): Result {
    try {
      return run();
    } catch (error) {
      throw this.#blame(error);
    }
  }

  #blame(error: unknown): unknown {
    return this.#instance.script.blame(error, this.#instance.definition.names);
  }
}
