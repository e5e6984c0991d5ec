/** Runs a handler: draws inputs, predicts the outcome from the guards, makes the call, and holds the two together. */

import { type Action, Verdict } from "../../../search/target.ts";
import { InputError } from "../../../support/errors.ts";
import { HandlerStats } from "../../runtime/stats.ts";
import { type Json, REDACTED, type StoredCall } from "../../subject.ts";
import type { Address, Location } from "../api/contracts.ts";
import { matches } from "./compare.ts";
import { countStep } from "./count.ts";
import type { Property } from "./definition.ts";
import { type DrawnCall, Draws } from "./draws.ts";
import { FAILED_ASSERT, Refusal, SpecError } from "./errors.ts";
import { ANY_ARGUMENTS, type GuardRow, type HandlerBuilder, type Inputs } from "./handler.ts";
import { sourceOf } from "./names.ts";
import { CallOutcome } from "./outcome.ts";
import type { Stage, Step, StepOutline } from "./step.ts";

/** What one step is held to. A handler gives one script for its role, and one for the outsiders of its gate. */
export interface Script
  extends Pick<
    HandlerBuilder["rows"],
    "inputs" | "skips" | "secrets" | "weight" | "guards" | "mayRevert" | "mustFail" | "updates" | "checks" | "changes"
  > {
  name: string;
  purpose: string | undefined;
  site: HandlerBuilder["site"];
  call(inputs: Inputs): unknown;
  /** The call as the coverage document shows it, where that is not its source. */
  source?: string;
  /** Comes after the skips, and may replace inputs. False skips the step. */
  prepare?(inputs: Inputs): boolean;
  rightError: Property;
  mustRevert: Property;
  mustSucceed: Property;
  /** Ids that the spec gave to its guards. A refusal checks these, whether or not the handler ever succeeds. */
  ofRefusals: readonly Property[];
  /** Set if no outcome may change anything. */
  noChange?: Property;
  /** Says who calls, where the pool does not. */
  callers?: string;
}

interface Prediction {
  guard: GuardRow;
  args: readonly unknown[];
}

const NONE: readonly never[] = [];
const OWN_FEATURES = 3 << 22;

export class HandlerStep implements Step {
  readonly action: Action;
  readonly properties: readonly Property[];
  readonly canSucceed: boolean;
  stats: HandlerStats;
  /** The step that must have succeeded before this one has checked anything. */
  witness: HandlerStep | undefined;
  protected readonly script: Script;
  protected readonly stage: Stage;
  private readonly draws: Draws;
  private readonly arities: (number | undefined)[];
  private readonly needs: { events: boolean; changes: boolean };
  private readonly firstFeature: number;

  /** `number` is unique among the spec's steps. */
  constructor(script: Script, stage: Stage, number: number) {
    const { definition, system } = stage;
    this.script = script;
    this.stage = stage;
    this.draws = new Draws(script.inputs, definition);
    this.action = {
      key: script.name,
      params: this.draws.params,
      weight: script.weight,
      revertsByDesign: !!script.mustFail,
    };
    const guards = script.guards.map((guard) => guard.error);
    this.stats = new HandlerStats({ name: script.name, guards, mustRevert: script.mustFail });
    this.witness = script.mustFail ? undefined : this;
    this.arities = script.guards.map((guard) => system.errorArity(guard.error, guard.site));
    this.needs = {
      events: script.checks.length + script.updates.length > 0,
      changes: script.changes.length > 0 || script.noChange !== undefined,
    };
    this.canSucceed = !script.mustFail;
    this.firstFeature = OWN_FEATURES + (number << 8);
    this.properties = [...new Set(this.duties().map(([property]) => property))];
  }

  run(words: Uint32Array, before: number): Verdict {
    const { script, stats, stage } = this;
    const { system } = stage;
    const inputs = {} as Inputs;
    if (!this.ready(words, inputs)) return countStep(stage, stats, inputs.caller, Verdict.Skip);
    const prediction = this.predict(inputs);
    const allowed = prediction ? NONE : script.changes.map((rule) => rule.run(inputs));
    let result: unknown;
    let refusal: Refusal | undefined;
    try {
      result = system.perform(inputs.caller, () => script.call(inputs), this.needs);
    } catch (thrown) {
      if (!(thrown instanceof Refusal)) throw thrown;
      refusal = thrown;
    }
    if (result instanceof Promise)
      throw new SpecError(`The call of ${script.name} must not be async. Use an adapter.`, script.site);
    if (refusal) countStep(stage, stats, inputs.caller, Verdict.Revert, stage.judge.redact(refusal.error));
    else countStep(stage, stats, inputs.caller, Verdict.Success);
    if (system.caughtAssertion) stats.caught++;
    this.judgeOutcome(prediction, refusal);
    if (script.noChange) this.judgeChanges(script.noChange, script.site, NONE);
    if (prediction && !refusal) {
      this.stage.judge.diverged = true;
      return Verdict.Success;
    }
    if (!refusal)
      script.changes.forEach(({ property, site }, index) => void this.judgeChanges(property, site, allowed[index]));
    if (this.needs.events) this.follow(inputs, new CallOutcome(this.stage, before, result, refusal));
    return refusal ? Verdict.Revert : Verdict.Success;
  }

  witnessOf(property: Property): HandlerStats | undefined {
    return this.script.ofRefusals.includes(property) ? undefined : this.witness?.stats;
  }

  /** Changes `words` to draw that caller, if they can, and tells whom they draw. */
  callerOf(words: Uint32Array, caller: Address | undefined): Address | undefined {
    const inputs = {} as Inputs;
    return this.draws.draw(words, inputs, caller) ? inputs.caller : undefined;
  }

  /** Readies the call as a member of a bundle, unless it would be skipped or refused. `send` returns its error. */
  join(words: Uint32Array, caller: Address | undefined): { caller: Address; send(): string | undefined } | undefined {
    const { script, stage } = this;
    const inputs = {} as Inputs;
    if (!this.ready(words, inputs, caller)) return undefined;
    if (script.guards.some((guard) => guard.fails(inputs))) return undefined;
    const send = (): string | undefined => {
      const before = stage.runtime.state.mark();
      try {
        const needs = { events: script.updates.length > 0, changes: false };
        const result = stage.system.perform(inputs.caller, () => script.call(inputs), needs);
        const outcome = new CallOutcome(stage, before, result, undefined);
        for (const update of script.updates) stage.definition.model.change(() => update(inputs, outcome));
        return undefined;
      } catch (thrown) {
        if (thrown instanceof Refusal && !thrown.unexpected) return thrown.error;
        throw thrown;
      }
    };
    return { caller: inputs.caller, send };
  }

  store(words: Uint32Array): DrawnCall {
    const positions = {};
    const { caller, ...args } = this.draws.store(words, positions);
    const stored: DrawnCall = { action: this.script.name, args: Object.keys(args).length > 0 ? [args] : [], positions };
    const secrets = this.script.secrets.filter((name) => name in args);
    if (secrets.length > 0) stored.secrets = secrets;
    return typeof caller === "string" ? { ...stored, sender: caller } : stored;
  }

  restore(stored: StoredCall): Uint32Array {
    const [args = {}, ...more] = stored.args;
    if (typeof args !== "object" || args === null || Array.isArray(args) || more.length > 0) {
      throw new InputError(`The arguments of ${stored.action} must be one object of inputs by name.`);
    }
    return this.draws.restore(
      { ...(args as Record<string, Json>), caller: stored.sender },
      this.script.name,
      this.script.secrets,
    );
  }

  describe(words: Uint32Array): { text: string; sender?: string } {
    const { names } = this.stage.definition;
    const inputs = {} as Inputs;
    const runs = this.ready(words, inputs);
    const { caller, ...args } = inputs;
    const list = Object.entries(args).map(
      ([name, value]) => `${name}: ${this.script.secrets.includes(name) ? REDACTED : names.show(value, true)}`,
    );
    const text = `${this.script.name}(${list.join(", ")})${runs ? "" : " is skipped in this state"}`;
    return caller ? { text, sender: names.show(caller) } : { text };
  }

  outline(): StepOutline {
    const { name, purpose, call, source, skips, callers } = this.script;
    const rules = this.draws.rules();
    return {
      name,
      purpose,
      callers: callers ?? rules.find((input) => input.name === "caller")?.rule ?? "",
      call: source ?? sourceOf(call),
      inputs: rules
        .filter((input) => input.name !== "caller")
        .map((input) => (this.script.secrets.includes(input.name) ? { ...input, rule: REDACTED } : input)),
      skips: skips.map(sourceOf),
      checks: this.duties().map(([property, when]) => ({ id: property.name, when })),
    };
  }

  /** Fills `inputs`, and tells whether the step is to be taken. */
  protected ready(words: Uint32Array, inputs: Inputs, caller?: Address): boolean {
    const { skips, secrets, prepare } = this.script;
    if (!this.draws.draw(words, inputs, caller) || skips.some((skip) => skip(inputs))) return false;
    if (prepare && !prepare(inputs)) return false;
    for (const name of secrets) this.stage.secrets.mark(name, inputs[name]);
    return true;
  }

  private duties(): [Property, when: string][] {
    const { guards, rightError, mustRevert, mustSucceed, mustFail, noChange, changes, checks } = this.script;
    const duties: [Property, string][] = [];
    const isAlways = guards.length === 0 || mustFail || mustSucceed === rightError || mustSucceed === mustRevert;
    duties.push([mustSucceed, isAlways ? "every call" : "when no guard fails"]);
    if (noChange) duties.push([noChange, "every call"]);
    for (const property of new Set([rightError, mustRevert])) {
      if (property !== mustSucceed) duties.push([property, mustFail ? "every call" : "when a guard fails"]);
    }
    for (const { property } of changes) duties.push([property, "on success"]);
    for (const { property, when } of checks) duties.push([property, when === "always" ? "every call" : `on ${when}`]);
    return duties;
  }

  private predict(inputs: Inputs): Prediction | undefined {
    const { guards } = this.script;
    for (let index = 0; index < guards.length; index++) {
      const guard = guards[index];
      const answer = guard.fails(inputs);
      if (!answer) continue;
      const args = answer === true ? NONE : answer;
      const arity = this.arities[index];
      if (!Array.isArray(args) || (args !== ANY_ARGUMENTS && arity !== undefined && args.length !== arity)) {
        const wanted = arity === 0 ? "true" : `the error's ${arity ?? ""} arguments in an array (ANY stands for any)`;
        const got = this.stage.definition.names.show(answer);
        throw new SpecError(
          this.script.noChange && index === guards.length - 1
            ? `The gate's option \`args\` must return ${wanted}.`
            : `The guard for ${guard.error} must return false or ${wanted}, but returned ${got}.`,
          guard.site,
        );
      }
      this.stats.reach(index);
      this.stage.system.addFeature(this.firstFeature + (index & 0xff));
      return { guard, args };
    }
    return undefined;
  }

  private judgeOutcome(prediction: Prediction | undefined, refusal: Refusal | undefined): void {
    const { rightError, mustRevert, mustSucceed, mayRevert, name, site } = this.script;
    const { judge, definition } = this.stage;
    const got = (): string =>
      refusal ? `it reverted with ${definition.names.showCall(refusal.error, refusal.args)}` : "it succeeded";
    if (!prediction) {
      // A revert that is allowed may have come before any assert, so it checks nothing.
      if (refusal && mayRevert && refusal.error !== FAILED_ASSERT) return;
      judge.count(mustSucceed);
      if (!refusal) return;
      judge.fail(mustSucceed, name, site, () => ({
        detail: mayRevert ? `An assert failed in ${name}.` : `No guard of ${name} failed, but ${got()}.`,
        evidence: { kind: mayRevert ? "assert" : "outcome" },
      }));
      return;
    }
    const { guard, args } = prediction;
    judge.count(mustRevert);
    if (refusal) judge.count(rightError);
    const isRight = guard.error === refusal?.error && (args === ANY_ARGUMENTS || matches(refusal.args, args));
    if (refusal && (guard.error === "*" || isRight)) return;
    const expected = (): string =>
      args === ANY_ARGUMENTS && guard.error !== "*" ? guard.error : definition.names.showCall(guard.error, args);
    // One fault can give many wrong errors, but each guard that lets a call through is a fault of its own.
    const where = refusal ? name : `${name} past ${guard.error}`;
    judge.fail(refusal ? rightError : mustRevert, where, guard.site, () => ({
      detail: `Expected ${expected()} from ${name}, but ${got()}.`,
      evidence: { kind: "outcome", error: guard.error, args },
    }));
  }

  private judgeChanges(property: Property, site: Script["site"], allowed: readonly Location[]): void {
    const { judge, system, definition } = this.stage;
    judge.count(property);
    const change = system.strayChange(allowed, site);
    if (!change) return;
    judge.failCheck(property, this.script.name, site, () => ({
      detail: `${this.script.name} changed ${definition.names.relabel(change.text)}.`,
      evidence: { kind: "change", change },
    }));
  }

  /** The model follows the call, and then the checks see both. */
  private follow(inputs: Inputs, outcome: CallOutcome): void {
    const { judge, definition } = this.stage;
    const { updates, checks, name } = this.script;
    if (outcome.succeeded) for (const update of updates) definition.model.change(() => update(inputs, outcome));
    const otherwise = outcome.succeeded ? "revert" : "success";
    for (const check of checks)
      if (check.when !== otherwise) judge.check(check, name, () => check.run(inputs, outcome));
  }
}
