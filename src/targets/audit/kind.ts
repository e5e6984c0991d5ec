import type { TargetKind } from "../kind.ts";
import type { AuditPlan } from "./plan.ts";

export const auditKind: TargetKind<AuditPlan> = {
  name: "audit",
  owns: ({ setups }) => setups !== undefined,
  // The tests that made one system may be told apart, or merged, once the contracts change.
  byName: (choice, target) => ({ ...choice, setups: [target.replace(/\.audit$/, "")] }),
  plan: async (project, choice, access) => (await import("./planner.ts")).planAudit(project, choice, access),
  open: async (plan, options) => new (await import("./subject.ts")).AuditSubject(plan, options),
};
