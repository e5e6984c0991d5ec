/** Builds the mutants that no switch can hold. Those that no judge runs together share a build. */

import { type Build, buildProject, CompileError, type Project } from "../project/index.ts";
import type { Judge } from "./judge.ts";
import type { Catalogue, MutantCandidate } from "./mutants.ts";

export interface FurtherBuilds {
  /** Each has the build of every judge that it changes. */
  rebuilds: Map<number, Build>[];
  /** For each mutant that compiles: its build, and the judges that may run it. */
  placed: Map<MutantCandidate, { rebuild: number; judges: Set<number> }>;
  refused: Map<MutantCandidate, string>;
}

const LOADS_BY_NAME = /\b(getCode|getDeployedCode|deployCode(To)?)\s*\(\s*"/;

function contractOf({ plan }: Judge): string | undefined {
  return "contract" in plan ? (plan.contract as string) : undefined;
}

/** The files whose code a judge can run. */
function filesOf(judge: Judge, catalogue: Catalogue): Set<string> {
  const { sources } = judge.plan.build;
  const contract = judge.kind === "tests" ? contractOf(judge) : undefined;
  const imported = contract === undefined ? [] : [...catalogue.closureOf(contract.slice(0, contract.lastIndexOf(":")))];
  const isWhole = imported.length > 0 && !imported.some((path) => LOADS_BY_NAME.test(sources[path] ?? ""));
  return new Set(isWhole ? imported : Object.keys(sources));
}

/**
 * The same contracts as in these judges' builds, from other sources. Judges that shared a build still do. `alsoFor` names
 * further contracts that a judge of unit tests needs.
 */
export async function rebuild(
  project: Project,
  judges: ReadonlyMap<number, Judge>,
  progress?: (message: string) => void,
  alsoFor: (judge: number) => string[] = () => [],
): Promise<Map<number, Build>> {
  const builds = new Map<number, Build>();
  for (const old of new Set([...judges.values()].map(({ plan }) => plan.build))) {
    const users = [...judges].filter(([, { plan }]) => plan.build === old);
    const deployable = old.artifacts.filter(({ creation }) => creation.object !== "").map(({ id }) => id);
    const contracts = users.flatMap(([index, judge]) =>
      judge.kind === "tests" ? [judge.plan.contract, ...alsoFor(index)] : deployable,
    );
    const build =
      contracts.length > 0 ? await buildProject(project, { contracts: [...new Set(contracts)], progress }) : old;
    for (const [index] of users) builds.set(index, build);
  }
  return builds;
}

/** `project` has the settings of the common build, and no overlay. */
export async function buildUnswitched(
  project: Project,
  judges: readonly Judge[],
  candidates: readonly MutantCandidate[],
  catalogue: Catalogue,
  progress?: (message: string) => void,
): Promise<FurtherBuilds> {
  const files = judges.map((judge) => filesOf(judge, catalogue));
  const judgesOf = ({ mutant }: MutantCandidate): number[] =>
    [...judges.keys()].filter((index) => files[index].has(mutant.file));
  const groups: MutantCandidate[][] = [];
  for (const candidate of candidates) {
    const own = judgesOf(candidate);
    const isApart = (other: MutantCandidate): boolean =>
      other.mutant.file !== candidate.mutant.file && !judgesOf(other).some((index) => own.includes(index));
    const group = groups.find((members) => members.every(isApart));
    if (group) group.push(candidate);
    else groups.push([candidate]);
  }

  const further: FurtherBuilds = { rebuilds: [], placed: new Map(), refused: new Map() };
  for (const group of groups) {
    const overlay = Object.fromEntries(group.map((candidate) => [candidate.mutant.file, candidate.edited()]));
    const changed = new Map(group.flatMap(judgesOf).map((index) => [index, judges[index]]));
    try {
      const builds = await rebuild({ ...project, variant: { ...project.variant, overlay } }, changed, progress);
      const index = builds.size > 0 ? further.rebuilds.push(builds) - 1 : 0;
      for (const candidate of group)
        further.placed.set(candidate, { rebuild: index, judges: new Set(judgesOf(candidate)) });
    } catch (error) {
      if (!(error instanceof CompileError)) throw error;
      if (group.length === 1) further.refused.set(group[0], error.diagnostics[0].message);
      else groups.push(...group.map((candidate) => [candidate]));
    }
  }
  return further;
}
