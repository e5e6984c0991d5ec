import type { AssertionChoice } from "../../assertions/choice.ts";
import type { Address } from "../../evm/types.ts";
import type { GenesisAccount } from "../../project/config/genesis.ts";
import type { ChainPlan } from "../runtime/open-chain.ts";
import type { TargetPlan } from "../runtime/target-plan.ts";
import type { HarnessRules } from "./dialects.ts";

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
      /** It is in the genesis state already, at `at`. */
      exists?: boolean;
    }
  | { creationCode: string }
);

/** What deploying a harness takes. */
export interface DeploymentPlan extends ChainPlan {
  /** The harness's `Artifact.id`. */
  contract: string;
  rules: HarnessRules;
  /** In order. The harness comes last unless it is among them. */
  placements?: Placement[];
  /** Accounts that are on the chain before anything is deployed. */
  genesis?: GenesisAccount[];
}

export interface HarnessPlan extends DeploymentPlan, TargetPlan {
  kind: "harness";
  /** The contract's name. Where one contract gives several plans, the later ones add `.fuzz` or `.<invariant>`. */
  name: string;
  /** Signatures of stateless tests. With these, nothing else is called or checked. */
  tests?: string[];
  /** By signature: how many cases a stateless test gets before any test gets more. */
  casesOf?: Record<string, number>;
  /** Names of the Foundry invariants to check. Default: all. */
  invariants?: string[];
  assertions: AssertionChoice[];
}
