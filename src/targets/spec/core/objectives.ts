import { Verdict } from "../../../search/target.ts";
import { CachedCheck } from "../../runtime/cached-check.ts";
import type { Objective, Oracle } from "../../runtime/oracle.ts";
import { Refusal, SpecError } from "./errors.ts";
import type { SpecContext } from "./step.ts";

/** The values that a spec wants maximised, as an oracle. One whose view reverts has no value in that state. */
export function objectives({ definition, runtime, checker }: SpecContext): Oracle {
  const all = definition.objectives.map(({ name, value, site }) => {
    const objective: Objective = { name, score: undefined };
    let score: bigint | undefined;
    const cached: CachedCheck = new CachedCheck(runtime, undefined, () => {
      try {
        const answer = value();
        if (typeof answer !== "bigint") throw new SpecError(`${name} must be a bigint, but is ${typeof answer}.`, site);
        score = answer;
      } catch (thrown) {
        if (!(thrown instanceof Refusal)) throw thrown;
        score = undefined;
      }
      cached.noteCheatcodes();
      if (checker.abandoned) cached.expire();
      return true;
    });
    const measure = (force: boolean): void => {
      cached.check(force);
      objective.score = score;
    };
    return { objective, measure };
  });
  return {
    objectives: all.map(({ objective }) => objective),
    atStart(): void {
      for (const { measure } of all) measure(true);
    },
    // A step that is undone, or that the model has not followed, leaves no state to score.
    afterCall({ verdict, probe }): void {
      const isKept = verdict === Verdict.Success && !checker.diverged && !runtime.failures.any;
      for (const { objective, measure } of all) {
        if (isKept) measure(probe);
        else objective.score = undefined;
      }
    },
  };
}
