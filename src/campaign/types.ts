import type { Counters } from "../search/counters.ts";
import type { Call, Failure } from "../search/target.ts";
import type { StoredCall, Subject } from "../targets/subject.ts";
import type { BatchRunner } from "./runner.ts";

/** The campaign ends at the first limit that it meets. With none, it runs until it is aborted. */
export interface SearchBudget {
  calls?: number;
  iterations?: number;
  seconds?: number;
}

export interface CampaignOptions {
  subject: Subject;
  seed: bigint;
  budget: SearchBudget;
  /** `count` includes the calling thread. The others start once the run has lasted a moment, and open `plan`. */
  threads?: { count: number; plan: unknown };
  /** Takes every batch, in place of this thread and `threads`. The campaign closes it. */
  runner?: BatchRunner;
  /** Sequences to start from. Calls that no longer fit are left out. Replaying them is not counted as calls. */
  corpus?: readonly (readonly StoredCall[])[];
  /** Keys of failures that are not to be reported. */
  knownFailures?: readonly string[];
  /** The most candidates that the shrinker tries for one finding. */
  shrinkLimit?: number;
  /** Ends the campaign with the batch that has the first finding. */
  stopOnFinding?: boolean;
  /** Ends the campaign soon, with the result so far. */
  signal?: AbortSignal;
  /** At most ten times a second. It must not use the subject. */
  onProgress?(progress: CampaignProgress): void;
  /** In the order of `findings`. It may use the subject until it settles. */
  onFinding?(finding: CampaignFinding): void | Promise<void>;
  /** It is called after `onFinding` for that finding, and may use the subject likewise. */
  onVariant?(finding: CampaignFinding, variant: CampaignVariant): void | Promise<void>;
  /** Gets what was done before an error of the input, such as a fork's, ends the search. The corpus is saved too. */
  onBreak?(counts: { calls: number; iterations: number; edges: number }): void;
  /** About twice a minute while the corpus grows, and at the end: for saving it. */
  onCorpus?(corpus: StoredCall[][]): void | Promise<void>;
}

export interface CampaignProgress {
  calls: number;
  iterations: number;
  seconds: number;
  /** Branch directions taken. */
  edges: number;
}

export interface CampaignFinding {
  /** The failure as the shrunk sequence causes it. */
  failure: Failure;
  /** Iterations count from 0. */
  iteration: number;
  /** The smallest budget of calls that finds it. 0 if set-up or the starting corpus already fails. */
  foundAtCall: number;
  /** The calls are shrunk. */
  calls: Call[];
  sequence: StoredCall[];
  /** Other ways to the same failure, each ending in another handler. The list grows as the run goes on. */
  variants: CampaignVariant[];
}

export interface CampaignVariant {
  calls: Call[];
  sequence: StoredCall[];
}

export interface BestScore {
  name: string;
  score: bigint;
  calls: Call[];
  sequence: StoredCall[];
}

export interface CampaignResult {
  /** As a budget of calls, this repeats the run, whatever ended it. */
  calls: number;
  iterations: number;
  ended: "budget" | "time" | "aborted" | "finding" | "no actions";
  /** Sums of `Target.drainCounters`, for `Subject.summarize`. */
  counters: Counters;
  findings: CampaignFinding[];
  /** One for each objective that ever had a value. */
  best: BestScore[];
  /** A point for each time that coverage grew, thinned to a few hundred, and one for the end. */
  coverage: { calls: number; edges: number }[];
  /** Sequences from set-up that together take every edge that the run took, and come as close to the others. */
  corpus(): Call[][];
  /** Calls of the starting corpus that no longer fit. */
  staleCalls: number;
}
