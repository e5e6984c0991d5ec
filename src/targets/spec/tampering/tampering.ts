/** Collects the rows of one tampering. `Tampering` in the API is its typed face. */

import { DerivedBuilder } from "../core/derived.ts";
import { here, requireFunction, type Site, SpecError } from "../core/errors.ts";
import type { Inputs } from "../core/handler.ts";
import { sourceOf } from "../core/names.ts";
import { Range } from "../core/pools.ts";
import type { SpecContext, SpecStep } from "../core/step.ts";
import type { MutationKind } from "./api.ts";
import { MUTATIONS, type Mutation, permutations, type Valid } from "./mutations.ts";
import { type MutationFamily, type Submit, TamperStep } from "./tamper-step.ts";

/** It seeds the choice of bits and of other values. */
const VARIATION = { name: "variation", source: new Range(0n, 0xffffffffn) };

export class TamperingBuilder extends DerivedBuilder {
  #make: ((inputs: Inputs) => Valid) | undefined;
  #send: Submit | undefined;
  readonly #families: MutationFamily[] = [];

  valid(make: (inputs: Inputs) => Valid): this {
    this.#make = requireFunction(make, "The valid claim");
    return this;
  }

  submit(send: Submit): this {
    this.#send = requireFunction(send, "The submission");
    return this;
  }

  refuses(kind: MutationKind, ...errors: string[]): this {
    if (!Object.hasOwn(MUTATIONS, kind)) {
      throw new SpecError(`${kind} is not one of ${Object.keys(MUTATIONS).join(", ")}.`);
    }
    this.#families.push({ name: kind, derive: MUTATIONS[kind], errors, isReplay: kind === "replay", site: here() });
    return this;
  }

  forge(name: string, mutate: (claim: Valid, inputs: Inputs) => Partial<Valid>, ...errors: string[]): this {
    requireFunction(mutate, "A mutation");
    const site = here();
    const derive: MutationFamily["derive"] = (valid, _, inputs) => [mutationOf(name, mutate(valid, inputs), site)];
    this.#families.push({ name, derive, errors, site });
    return this;
  }

  anyOrder(): this {
    this.#families.push({ name: "anyOrder", derive: permutations, errors: undefined, site: here() });
    return this;
  }

  step(context: SpecContext, number: number): SpecStep {
    const { name } = this;
    const make = this.#make;
    const send = this.#send;
    const families = this.#families;
    const rules = this.rules(context.definition);
    const { site } = rules;
    if (!make || !send) throw new SpecError(`The tampering ${name} has no ${make ? "submit" : "valid"}().`, site);
    if (!families.some(({ errors }) => errors)) {
      throw new SpecError(`The tampering ${name} tries no mutation. Add refuses() or forge().`, site);
    }
    if (rules.inputs.some((input) => input.name === VARIATION.name)) {
      throw new SpecError(`A tampering draws the input ${VARIATION.name} itself. Rename the other one.`, site);
    }
    for (const family of families)
      for (const error of family.errors ?? []) context.system.errorArity(error, family.site);
    const inputs = [...rules.inputs, { ...VARIATION, site }];
    return new TamperStep({ ...rules, inputs, source: sourceOf(send) }, { make, send, families }, context, number);
  }
}

function mutationOf(name: string, parts: Partial<Valid>, site: Site): Mutation {
  if (parts?.proof === undefined && parts?.statement === undefined) {
    throw new SpecError(`The mutation "${name}" must return { proof }, { statement } or both.`, site);
  }
  return { name, proof: parts.proof, statement: parts.statement };
}
