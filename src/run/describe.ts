/** From a sequence that has been run to its entry in the report. */

import { type FindingRecord, recordText } from "../findings/record.ts";
import type { ExplainedFailure, Replay } from "../findings/replay.ts";
import type { Finding, Run, SequenceEntry } from "../report/model.ts";
import { type Explanation, type Json, REDACTED, type StoredCall } from "../targets/subject.ts";

export function sequenceEntries(sequence: readonly StoredCall[], explanation?: Explanation): SequenceEntry[] {
  return sequence
    .map(redacted)
    .map((call, index) => ({ text: explanation?.steps[index]?.text ?? plainText(call), ...call }));
}

/** For a run that broke off before its findings were explained. */
function plainText({ action, args }: StoredCall): string {
  const values = args.map((value) => (typeof value === "string" ? value : JSON.stringify(value)));
  return `${action.replace(/\(.*/s, "")}(${values.join(", ")})`;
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

type ReplayedWay = Pick<Replay, "explanation" | "failure"> & Partial<Pick<Replay, "sequence">>;

/** A failure of set-up is left out, since every sequence would lie behind it, and so is one in a call that reverted. */
function brokenEarlier({ explanation, failure }: ReplayedWay): string[] | undefined {
  const isEarlier = ({ name, step }: ExplainedFailure): boolean =>
    failure !== undefined &&
    name !== failure.name &&
    step >= 0 &&
    step < failure.step &&
    explanation.steps[step].changes.length > 0;
  const names = new Set(explanation.failures.filter(isEarlier).map(({ name }) => name));
  return names.size > 0 ? [...names] : undefined;
}

/** `replayed` is missing when the run broke off before the finding could be explained. */
export function describeFinding(
  run: Run,
  record: FindingRecord,
  replayed?: ReplayedWay & { variants?: Pick<Replay, "sequence" | "explanation" | "failure">[] },
): Finding {
  const finding: Finding = {
    name: record.name,
    message: replayed?.failure?.message ?? record.message,
    target: record.target,
    seed: record.seed,
    iteration: record.iteration,
    sequence: sequenceEntries(replayed?.sequence ?? record.sequence, replayed?.explanation),
    variants: undefined,
    behind: replayed && brokenEarlier(replayed),
    place: replayed?.failure?.place,
    check: replayed?.failure?.check,
    function: replayed?.failure?.function,
    impact: replayed?.failure?.impact,
  };
  if (!replayed) return finding;
  const { explanation, failure } = replayed;
  for (const way of replayed.variants ?? []) {
    const variant = { sequence: sequenceEntries(way.sequence, way.explanation) };
    finding.variants = [...(finding.variants ?? []), variant];
    run.evidence.set(variant, { steps: way.explanation.steps, check: way.failure?.trace, target: record.target });
  }
  const checkCalls = failure?.checkCalls ?? [];
  finding.sequence.push(...checkCalls.map(({ trace, ...call }) => ({ text: trace.text, ...call })));
  const checkSteps = checkCalls.map(({ trace }) => ({
    text: trace.text,
    sender: trace.caller,
    traces: [trace],
    changes: [],
  }));
  const text = recordText(record);
  run.evidence.set(finding, {
    steps: [...explanation.steps, ...checkSteps],
    check: failure?.trace,
    target: record.target,
    // The file holds the inputs that the search drew for a spec's secrets, and a report does not.
    fileText: text.includes('"secrets":[') ? undefined : text,
  });
  return finding;
}
