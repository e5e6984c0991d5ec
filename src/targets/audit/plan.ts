import type { DeploymentPlan } from "../harness/plan.ts";
import type { ChainSettings } from "../runtime/open-chain.ts";
import type { TargetPlan } from "../runtime/target-plan.ts";
import type { AuditedSystem } from "./system.ts";

export type SetUpConditions = Pick<DeploymentPlan, "rules" | "genesis">;

export interface AuditPlan extends TargetPlan {
  kind: "audit";
  settings: ChainSettings;
  /** By the id of each test or script, what it ran under. An exported test runs it again. */
  conditions: Record<string, SetUpConditions | undefined>;
  system: AuditedSystem;
  /** The project's contracts that no system of the run deploys. One target of the run tells of them. */
  undeployed?: string[];
  /** The most steps in a sequence. */
  depth: number;
}
