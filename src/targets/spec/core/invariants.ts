/** A spec's global invariants, as an oracle. */

import { Verdict } from "../../../search/target.ts";
import { CachedCheck } from "../../runtime/cached-check.ts";
import type { Oracle, StepInfo } from "../../runtime/oracle.ts";
import type { Rule } from "./definition.ts";
import { doesNotRepeat } from "./errors.ts";
import type { SpecContext } from "./step.ts";

interface Invariant {
  rule: Rule<() => unknown>;
  cached: CachedCheck;
  held: boolean;
  /** Whether it held after set-up, once that is known. If it did not, no step is to blame for it. */
  heldAtStart: boolean | undefined;
}

export class Invariants implements Oracle {
  readonly #context: SpecContext;
  readonly #all: Invariant[];

  constructor(context: SpecContext) {
    const { runtime, definition, checker, system } = context;
    this.#context = context;
    this.#all = definition.invariants.map((rule) => {
      const run = system.repeatedly(rule.run);
      const evaluate = (): boolean => {
        invariant.held = checker.check(rule, "", run);
        invariant.cached.noteCheatcodes();
        // The judge must see each failure, to know whether the step may stay.
        if (checker.abandoned || !invariant.held) invariant.cached.expire();
        return !checker.abandoned;
      };
      const cached = new CachedCheck(runtime, rule.property, evaluate);
      const invariant: Invariant = { rule, cached, held: false, heldAtStart: undefined };
      return invariant;
    });
  }

  atStart(): void {
    for (const invariant of this.#all) {
      const { rule, cached } = invariant;
      cached.check(true);
      invariant.heldAtStart ??= invariant.held;
      if (invariant.heldAtStart === invariant.held || this.#context.checker.abandoned) continue;
      throw doesNotRepeat(`${rule.property.name} gave two answers in the state after set-up`, rule.site);
    }
  }

  /** A step that changed nothing cannot break them. */
  afterCall({ verdict, changed, probe }: StepInfo): void {
    const { checker } = this.#context;
    if (verdict === Verdict.Skip || checker.diverged) return;
    for (const { rule, cached, heldAtStart } of this.#all) {
      if (!heldAtStart) continue;
      if (changed) cached.check(probe);
      else checker.count(rule.property);
    }
  }
}
