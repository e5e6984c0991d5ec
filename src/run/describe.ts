/** From a sequence that has been run to its entry in the report. */

import { type FindingRecord, recordText } from "../findings/record.ts";
import type { ExplainedFailure } from "../findings/replay.ts";
import type { Finding, Run, SequenceEntry } from "../report/model.ts";
import { type Explanation, type Json, REDACTED, type StoredCall } from "../targets/subject.ts";

export function sequenceEntries(sequence: readonly StoredCall[], explanation?: Explanation): SequenceEntry[] {
  return sequence.map((call, index) => ({ text: explanation?.steps[index]?.text ?? call.action, ...redacted(call) }));
}

function redacted({ secrets, ...call }: StoredCall): StoredCall {
  const hide = (inputs: Json): Json => ({ ...(inputs as object), ...Object.fromEntries(hidden) });
  const hidden = secrets?.map((name) => [name, REDACTED]) ?? [];
  return {
    ...call,
    ...(secrets && { args: call.args.map(hide) }),
    ...(call.calls && { calls: call.calls.map(redacted) }),
  };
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
    check: replayed?.failure?.check,
    function: replayed?.failure?.function,
    impact: replayed?.failure?.impact,
  };
  if (!replayed) return finding;
  const { explanation, failure } = replayed;
  const text = recordText(record);
  run.evidence.set(finding, {
    steps: explanation.steps,
    check: failure?.trace,
    target: record.target,
    statedAt: failure?.statedAt,
    // The file holds the inputs that the search drew for a spec's secrets, and a report does not.
    fileText: text.includes('"secrets":[') ? undefined : text,
  });
  return finding;
}
