/**
 * From 1.8 on, forge makes each call of a test a transaction of its own unless `isolate` says otherwise. Cupel does that
 * only when the key asks for it, so it says when a failure depends on the choice.
 */

import { InputError } from "../../../support/errors.ts";
import type { StoredCall } from "../../subject.ts";
import type { HarnessPlan } from "../plan.ts";
import { HarnessSubject } from "../subject.ts";

export const PASSES_ISOLATED =
  "The failure goes away when each call is a transaction of its own, as in Foundry 1.8. Set isolate = true to run that way, or false to keep this way.";

/** The plan under isolation, if its config leaves that open. With FFI, a second set-up would run the commands again. */
export function isolatedPlan<Plan extends HarnessPlan>(plan: Plan): Plan | undefined {
  const { rules, outside } = plan;
  const isOpen = rules.dialect === "foundry" && rules.isolate === undefined && !outside?.ffi;
  return isOpen ? { ...plan, rules: { ...rules, isolate: true } } : undefined;
}

export function remarksOnIsolation(
  plan: HarnessPlan,
  findings: readonly { name: string; sequence: StoredCall[] }[],
): string[] {
  const isolated = isolatedPlan(plan);
  try {
    const subject = isolated && new HarnessSubject({ ...isolated, replaying: true });
    const passing = findings.filter(
      ({ sequence }) => subject?.explain(subject.restoreCalls(sequence)).failures.length === 0,
    );
    return passing.map(({ name }) => `${name}: ${PASSES_ISOLATED}`);
  } catch (error) {
    // What cannot even be set up under isolation does not pass there.
    if (error instanceof InputError) return [];
    throw error;
  }
}
