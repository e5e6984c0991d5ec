/** The seam between a spec's rules and what they are tested on. The rest of `core` knows nothing of the EVM. */

import type { ExplainedStep } from "../../subject.ts";
import type { Address, Location } from "../api/contracts.ts";
import type { Site } from "./errors.ts";

/** One thing that a check read, or that a call changed. The system keeps in it what it needs to export it. */
export interface Observation {
  /** As in `token.balanceOf(alice) = 5`. */
  readonly text: string;
}

export type StepTrace = Pick<ExplainedStep, "traces" | "changes">;

/** What a handler's rules will ask about its call. */
export interface Needs {
  events: boolean;
  changes: boolean;
}

export interface System {
  /** Tells the search of something that the step did. Features of kind 3 are the spec's own. */
  addFeature(feature: number): void;
  /** How many arguments an error has, if that is certain. Throws `SpecError` if the system has no such error. */
  errorArity(error: string, site: Site): number | undefined;
  /** Runs a handler's call, and gives its result or its `Refusal`. */
  attempt(caller: Address, call: () => unknown, needs: Needs): unknown;
  /** Like `attempt`, but the `Refusal` is thrown. */
  perform(caller: Address, call: () => unknown, needs: Needs): unknown;
  /** Asked right after `perform`: a change that it made outside the allowed locations. */
  strayChange(allowed: readonly Location[], site: Site): Observation | undefined;
  /** The arguments of each such event of the last `perform`. */
  events(name: string): unknown[][];
  /** Lists what `check` reads. Slow. */
  observe(check: () => void): Observation[];
  /** While a finding is exported: what the check would read if it held. `numbers` are likely values. Slow. */
  passingReads(holds: () => boolean, failing: Observation[], numbers: readonly bigint[]): Observation[] | undefined;
  /** Runs calls that are only tried out: no trace shows them, and no assertion or scan for secrets sees them. */
  unseen<Value>(run: () => Value): Value;
  /** Wraps a check that runs again and again, so that views whose answers cannot have changed are not made again. */
  repeatedly<Value>(check: () => Value): () => Value;
  /** Runs a view of an earlier state, so that its reads are worded as such. */
  lookingBack<Value>(view: () => Value): Value;
  /** Whether an assertion failed inside the last `perform`, and the call went on. */
  readonly caughtAssertion: boolean;
}
