/** A whole mutation run: list the mutants, build them, have the suite judge them, and search the survivors. */

import { resolve } from "node:path";
import type { Witness } from "../mutation/differences.ts";
import { listMutants } from "../mutation/mutants.ts";
import type { JudgedMutant, MutationReport, MutationRun } from "../mutation/results.ts";
import { checkReports, fileScores, scoreOf, verdictOf } from "../mutation/scores.ts";
import { type StageProgress, type Standing, Verdicts } from "../mutation/verdicts.ts";
import { isFile } from "../project/files.ts";
import { openProject } from "../project/index.ts";
import { silentListener } from "../report/listener.ts";
import { counted } from "../report/text.ts";
import { InputError } from "../support/errors.ts";
import { listOf } from "../targets/runtime/warnings.ts";
import { TestFolder } from "./exported-tests.ts";
import { unlessInterrupted } from "./fuzz.ts";
import type { MutateOptions } from "./mutation-judges.ts";
import { prepareSuite, type ReadySuite } from "./mutation-suite.ts";
import { writeKillingTests } from "./mutation-tests.ts";
import { DEFAULT_SEED, setupOf, withConfig } from "./options.ts";
import { messageOf, withoutRoot } from "./problems.ts";
import { ReportFiles } from "./report-files.ts";

export interface MutationOptions extends MutateOptions {
  onProgress?(progress: StageProgress): void;
}

function emptyReport(seed: bigint): MutationReport {
  const lists = { files: [], checks: [], mutants: [], skipped: [], warnings: [], errors: [] };
  return {
    version: 1,
    status: "error",
    interrupted: undefined,
    seed: String(seed),
    ...scoreOf([], false),
    calls: 0,
    builds: 0,
    ...lists,
  };
}

/** Fills in the report, and gives the survivors that have a sequence. */
function settle(
  { report }: MutationRun,
  candidates: Awaited<ReturnType<typeof listMutants>>["candidates"],
  { suite, baselines, standings, refused }: ReadySuite,
  verdicts: Verdicts,
  isScored: boolean,
): Map<JudgedMutant, Standing & { witness: Witness }> {
  const survivors = new Map<JudgedMutant, Standing & { witness: Witness }>();
  const indexes = new Map<number, number>();
  for (const candidate of candidates) {
    const standing = standings.get(candidate);
    const isOpen = standing && standing.killers.length === 0 && standing.judges.size > 0 && !standing.witness;
    if (!standing || (report.interrupted && isOpen)) {
      const reason = standing ? "The run was interrupted." : `It does not compile: ${refused.get(candidate)}`;
      report.skipped.push({ ...candidate.mutant, reason });
      continue;
    }
    const mutant = verdictOf(candidate, standings, suite.judges);
    indexes.set(candidate.id, report.mutants.push(mutant) - 1);
    if (mutant.status === "survived" && standing.witness)
      survivors.set(mutant, { ...standing, witness: standing.witness });
  }
  const firstKills = [...standings.values()].flatMap(({ id, killers }) =>
    killers.map((check): [string, number] => [check, id]),
  );
  const kills = [...firstKills, ...verdicts.laterKills].map(([check, id]): [string, number] => [
    check,
    indexes.get(id) as number,
  ]);
  Object.assign(report, scoreOf(report.mutants, isScored));
  report.calls = suite.judges.reduce(
    (sum, judge) => sum + (judge.kind === "properties" ? judge.calls : 0),
    verdicts.calls,
  );
  report.builds = 1 + suite.rebuilds.length;
  report.files = fileScores(report.mutants, isScored);
  report.checks = checkReports(suite.judges, baselines, kills);
  return survivors;
}

async function mutateProject(
  run: MutationRun,
  path: string,
  flags: MutationOptions,
  files: ReportFiles,
): Promise<void> {
  const { report } = run;
  if (isFile(path) && !path.endsWith(".sol")) throw new InputError(`${path} is not a folder or a .sol file.`);
  const named = await openProject(path, { config: flags.config });
  // The path chooses what is mutated. The whole project judges.
  const project = { ...named, scope: "" };
  const options = withConfig("mutate", flags, project);
  const { listener = silentListener, signal, since, seed = DEFAULT_SEED } = options;
  const progress = (message: string): void => listener.say(message);
  const warn = (message: string): void => void report.warnings.push({ message: withoutRoot(message, run.root) });
  run.root = project.root;
  run.minScore = options.minScore;
  files.prepare(project.root, options);
  report.seed = String(seed);
  if (options.calls === 0 && options.minScore !== undefined) {
    throw new InputError(
      "--min-score needs a score, and --calls 0 gives none: without a search, equivalent mutants cannot be told apart.",
    );
  }
  const folder = options.out === undefined ? undefined : new TestFolder(project, options.out);

  const catalogue = await unlessInterrupted(listMutants(project, { within: named.scope, since, progress }), signal);
  const { candidates, sources } = catalogue;
  run.sources = sources;
  if (candidates.length === 0 && since !== undefined)
    return warn(`No line that has changed since ${since} can be mutated.`);
  if (candidates.length === 0) {
    throw new InputError(
      `There is nothing to mutate in ${named.scope || "the project"}. Tests, harnesses, mocks and dependencies are never mutated.`,
    );
  }
  progress(`${counted(candidates.length, "mutant")} in ${counted(Object.keys(sources).length, "file")}`);
  const setup = setupOf("mutate", project, project.root, options);
  const ready = await unlessInterrupted(prepareSuite(project, catalogue, setup, options, seed), signal);
  const { suite, baselines, workers, standings } = ready;
  for (const error of ready.errors) report.errors.push({ message: withoutRoot(messageOf(error), run.root) });
  ready.warnings.forEach(warn);
  if (workers.resumed > 0) progress("Going on from where an earlier run was interrupted");

  const spent = suite.judges.reduce((sum, judge) => sum + (judge.kind === "properties" ? judge.calls : 0), 0);
  const budget = { calls: options.calls && Math.max(1, options.calls - spent), seconds: options.time };
  const verdicts = new Verdicts(suite, baselines, [...standings.values()], workers, {
    budget,
    signal,
    onProgress: options.onProgress,
  });
  try {
    if (baselines.every(({ runs }) => runs.length === 0)) {
      const cause =
        options.calls === 0
          ? "with --calls 0, a harness or a spec needs regression cases or a corpus"
          : "every check was skipped";
      throw new InputError(`Nothing judged the mutants: ${cause}.`);
    }
    await verdicts.reach();
  } finally {
    await workers.close(signal?.aborted === true);
  }
  if (signal?.aborted) report.interrupted = true;
  const survivors = settle(run, candidates, ready, verdicts, options.calls !== 0 && !report.interrupted);
  if (verdicts.unsound.size > 0) {
    warn(
      `A longer search breaks these without any mutant, which cupel fuzz would show: ${listOf([...verdicts.unsound].sort())}.`,
    );
  }
  if (
    report.mutants.length > 0 &&
    report.unreached === report.mutants.length &&
    since === undefined &&
    !report.interrupted
  ) {
    report.errors.push({ message: "Nothing was tested: the suite runs none of the mutated code." });
  }
  if (folder && survivors.size > 0 && !report.interrupted) {
    run.testCommand = await writeKillingTests(folder, ready, verdicts.systems, survivors, {
      ffi: options.ffi,
      progress,
      warn,
    });
  }
}

/** It prints nothing and never throws: what went wrong is in `report.errors`. */
export async function runMutate(path: string, flags: MutationOptions = {}): Promise<MutationRun> {
  const run: MutationRun = { report: emptyReport(flags.seed ?? DEFAULT_SEED), root: resolve(path), sources: {} };
  const { report } = run;
  const files = new ReportFiles();
  const fail = (error: unknown): void => {
    report.errors.push({ message: withoutRoot(messageOf(error), run.root) });
    report.status = "error";
  };
  await mutateProject(run, path, flags, files).catch(fail);
  if (flags.signal?.aborted) report.interrupted = true;
  const { minScore } = run;
  if (report.interrupted && minScore !== undefined)
    report.errors.push({ message: "The run was interrupted, so there is no score to hold against --min-score." });
  const isLow = minScore !== undefined && report.score !== null && report.score < minScore;
  report.status = report.errors.length > 0 ? "error" : isLow ? "failed" : "passed";
  const page = async (): Promise<string> => (await import("../report/html/mutation.ts")).mutationPage(run);
  await files.write("html", page, flags.listener).catch(fail);
  return run;
}
