/** A negative control: a call that is seen to succeed, made again from the same state with one rule broken. */

import type { Verdict } from "../../../search/target.ts";
import { matches } from "../core/compare.ts";
import { DerivedBuilder } from "../core/derived.ts";
import { Refusal, requireFunction, SpecError } from "../core/errors.ts";
import type { GuardRow, Inputs } from "../core/handler.ts";
import { HandlerStep, type StepRules } from "../core/handler-step.ts";
import { sourceOf } from "../core/names.ts";
import type { SpecContext, SpecStep } from "../core/step.ts";
import { trial } from "../core/trial.ts";

export class ControlBuilder extends DerivedBuilder {
  #replace: ((inputs: Inputs) => object) | undefined;
  #act: ((inputs: Inputs) => unknown) | undefined;

  with(replace: (inputs: Inputs) => object): this {
    if (this.#replace) throw new SpecError(`${this.name} already has a with(). A control breaks one rule.`);
    this.#replace = requireFunction(replace, "The replacement");
    return this;
  }

  after(act: (inputs: Inputs) => unknown): this {
    if (this.#act) throw new SpecError(`${this.name} already has an after(). A control breaks one rule.`);
    this.#act = requireFunction(act, "The action");
    return this;
  }

  refusedWith(error: string, args?: GuardRow["fails"]): this {
    if (this.own.rows.mustFail) throw new SpecError(`${this.name} already has a refusedWith().`);
    this.own.refusedWith(error, args);
    return this;
  }

  step(context: SpecContext, number: number): SpecStep {
    const { name } = this;
    const replace = this.#replace;
    const act = this.#act;
    const [refusal] = this.own.rows.guards;
    const valid = this.rules(context.definition);
    if (!replace && !act) throw new SpecError(`The control ${name} breaks no rule. Add with() or after().`, valid.site);
    if (!refusal) throw new SpecError(`The control ${name} has no refusedWith().`, valid.site);
    const rules: StepRules = {
      ...valid,
      guards: [refusal],
      source: [act && `after ${sourceOf(act)}`, sourceOf(valid.call), replace && `with ${sourceOf(replace)}`]
        .filter(Boolean)
        .join(" "),
      prepare: (inputs) => {
        if (!valid.prepare?.(inputs)) return false;
        const replaced = this.#replacements(inputs, valid);
        if (!act && Object.entries(replaced).every(([key, value]) => matches(inputs[key], value))) return false;
        if (trial(context, inputs.caller, () => valid.call(inputs))) return false;
        Object.assign(inputs, replaced);
        return true;
      },
      call: (inputs) => {
        this.#breakState(inputs, refusal);
        return valid.call(inputs);
      },
    };
    return new ControlStep(rules, context, number);
  }

  #replacements(inputs: Inputs, { site }: StepRules): object {
    const replaced = this.#replace ? this.#replace(inputs) : {};
    if (typeof replaced !== "object" || replaced === null) {
      throw new SpecError(`with() of ${this.name} must return inputs by name, as in () => ({ amount: 0n }).`, site);
    }
    const unknown = Object.keys(replaced).find((key) => !(key in inputs));
    if (unknown) throw new SpecError(`${this.name} has no input ${unknown} to replace.`, site);
    return replaced;
  }

  /** A refusal on the way must not pass for the one that is required. */
  #breakState(inputs: Inputs, { error, site }: GuardRow): void {
    try {
      this.#act?.(inputs);
    } catch (thrown) {
      if (!(thrown instanceof Refusal)) throw thrown;
      if (error === "*") throw new SpecError(`after() of ${this.name} reverted with ${thrown.error}.`, site);
      throw new Refusal(`${thrown.error} in after(), before the call`);
    }
  }
}

class ControlStep extends HandlerStep {
  override run(words: Uint32Array, before: number): Verdict {
    this.context.checker.diverged = true;
    return super.run(words, before);
  }
}
