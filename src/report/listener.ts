import type { CampaignProgress, SearchBudget } from "../campaign/types.ts";

/** Hears what depends on the clock or the machine, and so has no place in a report. */
export interface RunListener {
  say(message: string): void;
  warn(message: string): void;
  /** Asks the user. With nobody to ask, the answer is no. */
  confirm(question: string): Promise<boolean>;
  started(target: string, budget: SearchBudget, position: { index: number; count: number }): void;
  progressed(progress: CampaignProgress): void;
  /** `calls` is the length of its sequence. */
  found(name: string, calls: number): void;
  /** `cutShort`: the clock or a signal ended it. */
  finished(result: { calls: number; seconds: number; cutShort: boolean }): void;
}

function ignore(): void {}

export const silentListener: RunListener = {
  say: ignore,
  warn: ignore,
  confirm: async () => false,
  started: ignore,
  progressed: ignore,
  found: ignore,
  finished: ignore,
};
