/** Which assertion watches which contract, as plain data for a plan. */

import type { Artifact, Build } from "../project/build.ts";
import { InputError } from "../support/errors.ts";

export interface AssertionChoice {
  /** The assertion's `Artifact.id`. */
  artifact: string;
  /** A contract's name or an address. Default: the contract that is fuzzed. */
  adopter?: string;
  /** For each run of an assertion function. */
  gas?: number;
}

function hasTriggers({ kind, abi }: Artifact): boolean {
  return kind === "contract" && abi.some((item) => item.type === "function" && item.name === "triggers");
}

/** Whether it is plainly meant as an assertion, and so never a target. */
export function isAssertion(artifact: Artifact): boolean {
  return hasTriggers(artifact) && artifact.bases.includes("Assertion");
}

export function requireAssertion(artifact: Artifact): void {
  if (hasTriggers(artifact)) return;
  throw new InputError(`${artifact.id} is no assertion: that is a deployable contract with a triggers() function.`);
}

export function assertionName(text: string): string {
  return text.replace(/@[^@/]*$/, "");
}

/** Reads `NAME[@CONTRACT]`, where NAME may also be `path:Name`. */
export function chooseAssertion(build: Build, text: string, gas?: number): AssertionChoice {
  const [, name, adopter] = /^(.*?)(?:@([^@/]*))?$/s.exec(text) as RegExpExecArray;
  if (!name || adopter === "") throw new InputError(`--assertion takes NAME or NAME@CONTRACT, not "${text}".`);

  const named = build.artifacts.filter((artifact) => artifact.name === name || artifact.id === name);
  if (named.length === 0) {
    const known = build.artifacts.filter(hasTriggers).map((artifact) => artifact.name);
    throw new InputError(
      `There is no assertion named ${name}.${known.length > 0 ? ` There are: ${known.join(", ")}.` : ""}`,
    );
  }
  const ids = [...new Set(named.filter(hasTriggers).map((artifact) => artifact.id))];
  if (ids.length === 0) requireAssertion(named[0]);
  if (ids.length > 1) throw new InputError(`Several assertions are named ${name}. Choose one: ${ids.join(", ")}.`);
  return { artifact: ids[0], adopter, gas };
}
