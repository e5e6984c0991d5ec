/** Tests with parameters, through the same guided search and shrinker as `cupel fuzz`. */

import { runCampaign } from "../campaign/campaign.ts";
import { HarnessSubject } from "../targets/harness/subject.ts";
import type { TestResult } from "./results.ts";

export interface FuzzOptions {
  seed: bigint;
  /** Cases that `vm.assume` lets through. */
  runs: number;
  maxRejects: number;
  warn(message: string): void;
}

/** One deployment for all of a contract's tests, of which the search is offered one at a time. */
export class FuzzTests extends HarnessSubject {
  #offered: readonly number[] = [];

  override available(): readonly number[] {
    return this.#offered;
  }

  async runTest(name: string, { seed, runs, maxRejects, warn }: FuzzOptions): Promise<TestResult> {
    this.#offered = [this.actions.findIndex(({ key }) => key.endsWith(`.${name}`))];
    // A larger budget repeats the same cases and goes on, so it is raised until enough of them count.
    for (let calls = runs; ; ) {
      const { counters, findings } = await runCampaign({ subject: this, seed, budget: { calls }, stopOnFinding: true });
      const { handlers, warnings } = this.summarize(counters);
      const ran = handlers.reduce((sum, handler) => sum + handler.calls - handler.skips, 0);
      const failed = (reason: string): TestResult => ({ name, status: "failed", reason, runs: ran });
      if (findings.length > 0) {
        const { steps, failures } = this.explain(findings[0].calls);
        const [place, counterexample, trace] = [failures[0]?.place, steps[0]?.text, steps[0]?.traces[0]];
        return { ...failed(findings[0].failure.message), place, counterexample, trace };
      }
      if (ran >= runs) {
        for (const { code, message } of warnings) if (code !== "never-called") warn(message);
        const tested = handlers.some(({ successes }) => successes > 0);
        return tested ? { name, status: "passed", runs: ran } : failed("every case reverted");
      }
      if (calls >= runs + maxRejects) return failed(`vm.assume rejected ${calls - ran} cases, and only ${ran} ran`);
      calls = Math.min(Math.ceil((1.25 * calls * runs) / Math.max(1, ran)), runs + maxRejects);
    }
  }
}
