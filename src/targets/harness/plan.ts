import type { AssertionChoice } from "../../assertions/choice.ts";
import type { OutsideAccess } from "../../chain/cheatcodes/options.ts";
import type { Address } from "../../evm/types.ts";
import type { ForkPlan } from "../../fork/plan.ts";
import type { Build } from "../../project/build.ts";
import type { Rules } from "./dialects.ts";

/** One contract to deploy. */
export type Placement = {
  at?: Address;
  /** Default: the rules' `harnessBalance` for the harness, and nothing for the others. */
  balance?: bigint;
} & (
  | {
      /** An `Artifact.id`. */
      artifact: string;
      /** By parameter name, as `medusa.json` writes them. */
      args?: Record<string, unknown>;
      /** Its functions are called and checked, like the harness's. */
      fuzzed?: boolean;
    }
  | { creationCode: string }
);

/** What deploying a harness takes. */
export interface Scene {
  build: Build;
  /** The harness's `Artifact.id`. */
  contract: string;
  rules: Rules;
  /** In order. The harness comes last unless it is among them. */
  placements?: Placement[];
  /** Addresses for libraries, by name. */
  libraries?: Record<string, Address>;
  outside?: OutsideAccess;
  /** Opening the plan pins the block in here. */
  fork?: ForkPlan;
  /** For the `random*` cheatcodes. */
  seed?: bigint;
}

export interface HarnessPlan extends Scene {
  kind: "harness";
  /** The contract's name. Where one contract gives several plans, the later ones add `.fuzz` or `.<invariant>`. */
  name: string;
  /** Signatures of stateless tests. With these, nothing else is called or checked. */
  tests?: string[];
  /** Names of the Foundry invariants to check. Default: all. */
  invariants?: string[];
  assertions: AssertionChoice[];
  /** For saved calls. A fix may remove the only assertion of a view or a harness, and they must still run. */
  replaying?: boolean;
}
