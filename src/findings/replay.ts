/** Runs a saved sequence against the contracts as they are now. */

import { signedAgain } from "../search/signing.ts";
import type { Call } from "../search/target.ts";
import { InputError } from "../support/errors.ts";
import { variablesOfCode } from "../targets/secrets/guard.ts";
import type { Explanation, StoredCall, Subject } from "../targets/subject.ts";
import { type FindingRecord, type RecordNeeds, waysOf } from "./record.ts";

export type ExplainedFailure = Explanation["failures"][number];

export interface Replay {
  /** The record's first sequence that fails, or else its own. */
  sequence: StoredCall[];
  /** Its other sequences that fail. */
  variants?: Replay[];
  calls: Call[];
  explanation: Explanation;
  /** The failure that the calls cause. There is none once the bug is fixed. */
  failure?: ExplainedFailure;
}

/** What a failure that the subject has just shown may depend on. */
export function needsOf(subject: Subject): RecordNeeds | undefined {
  const { outside } = subject.chain.cheats;
  const variables = Object.keys({ ...outside.variablesRead(), ...variablesOfCode(subject) }).sort();
  const needs = { ...(variables.length > 0 && { variables }), ...(outside.runsCommands && { ffi: true }) };
  return Object.keys(needs).length > 0 ? needs : undefined;
}

function requireNeeds({ chain }: Subject, { variables = [], ffi }: RecordNeeds = {}): void {
  const { outside } = chain.cheats;
  const unset = variables.filter((name) => outside.variable(name) === null);
  const lacking = [...(ffi && !outside.runsCommands ? ["--ffi"] : []), ...unset.map((name) => `$${name}`)];
  if (lacking.length === 0) return;
  throw new InputError(
    `it was found with ${lacking.join(" and ")}, so passing without says nothing.\n` +
      'Give the same again. What plays no part can be deleted from the file\'s "needs".',
  );
}

/** Throws `InputError` when the record no longer fits, since it would then pass without testing anything. */
export function replayRecord(subject: Subject, record: FindingRecord): Replay {
  const replays = waysOf(record).map((way) => {
    const replay = replaySequence(subject, way);
    const signed = replay.failure ? undefined : signedAgain(subject, replay.calls);
    const again = signed && replaySequence(subject, { ...way, sequence: subject.storeCalls(signed) });
    return again?.failure ? again : replay;
  });
  const [failing, ...variants] = replays.filter(({ failure }) => failure);
  if (failing) return { ...failing, variants };
  requireNeeds(subject, record.needs);
  return replays[0];
}

function replaySequence(subject: Subject, record: FindingRecord): Replay {
  const calls = subject.restoreCalls(record.sequence);
  const explanation = subject.explain(calls);
  // An edit may move the failure's place, which changes its key, or reword its label, which changes its name.
  const isLastCallFailing = ({ name, step, check }: ExplainedFailure): boolean =>
    check === undefined && record.kind === "call" && step === calls.length - 1 && !subject.declares(name);
  const failure =
    explanation.failures.find(({ key }) => key === record.key) ??
    explanation.failures.find(({ name, isLead }) => name === record.name && !isLead) ??
    explanation.failures.find(isLastCallFailing);
  if (!failure && record.kind === "property" && !subject.declares(record.name)) {
    throw new InputError(`${record.target} no longer has the property ${record.name}.`);
  }
  return { sequence: record.sequence, calls, explanation, failure };
}

/**
 * Equal for two records of one bug. A fixed bug differs from a live one with the same key: a property that breaks
 * again, by calls that its old case does not make, needs a new case.
 */
export function identityOf(record: FindingRecord, failure: { key: string } | undefined): string {
  return JSON.stringify([record.target, failure ? "live" : "fixed", (failure ?? record).key]);
}
