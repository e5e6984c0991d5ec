/** Tests with parameters, through the same guided search and shrinker as `cupel fuzz`. */

import { runCampaign } from "../campaign/campaign.ts";
import type { CampaignFinding, CampaignOptions, CampaignResult } from "../campaign/types.ts";
import { addCounters, noCounters } from "../search/counters.ts";
import type { Call } from "../search/target.ts";
import type { TestContract, UnitTest } from "../targets/harness/test-contract.ts";
import type { Summary } from "../targets/subject.ts";

export interface FuzzedTest {
  finding: CampaignFinding | undefined;
  /** The cases that together take every branch that was taken. */
  corpus(): Call[][];
  summary: Summary;
  /** Cases that `vm.assume` let through. */
  runs: number;
  /** Why the test fails, if it does. Without a finding, too few of its cases ran. */
  reason?: string;
}

/** Rejections vary from case to case, so a further budget has this much to spare. */
const BUDGET_MARGIN = 1.25;
/** Far from the seeds that a user would try next. */
const SEED_STRIDE = 2n ** 32n;

export async function fuzzTest(
  contract: TestContract,
  { signature, fuzz }: Required<UnitTest>,
  options: Pick<CampaignOptions, "seed" | "shrinkLimit" | "knownFailures">,
): Promise<FuzzedTest> {
  const maxCalls = fuzz.runs + fuzz.maxRejects;
  contract.offer(signature);
  const campaigns: CampaignResult[] = [];
  const counters = noCounters();
  // Rejected cases do not count, so further campaigns, each with a seed of its own, make up for them.
  for (let [calls, made] = [fuzz.runs, 0]; ; ) {
    const seed = options.seed + BigInt(campaigns.length) * SEED_STRIDE;
    const campaign = await runCampaign({ ...options, seed, subject: contract, budget: { calls }, stopOnFinding: true });
    campaigns.push(campaign);
    addCounters(counters, campaign.counters);
    made += calls;
    const summary = contract.summarize(counters);
    const runs = summary.handlers.reduce((sum, handler) => sum + handler.calls - handler.skips, 0);
    const [finding] = campaign.findings;
    const corpus = (): Call[][] => campaigns.flatMap((one) => one.corpus());
    const ended = (reason?: string): FuzzedTest => ({ finding, corpus, summary, runs, reason });
    if (finding) return ended(finding.failure.message);
    if (runs >= fuzz.runs) {
      return summary.handlers.some(({ successes }) => successes > 0) ? ended() : ended("every case reverted");
    }
    if (made >= maxCalls) return ended(`vm.assume rejected ${made - runs} cases, and only ${runs} ran`);
    calls = Math.min(Math.ceil((BUDGET_MARGIN * made * (fuzz.runs - runs)) / Math.max(1, runs)), maxCalls - made);
  }
}
