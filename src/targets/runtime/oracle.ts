/** An oracle decides what counts as a failure. Invariants, assertions, a spec's checks and built-in checks are all oracles. */

import type { Address, Snapshot } from "../../evm/index.ts";
import type { Artifact } from "../../project/build.ts";
import type { Call, Failure, Verdict } from "../../search/target.ts";
import type { FailureSource, ReportedFailure } from "./failures.ts";
import type { Runtime } from "./runtime.ts";
import type { StatedCheck } from "./script.ts";
import type { ScriptRecorder } from "./script-recorder.ts";
import type { Property } from "./stats.ts";
import type { Warning } from "./warnings.ts";

/** The step that is being taken. The object is reused by the next one. */
export interface StepInfo {
  call: Call;
  /** Comparisons are being logged for the solver. */
  probe: boolean;
  /** The chain before the step, and before its delay. */
  before: Snapshot;
  verdict: Verdict;
  /** Whether more than the time may have changed. Unless a target says otherwise, only a success changes anything. */
  changed: boolean;
  /** The step was dropped before it made any call, so no budget pays for it. */
  dropped: boolean;
}

/** A value for the search to maximise. Its oracle sets `score` in `atStart` and `afterCall`. */
export interface Objective {
  readonly name: string;
  score: bigint | undefined;
}

/** What an oracle adds to the summary of a run. */
export interface Remarks {
  warnings?: Warning[];
  /** Why the run tested nothing, if so. */
  vacuous?: string;
}

/**
 * Each hook reports to `runtime.failures`, counts a check with `runtime.count`, adds its gas to `runtime.cost`, and
 * leaves the state as it found it. What it says must follow from the state and the step alone, never from what this
 * worker ran before: state of its own belongs in `runtime.state`.
 */
export interface Oracle {
  readonly properties?: readonly Property[];
  readonly objectives?: readonly Objective[];
  /** Drops whatever it remembers of earlier calls. */
  beginBatch?(): void;
  /** In the state after set-up. */
  atStart?(): void;
  /** Just before each transaction of a step. A bundle is one transaction. */
  beforeTransaction?(): void;
  /** Right after that transaction has succeeded, while the engine still holds its logs. */
  afterTransaction?(): void;
  /** After every step, whatever its verdict. */
  afterCall?(step: StepInfo): void;
  /** At the end of a sequence. */
  atEnd?(): void;
  /** Asked only while a finding is explained, right after the hook that reported the failure. It may be slow. */
  explain?(failure: ReportedFailure): FailureSource | undefined;
  /**
   * States one of its own failures for an exported test, in the state after the finding's calls. The bug may be fixed by
   * now, and then the failure has only its stored key. Without this hook, the test is skipped. Calls are to be made on
   * the recorder's chain, which may be a copy.
   */
  state?(failure: Failure, recorder: ScriptRecorder): StatedCheck | undefined;
  /** Makes its calls again, with `afterEach` after each, so that the solver can see what they hash. */
  repeat?(afterEach: () => void): void;
  /**
   * After a run, which of its properties passed only because they never got as far as deciding. Each step of `states`
   * puts the chain in another state of the run, and it may stop taking them when it knows.
   */
  undecided?(states: Iterable<void>): Property[];
  /** `checksOf` gives the total of a run. */
  summarize?(checksOf: (property: Property) => number): Remarks;
}

export interface DeployedContract {
  artifact: Artifact;
  address: Address;
}

/** What an oracle that suits any kind of target is told. Set-up is done but not sealed, so it may still add to it. */
export interface OracleContext {
  runtime: Runtime;
  /** The contracts of set-up that the build knows, in the order of their creation. */
  contracts: readonly DeployedContract[];
  /** The accounts that the search sends calls from. */
  senders: readonly Address[];
}

export type OracleFactory = (context: OracleContext) => Oracle;
