/** One target of a spec, as the search and the reports see it. */

import type { Chain } from "../../chain/index.ts";
import { forkedBlock } from "../../fork/index.ts";
import type { Build } from "../../project/build.ts";
import { type Action, type Call, type Failure, type StepResult, type Values, Verdict } from "../../search/target.ts";
import { InputError } from "../../support/errors.ts";
import type { ExplainedStep, Explanation, ExportRecipe, StoredCall, Subject, Summary } from "../subject.ts";
import { ownSources } from "./bundle.ts";
import type { Property } from "./core/definition.ts";
import { doesNotRepeat, Refusal } from "./core/errors.ts";
import { Invariants } from "./core/invariants.ts";
import type { Breach } from "./core/judge.ts";
import type { Step } from "./core/step.ts";
import type { Instance } from "./instance.ts";
import { exportRecipe, type Replayed } from "./onchain/export.ts";
import type { SpecPlan } from "./plan.ts";
import { redactAll, redactStep, withSecretsNamed } from "./secrets/redact.ts";
import { drainCounters, summarize } from "./summary.ts";
import { propertiesOf, stepsOf, whySkipped } from "./targets.ts";

const DEFAULT_SEQUENCE_LENGTH = 100;
/** The spec's own work in a step, in gas. */
const STEP_COST = 40_000;

export class SpecSubject implements Subject {
  readonly name: string;
  readonly actions: readonly Action[];
  readonly sequenceLength: number;
  readonly objectives: readonly string[] = [];
  readonly build: Build;
  readonly chain: Chain;
  readonly skipped: string | undefined;
  readonly hasSecrets: boolean;
  private readonly plan: SpecPlan;
  private readonly instance: Instance;
  private readonly steps: readonly Step[];
  private readonly properties: readonly Property[];
  private readonly invariants: Invariants;
  private readonly everyAction: readonly number[];
  private atSetUp = true;

  constructor(plan: SpecPlan, instance: Instance) {
    this.plan = plan;
    this.instance = instance;
    this.name = plan.name;
    this.build = plan.build;
    this.chain = instance.system.chain;
    this.sequenceLength = plan.defaults.sequenceLength ?? DEFAULT_SEQUENCE_LENGTH;
    this.steps = stepsOf(instance, plan.name);
    this.properties = propertiesOf(instance, this.steps);
    this.actions = this.steps.map((step) => step.action);
    this.everyAction = this.steps.map((_, index) => index);
    this.invariants = new Invariants(instance);
    this.hasSecrets = instance.secrets.areUsed;
    this.skipped = whySkipped(instance, plan.name);
    this.beginStep(false);
    if (this.skipped === undefined) this.guarded(() => this.invariants.checkStart(true));
    this.drainCounters();
    this.forgetAll();
  }

  run({ action, words }: Call, probe: boolean): StepResult {
    const { world, judge, secrets, adapters } = this.instance;
    this.beginStep(probe);
    const before = world.mark();
    let verdict: Verdict;
    try {
      verdict = this.steps[action].run(words, before);
      if (verdict !== Verdict.Skip) secrets.checkStep();
      // Unlike a revert, an adapter's refusal may leave a change behind.
      const changed = verdict === Verdict.Success || adapters.operations === 1;
      if (verdict !== Verdict.Skip && !judge.diverged) this.invariants.checkAfterStep(changed, probe);
    } catch (error) {
      if (!judge.abandoned || !(error instanceof Refusal)) throw this.blame(error);
      verdict = Verdict.Revert;
    }
    // A step that broke a property is undone, or the model and the system would disagree from here on.
    if (judge.failed && verdict === Verdict.Success) verdict = Verdict.Revert;
    if (verdict === Verdict.Success) this.atSetUp = false;
    else world.rewind(before);
    world.release(before);
    return this.result(verdict);
  }

  check(moment: "start" | "end"): StepResult {
    this.beginStep(false);
    if (moment === "start" && this.atSetUp) {
      this.guarded(() => {
        this.instance.secrets.checkSetUp();
        const changed = this.invariants.checkStart(false);
        if (changed && !this.instance.judge.abandoned)
          throw doesNotRepeat(`${changed.property.id} gave two answers in the state after set-up`, changed.site);
      });
    }
    return this.result(Verdict.Success);
  }

  split({ action, words }: Call): Call[] | undefined {
    const members = this.guarded(() => this.steps[action].split?.(words));
    return members?.map(({ key, words }) => ({ action: this.actions.findIndex((other) => other.key === key), words }));
  }

  available(): readonly number[] {
    return this.everyAction;
  }

  dictionary(): Values {
    const { words, addresses, bytes } = this.instance.system.dictionary();
    const literals =
      ownSources(this.plan.bundle)
        .join("\n")
        .match(/\b(0x[\da-f]|\d)[\da-f_]*(?=n\b)/gi) ?? [];
    const numbers = literals.flatMap((text) =>
      /^(0x[\da-f_]+|[\d_]+)$/i.test(text) ? [BigInt.asUintN(256, BigInt(text.replaceAll("_", "")))] : [],
    );
    // Or the search itself would send a secret of set-up out as an ordinary input.
    const isPublic = (word: bigint): boolean => !this.instance.secrets.isSetUpSecret(word);
    return { words: [...new Set([...numbers.filter(isPublic), ...words])], addresses, bytes };
  }

  harvest(): Values {
    return this.instance.system.harvest();
  }

  preimage(hash: bigint): Uint8Array | undefined {
    return this.instance.system.preimage(hash);
  }

  beginBatch(knownFailures: readonly string[]): void {
    this.instance.judge.muted = new Set(knownFailures);
    this.instance.system.beginBatch();
    this.invariants.forget();
  }

  learn(features: ArrayLike<number>): void {
    this.instance.system.feedback.learn(features);
  }

  forget(features: ArrayLike<number>): void {
    this.instance.system.feedback.forget(features);
    this.invariants.forget();
  }

  forgetAll(): void {
    this.instance.system.feedback.forgetAll();
    this.invariants.forget();
  }

  drainCounters(): Record<string, number> {
    return drainCounters(this.instance, this.steps, this.properties);
  }

  summarize(counters: Record<string, number>): Summary {
    return summarize(this.instance, this.steps, this.properties, counters);
  }

  reset(saved?: Uint8Array): void {
    this.instance.world.reset(saved);
    this.atSetUp = !saved;
  }

  save(): Uint8Array {
    return this.instance.world.save();
  }

  mark(): number {
    return this.instance.world.mark();
  }

  rewind(mark: number): void {
    this.instance.world.rewind(mark);
  }

  storeCalls(calls: readonly Call[]): StoredCall[] {
    const [stored, redact] = this.instance.secrets.during(() =>
      this.replay(calls, (call) => {
        const entry = this.steps[call.action].store(call.words);
        this.run(call, false);
        return entry;
      }),
    );
    return stored.map((entry) => withSecretsNamed(entry, redact));
  }

  restoreCalls(stored: readonly StoredCall[]): Call[] {
    return this.replay(stored, (entry) => {
      const action = this.actions.findIndex(({ key }) => key === entry.action);
      if (action < 0) throw new InputError(`The target ${this.name} has no handler ${entry.action}.`);
      const call = { action, words: this.steps[action].restore(entry) };
      this.run(call, false);
      return call;
    });
  }

  explain(calls: readonly Call[]): Explanation {
    const [{ start, steps }, redact] = this.instance.secrets.during(() => this.trace(calls));
    const hidden = <Data>(data: Data): Data => redactAll(data, redact);
    const placed = (breaches: readonly Breach[], step: number): Explanation["failures"] =>
      breaches.map(({ key, name, message, site, place, trace }) => ({
        key,
        name,
        message: redact(message),
        step,
        place: hidden(place ?? this.instance.script.placeOf(site)),
        trace: hidden(trace),
      }));
    return {
      steps: steps.map(({ explained }) => redactStep(explained, redact)),
      failures: [...placed(start, -1), ...steps.flatMap(({ breaches }, index) => placed(breaches, index))],
    };
  }

  exportRecipe(calls: readonly Call[], failure: Failure): ExportRecipe | undefined {
    if (this.instance.adapters.haveState) return undefined;
    const { start, steps } = this.trace(calls);
    return exportRecipe(this.instance.system, forkedBlock(this.plan.fork), start, steps, failure);
  }

  private trace(calls: readonly Call[]): { start: Breach[]; steps: (Replayed & { explained: ExplainedStep })[] } {
    const { system, judge, definition } = this.instance;
    const [start] = this.replay([undefined], () => [...this.check("start").failures] as Breach[]);
    const steps = this.replay(calls, (call) => {
      const described = this.describe(call);
      let kept = false;
      const performance = system.trace(() => {
        kept = this.run(call, false).verdict === Verdict.Success;
      });
      const { raw, ...shown } = performance;
      const explained = { ...described, ...definition.names.relabel(shown), raw };
      return {
        explained,
        text: described.text,
        kept,
        operations: system.tracedOperations,
        breaches: [...judge.breaches],
      };
    });
    return { start, steps };
  }

  private describe({ action, words }: Call): ReturnType<Step["describe"]> {
    const { world } = this.instance;
    this.beginStep(false);
    const before = world.mark();
    const described = this.steps[action].describe(words);
    world.rewind(before);
    world.release(before);
    return described;
  }

  /** From set-up, with no failure muted. It leaves no count behind. */
  private replay<Item, Result>(items: readonly Item[], visit: (item: Item) => Result): Result[] {
    const { muted } = this.instance.judge;
    this.reset();
    this.beginBatch([]);
    try {
      return this.guarded(() => items.map(visit));
    } finally {
      this.instance.judge.muted = muted;
      this.drainCounters();
    }
  }

  private beginStep(probe: boolean): void {
    const { system, judge, secrets, adapters } = this.instance;
    secrets.beginStep();
    adapters.operations = 0;
    system.feedback.clear();
    system.beginStep(probe);
    judge.beginStep();
  }

  private result(verdict: Verdict): StepResult {
    const { system, judge } = this.instance;
    const { feedback } = system;
    return {
      verdict,
      cost: system.cost + STEP_COST,
      failures: judge.breaches,
      features: feedback.fresh,
      featureCount: feedback.count,
      comparisons: { entries: feedback.comparisons, count: feedback.comparisonCount },
    };
  }

  private guarded<Result>(run: () => Result): Result {
    try {
      return run();
    } catch (error) {
      throw this.blame(error);
    }
  }

  private blame(error: unknown): unknown {
    return this.instance.script.blame(error, this.instance.definition.names);
  }
}
