/** From a project and the names that the user gave to the contracts that are to run as harnesses. */

import { NearbyConfigs } from "../../../project/config/fuzzer-files.ts";
import { isNamedBy, listContracts, type Outline, type Project } from "../../../project/index.ts";
import { InputError } from "../../../support/errors.ts";
import { type Candidate, findCandidates, medusaTargets, namedCandidate, namedOutline } from "./discovery.ts";
import { describeLeftOut, withoutLargeSuite } from "./left-out.ts";

export interface FoundHarnesses {
  /** With names, there is one for each, in their order. */
  candidates: Candidate[];
  /** The contracts in scope, and those outside it that are named. */
  outlines: Outline[];
  notes: string[];
}

export async function findHarnesses(
  project: Project,
  names: readonly string[],
  hasOtherTargets: boolean,
): Promise<FoundHarnesses> {
  const inScope = await listContracts(project);
  const nearby = new NearbyConfigs(project);
  const found = await (names.length > 0
    ? named(project, inScope, nearby, names)
    : searched(project, inScope, nearby, hasOtherTargets));
  const unused = found.candidates.flatMap(({ dialect, outline }) =>
    dialect === "combined" ? nearby.unused(outline) : [],
  );
  if (unused.length > 0) found.notes.push(`Not read, unless --config names one: ${[...new Set(unused)].join(", ")}.`);
  return found;
}

function isAmong(outlines: readonly Outline[], name: string): boolean {
  return outlines.some((outline) => isNamedBy(outline, name));
}

/** The harnesses of audits often lie outside the folders that the project builds. */
async function outOfScope(project: Project, inScope: readonly Outline[]): Promise<Outline[]> {
  const known = new Set(inScope.map(({ id }) => id));
  return (await listContracts({ ...project, scope: "." })).filter(({ id }) => !known.has(id));
}

async function named(
  project: Project,
  inScope: Outline[],
  nearby: NearbyConfigs,
  names: readonly string[],
): Promise<FoundHarnesses> {
  const missing = names.filter((name) => !isAmong(inScope, name));
  const elsewhere = missing.length > 0 ? await outOfScope(project, inScope) : [];
  const outlines = [...inScope, ...elsewhere.filter((outline) => missing.some((name) => isNamedBy(outline, name)))];
  const candidates: Candidate[] = [];
  for (const name of names) {
    const outline = namedOutline(name, outlines, project.configs);
    candidates.push(namedCandidate(await nearby.projectOf(outline), outline));
  }
  return { candidates, outlines, notes: [] };
}

async function searched(
  project: Project,
  inScope: Outline[],
  nearby: NearbyConfigs,
  hasOtherTargets: boolean,
): Promise<FoundHarnesses> {
  // A file out there that cannot be read is no reason to stop.
  const elsewhere =
    project.scope === "" && project.kind !== "plain"
      ? await outOfScope(project, inScope).catch((error) => (error instanceof InputError ? [] : Promise.reject(error)))
      : [];
  const groups = new Map<Project, Outline[]>([[project, []]]);
  for (const outline of inScope) {
    const own = outline.kind === "contract" ? await nearby.projectOf(outline) : project;
    groups
      .set(own, groups.get(own) ?? [])
      .get(own)
      ?.push(outline);
  }
  const listed = [...groups.keys()]
    .flatMap(({ configs }) => medusaTargets(configs))
    .filter((name) => !isAmong(inScope, name));
  const outlines = [...inScope, ...elsewhere.filter((outline) => listed.some((name) => isNamedBy(outline, name)))];
  const all = findCandidates(groups, outlines, hasOtherTargets);
  const notes = describeLeftOut(project, inScope, elsewhere, all);
  return { candidates: withoutLargeSuite(all, notes), outlines, notes };
}
