import type { Step } from "../sequence.ts";
import type { Action, Call, StepResult, Target } from "../target.ts";

export interface Inspection {
  result: StepResult;
  target: Target;
  /** The last step as it ran, signed. */
  step: Step;
}

export interface ShrinkState {
  readonly actions: readonly Action[];
  /** The best so far. It may be shorter than the candidate that was accepted, if that failed early. */
  steps: readonly Step[];
  /** Runs the steps and logs the last one's comparisons, without judging them. */
  inspect(steps: readonly Step[], logComparisons?: boolean): Inspection;
  /** Whether a pass that inspects much must stop. */
  spent(): boolean;
  split?(call: Call): Call[] | undefined;
}

/** Yields candidates that are strictly simpler than `progress.steps`, and is told whether each was accepted. */
export type Candidates<Result = void> = Generator<readonly Step[], Result, boolean>;
export type Pass = (progress: ShrinkState) => Candidates;
