/** A target as plain data: any thread or machine can open it, with no checkout and no compiler. */

import type { HarnessPlan } from "./harness/plan.ts";
import { loadChecks } from "./runtime/oracles/built-in.ts";
import type { OpenOptions } from "./runtime/target-plan.ts";
import { openGuarded } from "./secrets/guard.ts";
import type { SpecPlan } from "./spec/plan.ts";
import type { Subject } from "./subject.ts";

/** Every kind has a `name` that is unique in its project. */
export type Plan = HarnessPlan | SpecPlan;

export type { OpenOptions };

async function openKind(plan: Plan, options: OpenOptions): Promise<Subject> {
  if (plan.kind === "spec") return (await import("./spec/open.ts")).openSpec(plan, options);
  const { HarnessSubject } = await import("./harness/subject.ts");
  return new HarnessSubject(plan, options);
}

/** Deploys the target and returns it in the state after set-up. Throws `InputError` if set-up fails. */
export async function openSubject(plan: Plan, given: OpenOptions = {}): Promise<Subject> {
  const oracles = [...(await loadChecks(plan.checks ?? [])), ...(given.oracles ?? [])];
  return openGuarded(plan.outside?.root, { ...given, oracles }, (options) => openKind(plan, options));
}
