/** From a sequence that has been run to its entry in the report. */

import type { FindingRecord } from "../findings/record.ts";
import type { ExplainedFailure } from "../findings/replay.ts";
import type { Finding, Run, SequenceEntry } from "../report/model.ts";
import type { Explanation, StoredCall } from "../targets/subject.ts";

export function sequenceEntries(sequence: readonly StoredCall[], explanation?: Explanation): SequenceEntry[] {
  return sequence.map((call, index) => ({ text: explanation?.steps[index]?.text ?? call.action, ...call }));
}

/** `replayed` is missing when the run broke off before the finding could be explained. */
export function describeFinding(
  run: Run,
  record: FindingRecord,
  replayed?: { explanation: Explanation; failure?: ExplainedFailure },
): Finding {
  const finding: Finding = {
    name: record.name,
    message: replayed?.failure?.message ?? record.message,
    target: record.target,
    seed: record.seed,
    iteration: record.iteration,
    sequence: sequenceEntries(record.sequence, replayed?.explanation),
    place: replayed?.failure?.place,
  };
  if (replayed) run.evidence.set(finding, { steps: replayed.explanation.steps, check: replayed.failure?.trace });
  return finding;
}
