/** Tells before the build, which can take minutes, that a contract's set-up will lack its RPC URL. */

import { readEnvironment } from "../project/environment.ts";
import type { Outline, Project } from "../project/project.ts";
import { InputError } from "../support/errors.ts";
import { resolveEndpoint } from "./endpoint.ts";
import { type ForkFlags, planFork } from "./plan.ts";

export interface Foreseen {
  project: Project;
  outline: Outline;
  /** Whose config keys apply. */
  dialect: string;
}

/** Throws only if every one of them would fail, since the others could still run. Makes no request. */
export function requireEndpoints(contracts: readonly Foreseen[], flags: ForkFlags | undefined): void {
  const reasons = contracts.map((contract) => whyNoEndpoint(contract, flags));
  if (reasons.length === 0 || reasons.includes(undefined)) return;
  throw new InputError(`${contracts[0].outline.name} forks a chain in its set-up. ${reasons[0]}`);
}

function whyNoEndpoint({ project, outline, dialect }: Foreseen, flags: ForkFlags | undefined): string | undefined {
  const plan = planFork(project, flags, dialect);
  const names = plan.configured === undefined ? [] : [plan.configured];
  for (const { kind, name } of outline.endpoints) {
    // forge-std and forge know URLs for some aliases that no config names.
    if (kind === "alias") names.push(...(Object.hasOwn(plan.aliases, name) ? [name] : []));
    else if (plan.given === undefined && readEnvironment(project.root)[name] === undefined) {
      return `Set the environment variable ${name} to the RPC URL.`;
    }
  }
  try {
    for (const name of names) resolveEndpoint(plan, name);
  } catch (error) {
    if (error instanceof InputError) return error.message;
    throw error;
  }
  return undefined;
}
