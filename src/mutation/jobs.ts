/** The work of a mutation run, as jobs that any thread can do. */

import type { JobRunner } from "../support/job-pool.ts";
import {
  type ComparisonResult,
  Differences,
  type Exploration,
  type ExploredSystem,
  type MutantComparison,
} from "./differences.ts";
import type { Baseline, Suite } from "./judge.ts";
import { type MutantTrial, type MutantTrialResult, type Retrial, Trials } from "./trials.ts";

/** What each kind of job is given, and what it gives. */
export interface JobKinds {
  baseline: [judge: number, Baseline];
  trial: [MutantTrial, MutantTrialResult];
  retrial: [Retrial, [check: string, id: number][]];
  exploration: [Exploration, ExploredSystem | undefined];
  comparison: [MutantComparison, ComparisonResult];
}

export type MutationJob = { [Kind in keyof JobKinds]: { kind: Kind; input: JobKinds[Kind][0] } }[keyof JobKinds];

export function jobRunnerOf(suite: Suite): JobRunner<MutationJob, unknown> {
  const trials = new Trials(suite);
  const differences = new Differences(suite);
  return (job) => {
    // The stages take turns, and the engines of the one that waits would only hold memory.
    (job.kind === "exploration" || job.kind === "comparison" ? trials : differences).warm.clear();
    switch (job.kind) {
      case "baseline":
        return trials.baseline(job.input);
      case "trial":
        return trials.try(job.input);
      case "retrial":
        return trials.retry(job.input);
      case "exploration":
        return differences.explore(job.input);
      case "comparison":
        return differences.compare(job.input);
    }
  };
}
