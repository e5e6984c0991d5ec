import type { AssertionChoice } from "../../assertions/choice.ts";
import type { TargetPlan } from "../runtime/target-plan.ts";
import type { Budget } from "./api/spec.ts";
import type { Bundle } from "./bundle.ts";
import type { StepOutline } from "./core/step.ts";
import type { SetUpPlan } from "./set-up/plan.ts";

/** One target of a spec, as plain data that any worker can open. */
export interface SpecPlan extends TargetPlan {
  kind: "spec";
  /** The spec file, relative to the project's root. */
  path: string;
  bundle: Bundle;
  setUp?: SetUpPlan;
  /** Every actor calls back, as those of `s.reentrant` do. */
  reentrancy?: boolean;
  /** From `--assertion`, beside those that the spec attaches. */
  assertions: AssertionChoice[];
  /** What the spec asks for. Flags and Cupel's config win over it. */
  defaults: Budget & { seed?: string; regressionPrefix?: string };
  /** For the coverage document. */
  outline: { spec: string; description?: string; steps: StepOutline[]; invariants: string[] };
}
