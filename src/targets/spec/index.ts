/** What the commands need from specs. */

export { coverageDocument, type SpecResult } from "./coverage-document.ts";
export { findSpecs, SPEC_FILE } from "./find.ts";
export { initSpec } from "./init.ts";
export type { SpecPlan } from "./plan.ts";
export { planSpec } from "./planner.ts";
