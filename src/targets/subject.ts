/** What the commands and reports need from a target, beyond what the search needs. */

import type { Chain } from "../chain/index.ts";
import type { Build } from "../project/build.ts";
import type { Counters } from "../search/counters.ts";
import type { Call, Failure, Target } from "../search/target.ts";
import type { ExplainedStep, StoredCall } from "./results.ts";
import type { ReportedFailure } from "./runtime/failures.ts";
import type { TestScript } from "./runtime/script.ts";
import type { ScriptRecorder } from "./runtime/script-recorder.ts";
import type { Summary } from "./runtime/summary.ts";
import type { Secret } from "./secrets/forms.ts";
import type { KnownSecrets } from "./secrets/secrets.ts";

export type { ExplainedStep, HandlerSummary, Json, PropertySummary, StoredCall } from "./results.ts";
export type { Summary };

export const REDACTED = "[REDACTED]";

export interface Explanation {
  steps: ExplainedStep[];
  /** Every failure that the sequence causes, each with the index of its step (-1 before the first). */
  failures: (ReportedFailure & { step: number })[];
}

/** A finding's calls as they are to be shown and stored, and the failure that they cause. */
export interface Refined {
  calls: Call[];
  failure: ReportedFailure;
}

export interface Subject extends Target {
  readonly build: Build;
  readonly chain: Chain;
  /** Why the target is not to be run, if so: for a harness, the reason that `setUp` gave to `vm.skip`. */
  readonly skipped?: string;
  /** Then no report may show raw operands, since any of them may be one. */
  readonly hasSecrets?: boolean;
  /** What the target's own code made secret during set-up, beside what the contracts read from the environment. */
  markedSecrets?(): Secret[];
  /** All of its secrets. `openSubject` adds this, and has hidden them in what the other methods give. */
  secrets?(): KnownSecrets;
  /** It is a program that may keep state where no rollback reaches, so its findings must also hold on a fresh start. */
  readonly keepsOwnState?: boolean;
  /** Both run the sequence from set-up where they need to. `restoreCalls` throws `InputError` for what does not fit. */
  storeCalls(calls: readonly Call[]): StoredCall[];
  restoreCalls(stored: readonly StoredCall[]): Call[];
  /** Gets each sequence once it has been shrunk. */
  refine?(calls: readonly Call[], failure: Failure): Refined | undefined;
  /** Runs the sequence from set-up with tracing on. */
  explain(calls: readonly Call[]): Explanation;
  /** Whether it has a property of this name. A failure inside a call is declared nowhere. */
  declares(property: string): boolean;
  /** With `evidence`, the sequences that take every edge of the run, it also looks into what seems not to have run. */
  summarize(counters: Counters, evidence?: () => Call[][]): Summary;
  /**
   * The finding as the statements of a test, or undefined if Solidity cannot set the target up. It serves once, on a
   * target that has just been opened with `recorder` on its chain.
   */
  script(recorder: ScriptRecorder, calls: readonly Call[], failure: Failure): TestScript | undefined;
}
