/** Source coverage, from replaying what a campaign kept. */

import type { BranchCoverage, CoverageRecorder, FileCoverage } from "../chain/index.ts";
import type { Run } from "../report/model.ts";
import { openSubject } from "../targets/plan.ts";
import type { FuzzedTarget } from "./fuzz-target.ts";
import type { PlannedTarget } from "./workspace.ts";

export async function addCoverage(run: Run, { plan }: PlannedTarget, { result }: FuzzedTarget): Promise<void> {
  let recorder: CoverageRecorder | undefined;
  // Opened anew, so that constructors and set-up are recorded too.
  const subject = await openSubject(plan, {
    onChain: (chain) => {
      recorder = chain.recordCoverage();
    },
  });
  if (!recorder || !subject.build) return;
  for (const sequence of [...result.corpus(), ...result.findings.map(({ calls }) => calls)]) {
    // A new batch forgets which checks could be skipped.
    subject.beginBatch([]);
    subject.reset();
    subject.check("start");
    for (const call of sequence) subject.run(call, true);
    subject.check("end");
  }
  const files = merge(run.coverage?.files ?? [], recorder.finish(), ({ path }) => path, mergeFile);
  run.coverage = {
    files: files.sort((a, b) => (a.path < b.path ? -1 : 1)),
    sources: { ...run.coverage?.sources, ...subject.build.sources },
  };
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
  const gaps = blockers.map(({ left, right }) => (BigInt(left) - BigInt(right)) ** 2n);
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
