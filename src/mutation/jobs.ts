/** The work of a mutation run, as jobs that any thread can do. */

import type { JobRunner } from "../support/job-pool.ts";
import {
  type Comparison,
  type ComparisonResult,
  Differences,
  type Exploration,
  type ExploredSystem,
} from "./differences.ts";
import type { Baseline, Suite } from "./judge.ts";
import { type Retrial, type Trial, type TrialResult, Trials } from "./trials.ts";

/** What each kind of job is given, and what it gives. */
export interface JobKinds {
  baseline: [judge: number, Baseline];
  trial: [Trial, TrialResult];
  retrial: [Retrial, [check: string, id: number][]];
  exploration: [Exploration, ExploredSystem | undefined];
  comparison: [Comparison, ComparisonResult];
}

export type Job = { [Kind in keyof JobKinds]: { kind: Kind; input: JobKinds[Kind][0] } }[keyof JobKinds];

export function jobRunnerOf(suite: Suite): JobRunner<Job, unknown> {
  const trials = new Trials(suite);
  const differences = new Differences(suite);
  return (job) => {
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
