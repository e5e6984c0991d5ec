import type { Chain } from "../../chain/index.ts";
import type { ChainPlan } from "./open-chain.ts";
import type { OracleFactory } from "./oracle.ts";

/** A target as plain data: any thread or machine can open it, with no checkout and no compiler. */
export interface TargetPlan extends ChainPlan {
  /** Its key in the table of kinds. */
  kind: string;
  /** It is unique in its project. */
  name: string;
  /** Built-in checks to add, by name. */
  checks?: readonly string[];
  /** It is opened for saved calls. A fix may remove the only assertion of a view or a harness, and they must still run. */
  replaying?: boolean;
  /** It takes only a deployment and example calls from tests, so their own lines are no part of its coverage. */
  onlyDeploysByTests?: boolean;
}

export interface OpenOptions {
  /** Gets the target's chain before anything is deployed on it. */
  onChain?: (chain: Chain) => void;
  /** Oracles beside the target's own. Other threads do not get them, unless the plan names them as `checks`. */
  oracles?: readonly OracleFactory[];
}
