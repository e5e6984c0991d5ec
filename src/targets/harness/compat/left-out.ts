/** What looks like a harness and is not run, in words for the user. */

import { isNamedBy, type Outline, type Project } from "../../../project/index.ts";
import { testFilters } from "../../../project/test-filters.ts";
import { DIALECTS } from "../dialects.ts";
import {
  type Candidate,
  CRYTIC_NAME,
  hasFoundryCampaign,
  hasPrefixed,
  isFoundryTest,
  marksOf,
  medusaTargets,
} from "./discovery.ts";

const MAX_STATELESS_CONTRACTS = 10;
const MAX_SHOWN_NAMES = 5;

/** Notes on what looks like a harness, and is neither a candidate nor part of one. */
export function describeLeftOut(
  { configs }: Project,
  inScope: readonly Outline[],
  elsewhere: readonly Outline[],
  found: readonly Candidate[],
): string[] {
  const passes = testFilters(configs.foundry?.values);
  const used = new Set(found.flatMap(({ outline }) => [outline.id, ...outline.bases]));
  const companions = found.flatMap(({ project }) => medusaTargets(project.configs));
  const prefixes = [...marksOf(configs).prefixes, ...marksOf({}).prefixes];
  const isLeftOut = (outline: Outline): boolean =>
    outline.kind === "contract" &&
    !used.has(outline.id) &&
    !companions.some((name) => isNamedBy(outline, name)) &&
    (isFoundryTest(outline, configs)
      ? hasFoundryCampaign(outline, passes)
      : hasPrefixed(outline, prefixes) || (CRYTIC_NAME.test(outline.name) && outline.functions.length > 0));
  const describe = (outlines: readonly Outline[], reason: string): string[] => {
    const names = [...new Set(outlines.filter(isLeftOut).map(({ name }) => name))];
    if (names.length === 0) return [];
    const shown = names.slice(0, MAX_SHOWN_NAMES).join(", ");
    const more = names.length > MAX_SHOWN_NAMES ? ` and ${names.length - MAX_SHOWN_NAMES} more` : "";
    return [`Left out, since ${reason}: ${shown}${more}. To run one, name it with --contract.`];
  };
  const missing = medusaTargets(configs).filter(
    (name) => ![...inScope, ...elsewhere].some((one) => isNamedBy(one, name)),
  );
  return [
    ...describe(inScope, "the rules in use do not mark them as harnesses"),
    ...describe(elsewhere, "they lie outside the project's source and test folders"),
    ...(found.length === 0 && missing.length > 0
      ? [`${configs.medusa?.path} names ${missing.join(", ")}, which is not in scope.`]
      : []),
  ];
}

/** A protocol's whole test suite takes many minutes to compile, and its harnesses should not wait for that. */
export function withoutLargeSuite(candidates: Candidate[], notes: string[]): Candidate[] {
  const stateful = candidates.filter(
    ({ outline, dialect }) => dialect !== "foundry" || hasPrefixed(outline, DIALECTS.foundry.invariantPrefixes),
  );
  const others = candidates.length - stateful.length;
  if (stateful.length === 0 || others <= MAX_STATELESS_CONTRACTS) return candidates;
  notes.push(
    `${others} contracts that have only stateless tests are left out. ` +
      "To fuzz some, name them with --contract, or give their file or folder.",
  );
  return stateful;
}
