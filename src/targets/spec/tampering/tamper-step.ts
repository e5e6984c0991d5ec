/** Makes one valid claim, and tries it and all of its mutations, each from the same state. */

import { Random } from "../../../search/random.ts";
import { Verdict } from "../../../search/target.ts";
import { HandlerStats } from "../../runtime/stats.ts";
import { matches } from "../core/compare.ts";
import { countStep } from "../core/count.ts";
import { FAILED_ASSERT, Refusal, type Site, SpecError } from "../core/errors.ts";
import type { Inputs } from "../core/handler.ts";
import { HandlerStep, type StepRules } from "../core/handler-step.ts";
import type { SpecEvidence } from "../core/property-checker.ts";
import type { SpecContext } from "../core/step.ts";
import { NO_NEEDS, trial } from "../core/trial.ts";
import type { Claim } from "./api.ts";
import type { Mutation, MutationContext, ProofStatement, Valid } from "./mutations.ts";

export type Submit = (claim: Claim<unknown, ProofStatement>, inputs: Inputs) => unknown;

/** Mutations that are held to one outcome. */
export interface MutationFamily {
  name: string;
  derive(valid: Valid, mutating: MutationContext, inputs: Inputs): Mutation[];
  /** The refusals that will do; any, if it is empty. Undefined where the claim must be accepted. */
  errors: readonly string[] | undefined;
  isReplay?: boolean;
  site: Site;
}

interface Rows {
  make(inputs: Inputs): Valid;
  send: Submit;
  families: readonly MutationFamily[];
}

/** A claim that got the wrong answer. */
interface Miss extends Pick<MutationFamily, "errors" | "site"> {
  name: string;
  refusal: Refusal | undefined;
  send(): void;
}

const SAID_FALSE = new Refusal("false");
const MAX_LISTED = 5;

export class TamperStep extends HandlerStep {
  readonly #rows: Rows;

  constructor(rules: StepRules, rows: Rows, context: SpecContext, number: number) {
    super(rules, context, number);
    this.#rows = rows;
    const tried = rows.families.map(({ name }) => name);
    this.stats = new HandlerStats({ name: rules.name, guards: tried, mustRevert: true });
  }

  override run(words: Uint32Array): Verdict {
    const { rules, context, stats } = this;
    const inputs = {} as Inputs;
    if (!this.ready(words, inputs)) return countStep(context, stats, inputs.caller, Verdict.Skip);
    context.checker.diverged = true;
    context.checker.count(rules.mustRevert);
    const misses = this.#findMisses(inputs);
    countStep(
      context,
      stats,
      inputs.caller,
      Verdict.Revert,
      misses.length > 0 ? "a wrong answer" : "every forgery refused",
    );
    if (misses.length > 0) this.#report(misses, inputs);
    return Verdict.Revert;
  }

  #findMisses(inputs: Inputs): Miss[] {
    const { rules, context } = this;
    const original = { name: "nothing changed", errors: undefined, site: rules.site };
    let valid: Valid;
    try {
      // As a call, since a prover may keep what it makes.
      valid = context.system.perform(inputs.caller, () => this.#rows.make(inputs), NO_NEEDS) as Valid;
    } catch (thrown) {
      if (thrown instanceof Refusal) return [{ ...original, refusal: thrown, send: () => {} }];
      throw thrown;
    }
    if (valid?.proof === undefined || typeof valid.statement !== "object" || valid.statement === null) {
      throw new SpecError(`valid() of ${rules.name} must return { proof, statement: { … } }.`, rules.site);
    }
    const send = (): void => this.#submit(valid, inputs);
    const refusal = trial(context, inputs.caller, send);
    // If the original is refused, so is every mutation, and that proves nothing.
    return refusal ? [{ ...original, refusal, send }] : this.#tryMutations(valid, inputs);
  }

  #submit({ proof, statement }: Claim<unknown, ProofStatement>, inputs: Inputs): void {
    const result = this.#rows.send({ proof, statement }, inputs);
    if (result instanceof Promise) {
      throw new SpecError(`submit() of ${this.rules.name} must not be async. Use an adapter.`, this.rules.site);
    }
    if (result === false) throw SAID_FALSE;
  }

  #tryMutations(valid: Valid, inputs: Inputs): Miss[] {
    const { context } = this;
    const mutating = { random: new Random(inputs.variation as bigint), actors: context.definition.actors };
    const misses: Miss[] = [];
    for (const [index, { derive, errors, isReplay, site }] of this.#rows.families.entries()) {
      for (const { name, proof = valid.proof, statement = valid.statement } of derive(valid, mutating, inputs)) {
        const isSame = matches(proof, valid.proof) && matches(statement, valid.statement);
        const isInOrder = (): boolean => matches(Object.keys(statement), Object.keys(valid.statement));
        if (isSame && !isReplay && (errors || isInOrder())) continue;
        const send = (): void => {
          if (isReplay) this.#submit(valid, inputs);
          this.#submit({ proof, statement }, inputs);
        };
        const refusal = trial(context, inputs.caller, send);
        if (context.checker.abandoned) return [];
        this.stats.reach(index);
        if (!isRight(refusal, errors)) misses.push({ name, errors, site, refusal, send });
      }
    }
    return misses;
  }

  /** One fault lets many mutations through, so they are one finding. Only the first is sent again, for the trace. */
  #report(misses: readonly Miss[], { caller }: Inputs): void {
    const { rules, context } = this;
    const [first, ...rest] = misses.toSorted((a, b) => Number(!!a.refusal) - Number(!!b.refusal));
    const { name, errors, refusal, site } = first;
    try {
      context.system.perform(caller, first.send, NO_NEEDS);
    } catch (thrown) {
      if (!(thrown instanceof Refusal)) throw thrown;
    }
    const where = errors ? (refusal ? "a wrong refusal" : "an accepted forgery") : "a refused valid claim";
    context.checker.fail(rules.mustRevert, where, site, () => {
      const got = refusal && context.definition.names.showCall(refusal.error, refusal.args);
      const answer = refusal === SAID_FALSE ? "false" : got;
      const wanted = errors ? errors.join(" or ") || "a refusal" : "acceptance";
      const others = [...new Set(rest.map((miss) => miss.name))].filter((other) => other !== name);
      const more = others.length > MAX_LISTED ? `; ${others.length - MAX_LISTED} more` : "";
      const also = others.length > 0 ? ` Also wrong: ${others.slice(0, MAX_LISTED).join("; ")}${more}.` : "";
      return {
        detail: `With ${name}, expected ${wanted}, but ${answer ? `got ${answer}` : "it was accepted"}.${also}`,
        evidence: evidenceOf(first),
      };
    });
  }
}

function isRight(refusal: Refusal | undefined, errors: MutationFamily["errors"]): boolean {
  if (!errors || !refusal) return !errors && !refusal;
  if (errors.includes(refusal.error)) return true;
  return (errors.length === 0 || errors.includes("*")) && refusal.error !== FAILED_ASSERT;
}

function evidenceOf({ errors, refusal }: Miss): SpecEvidence | undefined {
  if (refusal === SAID_FALSE) return undefined;
  if (!errors) return { kind: "outcome" };
  if (refusal?.error === FAILED_ASSERT) return { kind: "assert" };
  if (errors.length === 1) return { kind: "outcome", error: errors[0] };
  return refusal ? undefined : { kind: "outcome", error: "*" };
}
