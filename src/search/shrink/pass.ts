import type { Step } from "../sequence.ts";
import type { Action, Call, StepResult, Target } from "../target.ts";

export interface Progress {
  readonly actions: readonly Action[];
  /** The best so far. It may be shorter than the candidate that was accepted, if that failed early. */
  steps: readonly Step[];
  /** Runs the steps and probes the last, without judging them. */
  inspect(steps: readonly Step[]): { result: StepResult; target: Target };
  split?(call: Call): Call[] | undefined;
}

/** Yields candidates that are strictly simpler than `progress.steps`, and is told whether each was accepted. */
export type Proposals<Result = void> = Generator<readonly Step[], Result, boolean>;
export type Pass = (progress: Progress) => Proposals;
