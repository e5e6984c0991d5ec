/** Judges one plan: replays its cases, then searches it. It touches no file of the project, and prints nothing. */

import { runCampaign } from "../campaign/campaign.ts";
import type { CampaignFinding, CampaignOptions, CampaignResult, SearchBudget } from "../campaign/types.ts";
import type { FindingRecord } from "../findings/record.ts";
import { type Replay, replayRecord } from "../findings/replay.ts";
import { InputError } from "../support/errors.ts";
import { type OpenOptions, openSubject, type Plan } from "../targets/plan.ts";
import type { Subject, Summary } from "../targets/subject.ts";

type SearchOptions = Omit<CampaignOptions, "subject" | "threads" | "onFinding">;

export interface EvaluateOptions extends SearchOptions, OpenOptions {
  /** With `{ calls: 0 }`, only set-up, the cases and the corpus judge. */
  budget: SearchBudget;
  /** Threads, this one included. The others open the plan, so `onChain` and `oracles` need it to be 1, the default. */
  workers?: number;
  /** Regression cases of this target. With `stopOnFinding`, one that fails ends the evaluation. */
  cases?: readonly FindingRecord[];
  /** The summary is for a person, so it is worth replaying the corpus to tell what was not tested, and why. */
  reviews?: boolean;
  /** For what can only be had from the open target. It is not called for one that is skipped. */
  prepare?(subject: Subject): Promise<Pick<CampaignOptions, "corpus" | "runner">>;
  /** Gets each finding as soon as it has been shrunk. It may use the target until it settles. */
  onFinding?(finding: CampaignFinding, subject: Subject): void | Promise<void>;
}

export type CaseResult = { record: FindingRecord } & (
  | { status: "passed" | "failed"; replay: Replay }
  | { status: "skipped"; reason: string }
  /** Its target does not open, or its calls no longer fit. */
  | { status: "error"; error: unknown }
);

export interface Evaluation {
  /** Whether a case failed, or the search found something. */
  failed: boolean;
  cases: CaseResult[];
  /** Missing if a case ended the evaluation. Its `skipped` says why it was not searched, if it was not. */
  subject?: Subject;
  campaign?: CampaignResult;
  summary?: Summary;
}

/** Throws `InputError` if the target's set-up fails. */
export async function evaluate(plan: Plan, options: EvaluateOptions): Promise<Evaluation> {
  const { cases: records = [], workers = 1, onChain, oracles, prepare, onFinding, reviews, ...search } = options;
  if (workers > 1 && (onChain ?? oracles)) throw new Error("Other threads cannot be given onChain or oracles.");
  const cases = await evaluateCases(plan, records, { onChain, oracles });
  const failed = cases.some(({ status }) => status === "failed");
  if (failed && search.stopOnFinding) return { failed, cases };

  const seeded = { ...plan, seed: search.seed };
  const subject = await openSubject(seeded, { onChain, oracles });
  if (subject.skipped !== undefined) return { failed, cases, subject };
  const campaign = await runCampaign({
    ...search,
    ...(await prepare?.(subject)),
    subject,
    threads: { count: workers, plan: seeded },
    onFinding: onFinding && ((finding) => onFinding(finding, subject)),
  });
  const summary = subject.summarize(campaign.counters, reviews ? campaign.corpus : undefined);
  return { failed: failed || campaign.findings.length > 0, cases, subject, campaign, summary };
}

/**
 * Each case runs under the seed that found it, on a target that the search never sees, so that nothing that a case
 * leaves behind can feed the search. `onReplay` gets each replay while its target is open, and may throw to refuse it.
 */
export async function evaluateCases(
  plan: Plan,
  records: readonly FindingRecord[],
  options: OpenOptions & { onReplay?(record: FindingRecord, replay: Replay, subject: Subject): void } = {},
): Promise<CaseResult[]> {
  const results = new Map<FindingRecord, CaseResult>();
  for (const seed of new Set(records.map((record) => record.seed))) {
    const opening = openSubject({ ...plan, seed: BigInt(seed), replaying: true }, options);
    for (const record of records.filter((other) => other.seed === seed)) {
      try {
        const subject = await opening;
        if (subject.skipped !== undefined) {
          results.set(record, { record, status: "skipped", reason: subject.skipped });
          continue;
        }
        if (record.setup.forkBlock && !subject.chain.forks.mayFork) throw new InputError(NEEDS_FORK);
        const replay = replayRecord(subject, record);
        options.onReplay?.(record, replay, subject);
        results.set(record, { record, status: replay.failure ? "failed" : "passed", replay });
      } catch (error) {
        results.set(record, { record, status: "error", error });
      }
    }
  }
  return records.map((record) => results.get(record) as CaseResult);
}

export const NEEDS_FORK = "it was found on a forked chain. Give the RPC URL with --fork.";
