/** One test with parameters, through the same guided search and shrinker as `cupel fuzz`. */

import { runCampaign } from "../campaign/campaign.ts";
import { InputError } from "../support/errors.ts";
import type { Scene } from "../targets/harness/plan.ts";
import { HarnessSubject } from "../targets/harness/subject.ts";
import type { TestResult } from "./results.ts";

export interface FuzzLimits {
  /** Cases that `vm.assume` lets through. */
  runs: number;
  maxRejects: number;
}

export async function runFuzzTest(scene: Scene, name: string, { runs, maxRejects }: FuzzLimits): Promise<TestResult> {
  try {
    const subject = new HarnessSubject({ ...scene, kind: "harness", name, tests: [name], assertions: [] });
    // A larger budget repeats the same cases and goes on, so it is raised until enough of them count.
    for (let calls = runs; ; calls = Math.min(calls * 4, runs + maxRejects)) {
      const result = await runCampaign({ subject, seed: scene.seed ?? 0n, budget: { calls }, stopOnFinding: true });
      const { handlers, vacuous } = subject.summarize(result.counters);
      const ran = handlers.reduce((sum, handler) => sum + handler.calls - handler.skips, 0);
      const [finding] = result.findings;
      if (finding) {
        const { steps, failures } = subject.explain(finding.calls);
        const { message: reason } = finding.failure;
        const [place, step] = [failures[0]?.place, steps[0]];
        return { name, status: "failed", reason, place, runs: ran, counterexample: step?.text, trace: step?.traces[0] };
      }
      if (ran >= runs)
        return vacuous ? { name, status: "failed", reason: vacuous } : { name, status: "passed", runs: ran };
      if (calls >= runs + maxRejects) {
        return {
          name,
          status: "failed",
          reason: `vm.assume rejected ${calls - ran} cases, and only ${ran} ran`,
          runs: ran,
        };
      }
    }
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    return { name, status: "failed", reason: error.message };
  }
}
