/** The table of the kinds of target, and the way from a plan to an open target. */

import type { Chain } from "../chain/index.ts";
import { auditKind } from "./audit/kind.ts";
import { diffKind } from "./diff/kind.ts";
import { harnessKind } from "./harness/kind.ts";
import type { TargetChoice, TargetKind } from "./kind.ts";
import { loadChecks } from "./runtime/oracles/built-in.ts";
import type { OpenOptions, TargetPlan } from "./runtime/target-plan.ts";
import { openGuarded } from "./secrets/guard.ts";
import { specKind } from "./spec/kind.ts";
import type { Subject } from "./subject.ts";
import { loadTraces } from "./trace-cache.ts";

export type { OpenOptions, TargetPlan as Plan };

/** The first kind that owns a choice plans it. The harness owns any, so it comes last. */
export const KINDS: readonly TargetKind[] = [auditKind, diffKind, specKind, harnessKind];

export function kindOf(choice: TargetChoice): TargetKind {
  return KINDS.find((kind) => kind.owns(choice)) as TargetKind;
}

/** Deploys the target and returns it in the state after set-up. Throws `InputError` if set-up fails. */
export async function openSubject<Plan extends TargetPlan>(plan: Plan, options: OpenOptions = {}): Promise<Subject> {
  const kind = KINDS.find(({ name }) => name === plan.kind);
  if (!kind) throw new Error(`There is no kind of target named ${plan.kind}.`);
  const oracles = [...(await loadChecks(plan.checks ?? [])), ...(options.oracles ?? [])];
  const onChain = (chain: Chain): void => {
    if (!plan.replaying) loadTraces(plan, chain);
    options.onChain?.(chain);
  };
  return openGuarded(plan.outside?.root, { onChain, oracles }, (guarded) => kind.open(plan, guarded));
}
