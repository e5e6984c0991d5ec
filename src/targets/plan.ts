/** A target as plain data: any thread or machine can open it, with no checkout and no compiler. */

import type { HarnessPlan } from "./harness/plan.ts";
import type { Subject } from "./subject.ts";

/** Every kind has a `name` that is unique in its project. */
export type Plan = HarnessPlan;

/** Deploys the target and returns it in the state after set-up. Throws `InputError` if set-up fails. */
export async function openSubject(plan: Plan): Promise<Subject> {
  const { openHarness } = await import("./harness/open.ts");
  return openHarness(plan);
}
