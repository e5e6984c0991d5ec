/** Tests with parameters, through the same guided search and shrinker as `cupel fuzz`. */

import { runCampaign } from "../campaign/campaign.ts";
import type { CampaignOptions, CampaignResult } from "../campaign/types.ts";
import type { TestContract, UnitTest } from "../targets/harness/test-contract.ts";
import type { Summary } from "../targets/subject.ts";

export interface FuzzedTest {
  campaign: CampaignResult;
  summary: Summary;
  /** Cases that `vm.assume` let through. */
  runs: number;
  /** Why the test fails, if it does. Without a finding, too few of its cases ran. */
  reason?: string;
}

/** Rejections vary from case to case, so a raised budget has this much to spare. */
const BUDGET_MARGIN = 1.25;

export async function fuzzTest(
  contract: TestContract,
  { signature, fuzz }: Required<UnitTest>,
  options: Pick<CampaignOptions, "seed" | "shrinkLimit" | "knownFailures">,
): Promise<FuzzedTest> {
  const maxCalls = fuzz.runs + fuzz.maxRejects;
  contract.offer(signature);
  // A larger budget repeats the same cases and goes on, so it is raised until enough of them count.
  for (let calls = fuzz.runs; ; ) {
    const campaign = await runCampaign({ ...options, subject: contract, budget: { calls }, stopOnFinding: true });
    const summary = contract.summarize(campaign.counters);
    const runs = summary.handlers.reduce((sum, handler) => sum + handler.calls - handler.skips, 0);
    const ended = (reason?: string): FuzzedTest => ({ campaign, summary, runs, reason });
    if (campaign.findings.length > 0) return ended(campaign.findings[0].failure.message);
    if (runs >= fuzz.runs) {
      return summary.handlers.some(({ successes }) => successes > 0) ? ended() : ended("every case reverted");
    }
    if (calls >= maxCalls) return ended(`vm.assume rejected ${calls - runs} cases, and only ${runs} ran`);
    calls = Math.min(Math.ceil((BUDGET_MARGIN * calls * fuzz.runs) / Math.max(1, runs)), maxCalls);
  }
}
