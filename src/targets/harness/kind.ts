import type { FoundTarget, TargetKind } from "../kind.ts";
import { SPEC_FILE } from "../spec/find.ts";
import type { HarnessPlan } from "./plan.ts";
import type { PlannedHarness } from "./planner.ts";

export const harnessKind: TargetKind<HarnessPlan> = {
  name: "harness",
  files: /\.sol$/,
  choosesFork: true,
  owns: () => true,
  discover: (_project, choice) => (SPEC_FILE.test(choice.path) ? [] : [choice]),
  // A contract stops looking like a harness when its last assertion is fixed, but it can still be named.
  byName: (choice, target) => (choice.contracts ? undefined : { ...choice, contracts: [target] }),

  async plan(project, choice, access) {
    const { planHarnesses } = await import("./planner.ts");
    const { harnesses, notes } = await planHarnesses(project, { ...choice, ...access });
    return { targets: harnesses.map(targetOf), notes };
  },

  open: async (plan, options) => new (await import("./subject.ts")).HarnessSubject(plan, options),
};

function targetOf(harness: PlannedHarness): FoundTarget {
  const { contract } = harness.plan;
  const startingCorpus: FoundTarget["startingCorpus"] = async (subject) =>
    (await import("./compat/corpora.ts")).loadForeignCorpora(harness, subject);
  return {
    ...harness,
    file: contract.slice(0, contract.lastIndexOf(":")),
    remarksOn: async (findings) => (await import("./compat/isolation.ts")).remarksOnIsolation(harness.plan, findings),
    startingCorpus: harness.corpora.length > 0 ? startingCorpus : undefined,
  };
}
