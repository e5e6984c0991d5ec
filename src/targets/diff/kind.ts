import type { TargetKind } from "../kind.ts";
import type { DiffPlan } from "./plan.ts";

export const diffKind: TargetKind<DiffPlan> = {
  name: "diff",
  owns: ({ against }) => against !== undefined,
  plan: async (project, choice, access) => (await import("./planner.ts")).planDiff(project, choice, access),
  open: async (plan, options) => (await import("./subject.ts")).openDiff(plan, options),
};
