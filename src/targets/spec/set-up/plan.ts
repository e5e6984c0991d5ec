/** Finds the Solidity set-up that a spec names, and opens it. */

import type { Chain } from "../../../chain/index.ts";
import { type Build, listContracts, type Project } from "../../../project/index.ts";
import { InputError } from "../../../support/errors.ts";
import type { HarnessRules } from "../../harness/dialects.ts";
import { findSetUps, planSetUp, type SetUpSource } from "../../recording/set-ups.ts";
import type { ChainPlan } from "../../runtime/open-chain.ts";
import { type OpenedSetUp, openNamed } from "./names.ts";

/** It runs under the project's Foundry settings, and so does the rest of the spec. */
export interface SetUpPlan extends SetUpSource {
  rules: HarnessRules;
}

const USE = /\.\s*setUp\s*\(\s*["'`]([^"'`\n]+)["'`]/g;

/** `code` is the spec's, without comments. */
export async function findSetUp(project: Project, path: string, code: string): Promise<SetUpSource | undefined> {
  const names = [...new Set(Array.from(code.matchAll(USE), ([, name]) => name))];
  if (names.length === 0) return undefined;
  const found = findSetUps(await listContracts({ ...project, scope: "." }), names);
  if (found.length === 1) return found[0];
  throw new InputError(`${path} can start from one set-up, but names ${found.map(({ id }) => id).join(" and ")}.`);
}

export function setUpPlanOf(project: Project, build: Build, source: SetUpSource): SetUpPlan {
  return { ...source, rules: planSetUp(project, build, source).scene.rules };
}

export function openSetUpOf(
  plan: ChainPlan,
  { rules, ...source }: SetUpPlan,
  onChain?: (chain: Chain) => void,
): OpenedSetUp {
  const { build, outside, fork, seed } = plan;
  const opened = openNamed({ ...source, scene: { build, outside, fork, seed, contract: source.id, rules } }, onChain);
  const { skipped } = opened.deployment;
  if (skipped !== undefined)
    throw new InputError(`${source.name} skips itself, so no spec can start from it: ${skipped}`);
  return opened;
}
