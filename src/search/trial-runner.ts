import type { Explorer } from "./explorer.ts";
import { PrefixCache } from "./prefix-cache.ts";
import type { Step } from "./sequence.ts";
import type { Comparisons, StepResult } from "./target.ts";

/** Runs variations of one sequence, within a budget of calls. */
export class TrialRunner {
  readonly explorer: Explorer;
  /** The session's count of calls at which to give up. */
  deadline: number;
  /** The comparisons of the last call that was run. */
  log: Comparisons = { entries: new Uint32Array(0), count: 0 };
  private readonly prefix: PrefixCache;

  /** Sequences start from the session's current state. */
  constructor(explorer: Explorer, budget: number) {
    this.explorer = explorer;
    this.prefix = new PrefixCache(explorer.session);
    this.deadline = explorer.session.calls + budget;
  }

  get spent(): boolean {
    return this.explorer.session.calls >= this.deadline;
  }

  /** Replaces what is left of the budget. */
  allow(calls: number): void {
    this.deadline = this.explorer.session.calls + calls;
  }

  run(steps: readonly Step[], logComparisons = true, beforeLast?: () => void): StepResult {
    const result = this.explorer.session.play(this.prefix, steps, logComparisons, beforeLast);
    this.log = result.comparisons;
    return result;
  }
}
