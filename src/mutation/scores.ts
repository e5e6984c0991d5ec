/** From what the judges and searches found to the report's verdicts and scores. */

import type { Witness } from "./differences.ts";
import type { Baseline, Judge } from "./judge.ts";
import type { MutantCandidate } from "./mutants.ts";
import type { CheckReport, FileScore, JudgedMutant, MutantStatus, Score } from "./results.ts";
import { holds } from "./syntax.ts";
import type { Standing } from "./verdicts.ts";

const CHECK_KINDS = { tests: "test", properties: "property", cases: "case" } as const;

function differenceOf({ failure, premise }: Witness, isRelayed: boolean): string {
  if (premise) return `If at the last call ${premise.text}, then ${failure.message}`;
  return isRelayed ? `If tx.origin is not the sender, then ${failure.message}` : failure.message;
}

/** Whether the mutant's condition has only ever come out one way, so that nothing is known of the other. */
function hasUnrunBranch(
  { mutant, branches }: MutantCandidate,
  standings: ReadonlyMap<MutantCandidate, Standing>,
): boolean {
  return branches.some((branch) => {
    const inside = [...standings].filter(([other]) => other.mutant.file === mutant.file && holds(branch, other.mutant));
    const unrun = inside.filter(([, { judges, isExplored }]) => judges.size === 0 && !isExplored);
    // A branch that only ever reverts at its first guard has not been run either.
    return 2 * unrun.length > inside.length;
  });
}

/** A mutant is indistinct only if a search has run it and seen nothing. */
export function verdictOf(
  candidate: MutantCandidate,
  standings: ReadonlyMap<MutantCandidate, Standing>,
  judges: readonly Judge[],
): JudgedMutant {
  const { mutant } = candidate;
  const standing = standings.get(candidate) as Standing;
  const { killers, witness, isCompared } = standing;
  if (killers.length > 0) return { ...mutant, status: "killed", killedBy: killers[0] };
  if (standing.judges.size === 0) return { ...mutant, status: "unreached" };
  if (!witness && isCompared && hasUnrunBranch(candidate, standings)) return { ...mutant, status: "unreached" };
  if (!witness)
    return isCompared ? { ...mutant, status: "indistinct" } : { ...mutant, status: "survived", sequence: [] };
  return {
    ...mutant,
    status: "survived",
    setUp: judges[witness.judge].plan.name + (witness.isEarly ? ", up to its first call to the contracts" : ""),
    sequence: witness.sequence.map((call, index) => ({
      ...call,
      text: witness.steps[index].text,
      from: witness.steps[index].sender,
    })),
    difference: differenceOf(witness, standing.isRelayed),
    ...(witness.premise && { premise: witness.premise.text }),
  };
}

export function scoreOf(mutants: readonly JudgedMutant[], isScored: boolean): Score {
  const count = (wanted: MutantStatus): number => mutants.filter(({ status }) => status === wanted).length;
  const [killed, survived, unreached, indistinct] = [
    count("killed"),
    count("survived"),
    count("unreached"),
    count("indistinct"),
  ];
  const scored = killed + survived + unreached;
  // Rounding down keeps 100 for a suite that misses nothing.
  const score = isScored && scored > 0 ? Math.floor((1000 * killed) / scored) / 10 : null;
  return { score, killed, survived, unreached, indistinct };
}

function groupedBy(mutants: readonly JudgedMutant[], key: "file" | "function"): [string, JudgedMutant[]][] {
  const groups = new Map<string, JudgedMutant[]>();
  for (const mutant of mutants) groups.get(mutant[key])?.push(mutant) ?? groups.set(mutant[key], [mutant]);
  return [...groups];
}

export function fileScores(mutants: readonly JudgedMutant[], isScored: boolean): FileScore[] {
  return groupedBy(mutants, "file").map(([file, inFile]) => ({
    file,
    ...scoreOf(inFile, isScored),
    functions: groupedBy(inFile, "function").map(([name, inFunction]) => ({ name, ...scoreOf(inFunction, isScored) })),
  }));
}

/** `kills` pairs a check with the index of a mutant. A failure that no check declares, such as an `assert`, is added. */
export function checkReports(
  judges: readonly Judge[],
  baselines: readonly Baseline[],
  kills: readonly [string, number][],
): CheckReport[] {
  const checks = new Map<string, CheckReport>();
  for (const [index, baseline] of baselines.entries()) {
    for (const name of baseline.checks) checks.set(name, { name, kind: CHECK_KINDS[judges[index].kind], kills: [] });
  }
  for (const [name, mutant] of kills.toSorted(([a, first], [b, second]) => first - second || (a < b ? -1 : 1))) {
    const kind = judges.find(({ plan }) => `${name}.`.startsWith(`${plan.name}.`))?.kind ?? "properties";
    if (!checks.has(name)) checks.set(name, { name, kind: CHECK_KINDS[kind], kills: [] });
    checks.get(name)?.kills.push(mutant);
  }
  return [...checks.values()];
}
