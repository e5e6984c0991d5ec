/** What is derived from a handler and starts from a call of it that would succeed: a control, or a tampering. */

import { type Definition, splitLabel } from "./definition.ts";
import { here, type Site, SpecError } from "./errors.ts";
import { HandlerBuilder, type Inputs } from "./handler.ts";
import type { StepRules } from "./handler-step.ts";
import type { SpecContext, SpecStep } from "./step.ts";
import { rulesOf } from "./step-rules.ts";

export abstract class DerivedBuilder {
  readonly name: string;
  readonly site: Site = here();
  /** Holds the inputs, conditions and weight that it adds to those of the handler. */
  protected readonly own: HandlerBuilder;
  readonly #handler: HandlerBuilder;
  #label: string;

  constructor(definition: Definition, label: string, handler: unknown) {
    if (!(handler instanceof HandlerBuilder)) throw new SpecError("After the label comes what s.handler() returned.");
    const [name, purpose] = splitLabel(label, "zeroDeposit: A deposit of nothing is refused");
    this.name = name;
    this.#label = label;
    this.#handler = handler;
    this.own = new HandlerBuilder(definition, name, purpose);
  }

  /** `number` is unique among the spec's steps. */
  abstract step(context: SpecContext, number: number): SpecStep;

  inputs(sources: Record<string, unknown>): this {
    this.own.inputs(sources);
    return this;
  }

  id(label: string): this {
    this.#label = label;
    return this;
  }

  skipIf(condition: (inputs: Inputs) => unknown): this {
    this.own.skipIf(condition);
    return this;
  }

  weight(weight: number): this {
    this.own.weight(weight);
    return this;
  }

  /** The handler's rules under this name, with none of its checks. The step is skipped where a guard fails. */
  protected rules(definition: Definition): StepRules {
    const [base] = rulesOf(this.#handler, definition);
    const { name, purpose, site, rows } = this.own;
    const property = definition.property(this.#label, site);
    const repeated = rows.inputs.find((input) => base.inputs.some((other) => other.name === input.name));
    if (repeated) throw new SpecError(`${base.name} already draws ${repeated.name}.`, repeated.site);
    return {
      ...base,
      name,
      purpose,
      site,
      weight: rows.weight,
      inputs: [...base.inputs, ...rows.inputs],
      skips: [...base.skips, ...rows.skips],
      prepare: (inputs) => !base.guards.some((guard) => guard.fails(inputs)),
      guards: [],
      changes: [],
      updates: [],
      checks: [],
      mustFail: true,
      rightError: property,
      mustRevert: property,
      mustSucceed: property,
    };
  }
}
