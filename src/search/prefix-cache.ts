import type { Step } from "./sequence.ts";

interface Rewindable {
  mark(): number;
  rewind(mark: number): void;
}

/** Remembers the steps last run from some state, so that a variation of them runs only from its first change. */
export class PrefixCache {
  private readonly history: Rewindable;
  private readonly steps: Step[] = [];
  /** The state before each step. */
  private readonly marks: number[] = [];

  constructor(history: Rewindable) {
    this.history = history;
  }

  /** Goes back to the first of `steps` that differs, but no further than `limit`, and returns its index. */
  seek(steps: readonly Step[], limit: number): number {
    let index = 0;
    while (index < limit && this.steps[index] === steps[index]) index++;
    if (index < this.steps.length) {
      this.history.rewind(this.marks[index]);
      this.steps.length = index;
      this.marks.length = index + 1;
    }
    return index;
  }

  /** To be called just before the step runs. */
  enter(step: Step): void {
    if (this.marks.length === this.steps.length) this.marks.push(this.history.mark());
    this.steps.push(step);
  }
}
