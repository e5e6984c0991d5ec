/** One test with parameters, through the same guided search and shrinker as `cupel fuzz`. */

import { runCampaign } from "../campaign/campaign.ts";
import type { Subject } from "../targets/subject.ts";
import type { TestResult } from "./results.ts";

export interface FuzzOptions {
  seed: bigint;
  /** Cases that `vm.assume` lets through. */
  runs: number;
  maxRejects: number;
  warn(message: string): void;
}

/** The subject has that one test, and is named after it. */
export async function runFuzzTest(
  subject: Subject,
  { seed, runs, maxRejects, warn }: FuzzOptions,
): Promise<TestResult> {
  const { name } = subject;
  // A larger budget repeats the same cases and goes on, so it is raised until enough of them count.
  for (let calls = runs; ; ) {
    const { counters, findings } = await runCampaign({ subject, seed, budget: { calls }, stopOnFinding: true });
    const { handlers, vacuous, warnings } = subject.summarize(counters);
    const ran = handlers.reduce((sum, handler) => sum + handler.calls - handler.skips, 0);
    const failed = (reason: string): TestResult => ({ name, status: "failed", reason, runs: ran });
    if (findings.length > 0) {
      const { steps, failures } = subject.explain(findings[0].calls);
      const [place, counterexample, trace] = [failures[0]?.place, steps[0]?.text, steps[0]?.traces[0]];
      return { ...failed(findings[0].failure.message), place, counterexample, trace };
    }
    if (ran >= runs) {
      for (const warning of warnings) warn(warning);
      return vacuous ? failed(vacuous) : { name, status: "passed", runs: ran };
    }
    if (calls >= runs + maxRejects) return failed(`vm.assume rejected ${calls - ran} cases, and only ${ran} ran`);
    calls = Math.min(Math.ceil((1.25 * calls * runs) / Math.max(1, ran)), runs + maxRejects);
  }
}
