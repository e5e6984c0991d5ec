import { InputError } from "../../support/errors.ts";
import type { FoundTarget, TargetKind } from "../kind.ts";
import { findSpecs, SPEC_FILE } from "./find.ts";
import type { SpecPlan } from "./plan.ts";

export const specKind: TargetKind<SpecPlan> = {
  name: "spec",
  files: SPEC_FILE,
  owns: ({ path }) => SPEC_FILE.test(path),

  discover(project, choice) {
    const isNamed = SPEC_FILE.test(choice.path);
    if (isNamed && choice.contracts) {
      throw new InputError("--contract chooses a harness. A spec's target is chosen with --target.");
    }
    if (isNamed) return [choice];
    // Naming a harness or a Solidity file runs no spec.
    if (choice.contracts || project.scope.endsWith(".sol")) return [];
    return findSpecs(project).map((path) => ({ ...choice, path }));
  },

  async plan(project, choice, { allowProgram, ...access }) {
    await allowProgram(choice.path);
    const { planSpec } = await import("./planner.ts");
    const plans = await planSpec(project, choice.path, { ...choice, ...access });
    return { targets: plans.map(targetOf), notes: [] };
  },

  open: async (plan, options) => (await import("./open.ts")).openSpec(plan, options),
};

function targetOf(plan: SpecPlan): FoundTarget {
  const { calls, iterations, seed, regressionPrefix } = plan.defaults;
  return {
    plan,
    file: plan.path,
    budget: { calls, iterations },
    seed: seed === undefined ? undefined : BigInt(seed),
    prefix: regressionPrefix,
    chapter: async (summary, broken) =>
      (await import("./coverage-document.ts")).coverageDocument([{ plan, summary, broken }]),
  };
}
