/** Foundry's `legacy_assertions`: a test contract fails when its own `failed()` says so, as in the first DSTest. */

import type { Oracle, StepInfo } from "../../runtime/oracle.ts";
import type { Runtime } from "../../runtime/runtime.ts";
import { ask, type Deployment } from "../deployment.ts";

export const OWN_FAILURE = "failed() returned true";

/** The shared flag is judged elsewhere, and DSTest's `failed()` repeats it. */
export function admitsFailure(deployment: Deployment): boolean {
  const { rules, chain } = deployment;
  return rules.asksFailed === true && !chain.cheats.failedFlag && ask(deployment, "failed() returns (bool)") === true;
}

export function legacyAssertionOracle(
  runtime: Runtime,
  deployment: Deployment,
  keyOf: (step: StepInfo) => string,
): Oracle {
  return {
    afterCall(step: StepInfo): void {
      if (!step.changed || !admitsFailure(deployment)) return;
      const key = keyOf(step);
      runtime.failures.report(`failed:${key}`, () => ({
        name: /([\w$]+)\(/.exec(key)?.[1] ?? key,
        message: OWN_FAILURE,
      }));
    },
  };
}
