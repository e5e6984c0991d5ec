/** The kept sequences are a small part of a run, so its calls are made again to find how near each branch came. */

import { runCampaign } from "../campaign/campaign.ts";
import type { CampaignResult } from "../campaign/types.ts";
import type { ClosestOperands } from "../chain/index.ts";
import { openSubject, type Plan } from "../targets/plan.ts";

/** Logging and reading this many comparisons takes some seconds. */
const MAX_COMPARISONS = 20_000_000;

/** Returns whether that was the whole run. One that is long, or that began with a corpus, is not repeated in full. */
export async function findClosestOperands(
  plan: Plan,
  seed: bigint,
  original: CampaignResult,
  closest: ClosestOperands,
): Promise<boolean> {
  if (closest.isEmpty || original.calls === 0) return true;
  // Commands would do their work a second time.
  if (plan.outside?.ffi) return false;
  const subject = await openSubject({ ...plan, seed });
  const { coverage } = subject.chain.evm;
  const enough = new AbortController();
  const run = subject.run.bind(subject);
  let logged = 0;
  subject.chain.logsEveryStep = true;
  subject.run = (call, probe) => {
    const result = run(call, probe);
    if (logged <= MAX_COMPARISONS) closest.read(coverage);
    logged += coverage.comparisonCount;
    if (logged > MAX_COMPARISONS) enough.abort();
    // The search must see what it saw the first time.
    return probe ? result : { ...result, comparisons: { ...result.comparisons, count: 0 } };
  };
  const budget = { calls: original.calls };
  const again = await runCampaign({ subject, seed, budget, shrinkLimit: 0, signal: enough.signal });
  return !enough.signal.aborted && again.calls === original.calls && again.iterations === original.iterations;
}
