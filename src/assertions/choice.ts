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

/** Whether the artifact is a deployable transaction assertion, and so never a harness or a target. */
export function isAssertion(artifact: Artifact): boolean {
  return (
    artifact.kind === "contract" &&
    artifact.bases.includes("Assertion") &&
    artifact.abi.some((item) => item.type === "function" && item.name === "triggers")
  );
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
    const known = build.artifacts.filter(isAssertion).map((artifact) => artifact.name);
    const hint = known.length > 0 ? `The assertions are: ${known.join(", ")}.` : "The build has no assertions.";
    throw new InputError(`There is no assertion named ${name}. ${hint}`);
  }
  const usable = named.filter(
    (artifact) =>
      artifact.kind === "contract" && artifact.abi.some((item) => item.type === "function" && item.name === "triggers"),
  );
  const ids = [...new Set(usable.map((artifact) => artifact.id))];
  if (ids.length === 0) {
    throw new InputError(`${named[0].id} is no assertion: that is a deployable contract with a triggers() function.`);
  }
  if (ids.length > 1) throw new InputError(`Several assertions are named ${name}. Choose one: ${ids.join(", ")}.`);
  return { artifact: ids[0], adopter, gas };
}
