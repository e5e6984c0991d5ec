import type { Address } from "../../evm/index.ts";
import type { Build } from "../../project/build.ts";
import type { Failure } from "../../search/target.ts";
import type { PlannedSetUp } from "../recording/set-ups.ts";
import type { RecordedCall, RecordedStep, RecordedWait } from "../recording/steps.ts";
import type { TargetPlan } from "../runtime/target-plan.ts";

/** What deploys the contracts: a test or a script, a harness or a spec, or only the prelude. Each runs with any build. */
export type RevisionDeployer = { setUp: PlannedSetUp } | { target: TargetPlan } | { nothing: true };

/** What one set-up deploys and how it is used, as a recording showed. */
export interface Usage {
  /** Set-up is undone from this call of it on, so that the search can make such calls itself, with other values. */
  undoFrom?: Pick<RecordedCall, "to" | "data">;
  /** Played after set-up: the funds that tests hand out and the contracts that they create for themselves. */
  prelude: PreludeStep[];
  /** `artifacts` are the ids of what answers its calls: for a proxy, the implementation and then the proxy. */
  contracts: { address: Address; artifacts: string[]; isOwn: boolean }[];
  /** The implementations behind proxies, which nobody is meant to call. */
  logic: Usage["contracts"];
  senders: Address[];
  /** Calls that are known to make sense, for the search to start from. */
  examples: (RecordedCall | RecordedWait)[][];
}

/** A creation names its contract, so that each build deploys its own code. */
export type PreludeStep = RecordedStep & { artifact?: string; args?: Uint8Array };

/** Two versions of one system, which get the same calls. `build` is the one whose addresses and traces are shown. */
export interface DiffPlan extends TargetPlan {
  kind: "diff";
  deployer: RevisionDeployer;
  usage: Usage;
  other: Build;
  /** `other` is the earlier revision, or a mutant of `build`. */
  otherIs: "earlier" | "mutant";
  /** What differs without any call, such as a function that is gone. */
  standing?: Failure[];
  /** The names of changed contracts that no set-up deploys. */
  undeployed?: string[];
  sequenceLength?: number;
}
