import type { ChainSettings } from "../runtime/open-chain.ts";
import type { TargetPlan } from "../runtime/target-plan.ts";
import type { AuditedSystem } from "./system.ts";

export interface AuditPlan extends TargetPlan {
  kind: "audit";
  settings: ChainSettings;
  system: AuditedSystem;
  /** The most steps in a sequence. */
  depth: number;
}
