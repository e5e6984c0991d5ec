/** The seam between a spec's rules and what they are tested on. The rest of `core` knows nothing of the EVM. */

import type { Target } from "../../../search/target.ts";
import type { ExplainedStep } from "../../subject.ts";
import type { Address, Location } from "../api/contracts.ts";
import type { Site } from "./errors.ts";

/** State that moves back and forth with the search. */
export interface Stateful {
  /** Set-up is over: this is the state that `reset` returns to. */
  seal(): void;
  /** Called on every step, so it must be cheap. */
  mark(): number;
  rewind(mark: number): void;
  /** Runs `view` in the state at `mark`, then returns to the present. */
  viewAt<Value>(mark: number, view: () => Value): Value;
  save(): Uint8Array;
  reset(saved?: Uint8Array): void;
  /** Tracks what a check reads, so that it need not run again until that changes. */
  watch(): Watch;
}

export interface Watch {
  /** Starts true. */
  readonly stale: boolean;
  begin(): void;
  end(): void;
}

/** What guides the search. Features of kind 3 are the spec's own. */
export interface Feedback extends Pick<Target, "learn" | "forget" | "forgetAll"> {
  readonly fresh: Uint32Array;
  readonly count: number;
  readonly comparisons: Uint32Array;
  readonly comparisonCount: number;
  add(feature: number): void;
  clear(): void;
}

/** One thing that a check read, or that a call changed. The system keeps in it what it needs to export it. */
export interface Observation {
  /** As in `token.balanceOf(alice) = 5`. */
  readonly text: string;
}

export type Performance = Pick<ExplainedStep, "traces" | "changes" | "raw">;

export interface System extends Stateful, Pick<Target, "dictionary" | "harvest" | "preimage"> {
  readonly feedback: Feedback;
  /** How many arguments an error has, if that is certain. Throws `SpecError` if the system has no such error. */
  errorArity(error: string, site: Site): number | undefined;
  beginBatch(): void;
  beginStep(probe: boolean): void;
  /** The cost of the step so far. */
  cost: number;
  /** Runs a handler's call. It returns, or throws a `Refusal`. `needs` says what will be asked afterwards. */
  perform(caller: Address, call: () => unknown, needs: { events: boolean; changes: boolean }): unknown;
  /** Asked right after `perform`: a change that it made outside the allowed locations. */
  strayChange(allowed: readonly Location[], site: Site): Observation | undefined;
  /** The arguments of each such event of the last `perform`. */
  events(name: string): unknown[][];
  /** Lists what `check` reads. Slow. */
  observe(check: () => void): Observation[];
  /** Runs a step, and tells what its `perform` did. Slow. */
  trace(step: () => void): Performance;
  /** Runs calls that are only tried out: no trace shows them, and no assertion or scan for secrets sees them. */
  unseen<Value>(run: () => Value): Value;
  /** What the user must hear of, counted since the last time. */
  drainWarnings(): Record<string, number>;
}
