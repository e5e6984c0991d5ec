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
import type { SpecContext, SpecStep, StepOutline } from "./step.ts";

/** What one step is held to. A handler gives one set of rules for its role, and one for the outsiders of its gate. */
export interface StepRules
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

/** A handler's call whose inputs have been drawn. */
export interface ReadyCall {
  caller: Address;
  call(): unknown;
  /** Has the model follow a call that succeeded. */
  update(result: unknown): void;
  /** Does both, and returns the error if the call is refused. */
  send(): string | undefined;
}

interface Prediction {
  guard: GuardRow;
  args: readonly unknown[];
}

const NONE: readonly never[] = [];
const OWN_FEATURES = 3 << 22;

export class HandlerStep implements SpecStep {
  readonly action: Action;
  readonly properties: readonly Property[];
  readonly canSucceed: boolean;
  stats: HandlerStats;
  /** The step that must have succeeded before this one has checked anything. */
  witness: HandlerStep | undefined;
  protected readonly rules: StepRules;
  protected readonly context: SpecContext;
  readonly #draws: Draws;
  readonly #arities: (number | undefined)[];
  readonly #needs: { events: boolean; changes: boolean };
  readonly #firstFeature: number;

  /** `number` is unique among the spec's steps. */
  constructor(rules: StepRules, context: SpecContext, number: number) {
    const { definition, system } = context;
    this.rules = rules;
    this.context = context;
    this.#draws = new Draws(rules.inputs, definition);
    this.action = {
      key: rules.name,
      params: this.#draws.params,
      weight: rules.weight,
      revertsByDesign: !!rules.mustFail,
    };
    const guards = rules.guards.map((guard) => guard.error);
    this.stats = new HandlerStats({ name: rules.name, guards, mustRevert: rules.mustFail });
    this.witness = rules.mustFail ? undefined : this;
    this.#arities = rules.guards.map((guard) => system.errorArity(guard.error, guard.site));
    this.#needs = {
      events: rules.checks.length + rules.updates.length > 0,
      changes: rules.changes.length > 0 || rules.noChange !== undefined,
    };
    this.canSucceed = !rules.mustFail;
    this.#firstFeature = OWN_FEATURES + (number << 8);
    this.properties = [...new Set(this.#duties().map(([property]) => property))];
  }

  run(words: Uint32Array, before: number): Verdict {
    const { rules, stats, context } = this;
    const { system } = context;
    const inputs = {} as Inputs;
    if (!this.ready(words, inputs)) return countStep(context, stats, inputs.caller, Verdict.Skip);
    const prediction = this.#predict(inputs);
    const allowed = prediction ? NONE : rules.changes.map((rule) => rule.run(inputs));
    const answer = system.attempt(inputs.caller, () => rules.call(inputs), this.#needs);
    const refusal = answer instanceof Refusal ? answer : undefined;
    const result = refusal ? undefined : answer;
    if (result instanceof Promise)
      throw new SpecError(`The call of ${rules.name} must not be async. Use an adapter.`, rules.site);
    if (refusal) countStep(context, stats, inputs.caller, Verdict.Revert, context.checker.redact(refusal.error));
    else countStep(context, stats, inputs.caller, Verdict.Success);
    if (system.caughtAssertion) stats.caught++;
    this.#judgeOutcome(prediction, refusal);
    if (rules.noChange) this.#judgeChanges(rules.noChange, rules.site, NONE);
    if (prediction && !refusal) {
      this.context.checker.diverged = true;
      return Verdict.Success;
    }
    if (!refusal)
      rules.changes.forEach(({ property, site }, index) => void this.#judgeChanges(property, site, allowed[index]));
    if (this.#needs.events) this.#follow(inputs, new CallOutcome(this.context, before, result, refusal));
    return refusal ? Verdict.Revert : Verdict.Success;
  }

  witnessOf(property: Property): HandlerStats | undefined {
    return this.rules.ofRefusals.includes(property) ? undefined : this.witness?.stats;
  }

  /** Changes `words` to draw that caller, if they can, and tells whom they draw. */
  callerOf(words: Uint32Array, caller: Address | undefined): Address | undefined {
    const inputs = {} as Inputs;
    return this.#draws.draw(words, inputs, caller) ? inputs.caller : undefined;
  }

  /** Readies the call as a part of a larger step, unless it would be skipped or refused. */
  join(words: Uint32Array, caller: Address | undefined): ReadyCall | undefined {
    const { rules, context } = this;
    const inputs = {} as Inputs;
    if (!this.ready(words, inputs, caller)) return undefined;
    if (rules.guards.some((guard) => guard.fails(inputs))) return undefined;
    const before = context.runtime.state.mark();
    const call = (): unknown => rules.call(inputs);
    const update = (result: unknown): void => {
      const outcome = new CallOutcome(context, before, result, undefined);
      for (const apply of rules.updates) context.definition.model.change(() => apply(inputs, outcome));
    };
    const send = (): string | undefined => {
      try {
        update(context.system.perform(inputs.caller, call, { events: rules.updates.length > 0, changes: false }));
        return undefined;
      } catch (thrown) {
        if (thrown instanceof Refusal && !thrown.unexpected) return thrown.error;
        throw thrown;
      }
    };
    return { caller: inputs.caller, call, update, send };
  }

  store(words: Uint32Array): DrawnCall {
    const positions = {};
    const { caller, ...args } = this.#draws.store(words, positions);
    const stored: DrawnCall = { action: this.rules.name, args: Object.keys(args).length > 0 ? [args] : [], positions };
    const secrets = this.rules.secrets.filter((name) => name in args);
    if (secrets.length > 0) stored.secrets = secrets;
    return typeof caller === "string" ? { ...stored, sender: caller } : stored;
  }

  restore(stored: StoredCall): Uint32Array {
    const [args = {}, ...more] = stored.args;
    if (typeof args !== "object" || args === null || Array.isArray(args) || more.length > 0) {
      throw new InputError(`The arguments of ${stored.action} must be one object of inputs by name.`);
    }
    return this.#draws.restore(
      { ...(args as Record<string, Json>), caller: stored.sender },
      this.rules.name,
      this.rules.secrets,
    );
  }

  describe(words: Uint32Array): { text: string; sender?: string } {
    const { names } = this.context.definition;
    const inputs = {} as Inputs;
    const runs = this.ready(words, inputs);
    const { caller, ...args } = inputs;
    const list = Object.entries(args).map(
      ([name, value]) => `${name}: ${this.rules.secrets.includes(name) ? REDACTED : names.show(value, true)}`,
    );
    const text = `${this.rules.name}(${list.join(", ")})${runs ? "" : " is skipped in this state"}`;
    return caller ? { text, sender: names.show(caller) } : { text };
  }

  outline(): StepOutline {
    const { name, purpose, call, source, skips, callers } = this.rules;
    const inputRules = this.#draws.rules();
    return {
      name,
      purpose,
      callers: callers ?? inputRules.find((input) => input.name === "caller")?.rule ?? "",
      call: source ?? sourceOf(call),
      inputs: inputRules
        .filter((input) => input.name !== "caller")
        .map((input) => (this.rules.secrets.includes(input.name) ? { ...input, rule: REDACTED } : input)),
      skips: skips.map(sourceOf),
      checks: this.#duties().map(([property, when]) => ({ id: property.name, when })),
    };
  }

  /** Fills `inputs`, and tells whether the step is to be taken. */
  protected ready(words: Uint32Array, inputs: Inputs, caller?: Address): boolean {
    const { skips, secrets, prepare } = this.rules;
    if (!this.#draws.draw(words, inputs, caller) || skips.some((skip) => skip(inputs))) return false;
    if (prepare && !prepare(inputs)) return false;
    for (const name of secrets) this.context.secrets.mark(name, inputs[name]);
    return true;
  }

  #duties(): [Property, when: string][] {
    const { guards, rightError, mustRevert, mustSucceed, mustFail, noChange, changes, checks } = this.rules;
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

  #predict(inputs: Inputs): Prediction | undefined {
    const { guards } = this.rules;
    for (let index = 0; index < guards.length; index++) {
      const guard = guards[index];
      const answer = guard.fails(inputs);
      if (!answer) continue;
      const args = answer === true ? NONE : answer;
      const arity = this.#arities[index];
      if (!Array.isArray(args) || (args !== ANY_ARGUMENTS && arity !== undefined && args.length !== arity)) {
        const wanted = arity === 0 ? "true" : `the error's ${arity ?? ""} arguments in an array (ANY stands for any)`;
        const got = this.context.definition.names.show(answer);
        throw new SpecError(
          this.rules.noChange && index === guards.length - 1
            ? `The gate's option \`args\` must return ${wanted}.`
            : `The guard for ${guard.error} must return false or ${wanted}, but returned ${got}.`,
          guard.site,
        );
      }
      this.stats.reach(index);
      this.context.system.addFeature(this.#firstFeature + (index & 0xff));
      return { guard, args };
    }
    return undefined;
  }

  #judgeOutcome(prediction: Prediction | undefined, refusal: Refusal | undefined): void {
    const { rightError, mustRevert, mustSucceed, mayRevert, name, site } = this.rules;
    const { checker, definition } = this.context;
    const got = (): string =>
      refusal ? `it reverted with ${definition.names.showCall(refusal.error, refusal.args)}` : "it succeeded";
    if (!prediction) {
      // A revert that is allowed may have come before any assert, so it checks nothing.
      if (refusal && mayRevert && refusal.error !== FAILED_ASSERT) return;
      checker.count(mustSucceed);
      if (!refusal) return;
      checker.fail(mustSucceed, name, site, () => ({
        detail: mayRevert ? `An assert failed in ${name}.` : `No guard of ${name} failed, but ${got()}.`,
        evidence: { kind: mayRevert ? "assert" : "outcome" },
      }));
      return;
    }
    const { guard, args } = prediction;
    checker.count(mustRevert);
    if (refusal) checker.count(rightError);
    const isRight = guard.error === refusal?.error && (args === ANY_ARGUMENTS || matches(refusal.args, args));
    if (refusal && (guard.error === "*" || isRight)) return;
    const expected = (): string =>
      args === ANY_ARGUMENTS && guard.error !== "*" ? guard.error : definition.names.showCall(guard.error, args);
    // One fault can give many wrong errors, but each guard that lets a call through is a fault of its own.
    const where = refusal ? name : `${name} past ${guard.error}`;
    checker.fail(refusal ? rightError : mustRevert, where, guard.site, () => ({
      detail: `Expected ${expected()} from ${name}, but ${got()}.`,
      evidence: { kind: "outcome", error: guard.error, args },
    }));
  }

  #judgeChanges(property: Property, site: StepRules["site"], allowed: readonly Location[]): void {
    const { checker, system, definition } = this.context;
    checker.count(property);
    const change = system.strayChange(allowed, site);
    if (!change) return;
    checker.failCheck(property, this.rules.name, site, () => ({
      detail: `${this.rules.name} changed ${definition.names.relabel(change.text)}.`,
      evidence: { kind: "change", change },
    }));
  }

  /** The model follows the call, and then the checks see both. */
  #follow(inputs: Inputs, outcome: CallOutcome): void {
    const { checker, definition } = this.context;
    const { updates, checks, name } = this.rules;
    if (outcome.succeeded) for (const update of updates) definition.model.change(() => update(inputs, outcome));
    const otherwise = outcome.succeeded ? "revert" : "success";
    for (const check of checks)
      if (check.when !== otherwise) checker.check(check, name, () => check.run(inputs, outcome));
  }
}
