/** Source coverage, from replaying what a campaign kept. */

import { type BranchCoverage, type CoverageRecorder, type FileCoverage, unrunCoverage } from "../chain/index.ts";
import {
  type Build,
  indexSource,
  listContracts,
  type Project,
  readSyntaxTrees,
  type SourceIndex,
  type SyntaxTrees,
  sourceIndexOf,
} from "../project/index.ts";
import type { Run } from "../report/model.ts";
import { isEdge } from "../search/batch.ts";
import type { Call, StepResult } from "../search/target.ts";
import { InputError } from "../support/errors.ts";
import { openSubject } from "../targets/plan.ts";
import type { Subject } from "../targets/subject.ts";
import { findClosestOperands } from "./closest-operands.ts";
import type { FuzzedTarget } from "./fuzz-target.ts";
import type { PlannedTarget } from "./workspace.ts";

const TEST_FILE = /(?:^|\/)(?:tests?|scripts?)\/|\.[ts]\.sol$/;

/** The builds of a run whose code that never ran is listed already. */
const listedBuilds = new WeakMap<Run, Set<Build>>();
/** The runs in which some target is itself test code. */
const runsWithTests = new WeakSet<Run>();

export async function addCoverage(
  run: Run,
  { plan }: PlannedTarget,
  { result, summary }: FuzzedTarget,
  showsBlockers: boolean,
): Promise<void> {
  let recorder: CoverageRecorder | undefined;
  // Opened anew, so that constructors and set-up are recorded too.
  const subject = await openSubject(plan, {
    onChain: (chain) => {
      recorder = chain.recordCoverage();
    },
  });
  if (!recorder || !subject.build) return;
  if (!plan.onlyDeploysByTests) runsWithTests.add(run);
  recorder.pause();
  recordSequences(subject, recorder, [...result.findings.map(({ calls }) => calls), ...result.corpus()]);
  const seed = BigInt(run.report.seed);
  const isWhole = showsBlockers && (await findClosestOperands(plan, seed, result, recorder.closestOperands()));
  const listed = listedBuilds.get(run) ?? new Set<Build>();
  const recorded = recorder.finish(listed.has(subject.build), new Set(summary.properties.map(({ name }) => name)));
  listedBuilds.set(run, listed.add(subject.build));
  const files = merge(run.coverage?.files ?? [], recorded, ({ path }) => path, mergeFile);
  run.coverage = {
    files: files.sort((a, b) => (a.path < b.path ? -1 : 1)),
    sources: { ...run.coverage?.sources, ...subject.build.sources },
    hasClosestOfAll: isWhole && run.coverage?.hasClosestOfAll !== false,
  };
}

/** A file that no target needs may not compile. It is then left out of the coverage, and the run goes on. */
async function treesOf(project: Project, paths: string[]): Promise<SyntaxTrees[]> {
  if (paths.length === 0) return [];
  try {
    return await readSyntaxTrees(project, paths);
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    const half = paths.length >> 1;
    if (half === 0) return [];
    return [...(await treesOf(project, paths.slice(0, half))), ...(await treesOf(project, paths.slice(half)))];
  }
}

/** Once every target has run: the project's contracts that none of them had count as not run. */
export async function addUnrunSources(run: Run, project: Project): Promise<void> {
  const { coverage } = run;
  if (!coverage) return;
  const indexes = new Map<string, SourceIndex>();
  for (const build of listedBuilds.get(run) ?? []) {
    for (const path of build.ownSources) indexes.set(path, sourceIndexOf(build, path));
  }
  // The other tests of a project are not what its harnesses are meant to cover.
  const outlines = await listContracts({ ...project, scope: "" });
  const unbuilt = outlines.filter(
    ({ path, kind }) => kind !== "interface" && !indexes.has(path) && !TEST_FILE.test(path),
  );
  const paths = [...new Set(unbuilt.map(({ path }) => path))];
  for (const { files } of await treesOf(project, paths)) {
    for (const { path, text, tree } of files.filter((file) => paths.includes(file.path))) {
      indexes.set(path, indexSource(tree, text));
      coverage.sources[path] = text;
    }
  }
  const known = new Map(coverage.files.map((file) => [file.path, file]));
  const unrun = [...indexes].map(([path, index]) => unrunCoverage(path, index, known.get(path)));
  const files = merge(
    coverage.files,
    unrun.filter(({ lines }) => lines.length > 0),
    ({ path }) => path,
    mergeFile,
  );
  const shown = files.filter(({ path }) => runsWithTests.has(run) || !TEST_FILE.test(path));
  coverage.files = shown.sort((a, b) => (a.path < b.path ? -1 : 1));
}

/**
 * Recording is many times slower than running. So each sequence is run once to learn which of its steps take a new
 * edge, and again to record those, and its last call, which is the one that it was kept for.
 */
function recordSequences(subject: Subject, recorder: CoverageRecorder, sequences: readonly Call[][]): void {
  const restart = (): void => {
    // A new batch forgets which checks could be skipped.
    subject.beginBatch([]);
    subject.reset();
  };
  const takesNewEdge = ({ features, featureCount }: StepResult): boolean =>
    features.subarray(0, featureCount).some(isEdge);

  restart();
  recorder.during(() => subject.check("start"));
  for (const calls of sequences) {
    const steps = [...calls.map((call) => (probe: boolean) => subject.run(call, probe)), () => subject.check("end")];
    restart();
    const matters = steps.map((step, index) => takesNewEdge(step(false)) || index === calls.length - 1);
    restart();
    for (const [index, step] of steps.entries()) {
      if (matters[index]) recorder.during(() => step(true));
      else step(false);
    }
  }
}

/** Items that share a key are paired in their order. */
function merge<T>(first: readonly T[], second: readonly T[], keyOf: (item: T) => unknown, add: (a: T, b: T) => T): T[] {
  const merged = [...first];
  const unpaired = new Map<unknown, number[]>();
  for (const [index, item] of first.entries()) unpaired.set(keyOf(item), [...(unpaired.get(keyOf(item)) ?? []), index]);
  for (const item of second) {
    const index = unpaired.get(keyOf(item))?.shift();
    if (index === undefined) merged.push(item);
    else merged[index] = add(merged[index], item);
  }
  return merged;
}

function mergeBranch(a: BranchCoverage, b: BranchCoverage): BranchCoverage {
  const counts: [number, number] = [a.counts[0] + b.counts[0], a.counts[1] + b.counts[1]];
  const blockers = counts.includes(0) ? [a.blocker, b.blocker].filter((blocker) => blocker !== undefined) : [];
  const gaps = blockers.map(({ distance }) => BigInt(distance));
  return { ...a, counts, blocker: blockers[gaps[1] < gaps[0] ? 1 : 0] };
}

function mergeFile(a: FileCoverage, b: FileCoverage): FileCoverage {
  const lines = merge(
    a.lines,
    b.lines,
    ({ line }) => line,
    (x, y) => ({ line: x.line, succeeded: x.succeeded + y.succeeded, reverted: x.reverted + y.reverted }),
  );
  const branches = merge(a.branches, b.branches, ({ line, text }) => `${line} ${text}`, mergeBranch);
  const functions = merge(
    a.functions,
    b.functions,
    ({ line, name }) => `${line} ${name}`,
    (x, y) => ({ ...x, hits: x.hits + y.hits }),
  );
  for (const items of [lines, branches, functions]) items.sort((x, y) => x.line - y.line);
  return { path: a.path, lines, branches, functions };
}
