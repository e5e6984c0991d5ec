/** Looks for a difference by recombining calls that are known to work. That shows most, long before a search would. */

import { rangeOf } from "../../search/codec.ts";
import { Step } from "../../search/sequence.ts";
import { type Call, COMPARISON_STRIDE, type StepResult, Verdict } from "../../search/target.ts";
import { placesOf } from "../../search/variables.ts";
import { spread } from "../../support/spread.ts";
import { LIMBS, wordFromLimbs } from "../../support/words.ts";
import { changed } from "./arguments.ts";
import type { DiffSubject } from "./subject.ts";

/** States in which the two versions hold other values, and the calls that are tried in each. */
const MAX_DIVERGED_STATES = 30;
const MAX_CONTINUATIONS = 150;
/** Sequences in which calls that run the mutant are looked for. */
const MAX_VARIED_SEQUENCES = 40;
const MAX_GAPS = 32;
/** Amounts are tried at each of these, since a quotient can meet its boundary where no sum does. */
const POWERS = Array.from({ length: 100 }, (_, power) => 1n << BigInt(power));
const MAX_NUMBERS = 12;
const LONGEST_DELAY = 2n ** 48n - 1n;
const MAX_TRIES_PER_FUNCTION = 8;

export function begin(subject: DiffSubject): void {
  subject.reset();
  subject.beginBatch([]);
}

/** The known calls of each function that changes state and has any. */
export function callsByFunction(subject: DiffSubject, all: readonly Call[][]): Step[][] {
  const byAction = subject.actions.map((): Step[] => []);
  for (const call of all.flat()) byAction[call.action].push(Step.from(subject.actions, call));
  return byAction.filter((steps, action) => steps.length > 0 && !subject.isView(action));
}

function differs(subject: DiffSubject, sequence: readonly Call[]): boolean {
  begin(subject);
  return sequence.some((call) => subject.run(call, false).failures.length > 0);
}

/** Tries each of `calls` in the present state, and leaves it as it was. */
function firstDiffering(subject: DiffSubject, calls: readonly Call[]): Call | undefined {
  const mark = subject.mark();
  return calls.find((call) => {
    const isDifferent = subject.run(call, false).failures.length > 0;
    subject.rewind(mark);
    return isDifferent;
  });
}

/** Where one version has written something that no view shows, some later call may depend on it. */
export function continued(
  subject: DiffSubject,
  reaching: readonly Call[][],
  all: readonly Call[][],
): Call[] | undefined {
  const distinct = new Map(all.flat().map((call) => [`${call.action} ${call.words}`, call]));
  const others = spread(
    [...distinct.values()].sort((a, b) => a.action - b.action),
    MAX_CONTINUATIONS,
  );
  let states = 0;
  for (const sequence of reaching) {
    if (differs(subject, sequence) || !subject.hasWrittenApart) continue;
    const call = firstDiffering(subject, [
      ...sequence,
      ...sequence.flatMap((known) => subject.siblingsOf(known)),
      ...others,
    ]);
    if (call) return [...sequence, call];
    if (++states === MAX_DIVERGED_STATES) break;
  }
  return undefined;
}

/** A changed gate shows when somebody else makes a call that went through. The sender is a call's first word. */
export function byOthers(subject: DiffSubject, sequences: readonly Call[][]): Call[] | undefined {
  const tries = new Map<number, number>();
  for (const sequence of sequences) {
    begin(subject);
    for (const [index, call] of sequence.entries()) {
      const before = subject.mark();
      const tried = tries.get(call.action) ?? 0;
      if (subject.run(call, false).verdict !== Verdict.Success || tried === MAX_TRIES_PER_FUNCTION) continue;
      tries.set(call.action, tried + 1);
      subject.rewind(before);
      const senders = Array.from({ length: subject.senderCount }, (_, sender) => ({
        ...call,
        words: call.words.with(0, sender),
      }));
      const found = firstDiffering(subject, senders);
      if (found) return [...sequence.slice(0, index), found];
      subject.run(call, false);
    }
  }
  return undefined;
}

/** The call with each of `valuesOf` in the place of one of its numbers, be that a member of a struct or its delay. */
function withNumbers(
  { actions }: DiffSubject,
  call: Call,
  valuesOf: (value: bigint, isDelay: boolean) => bigint[],
): Call[] {
  const step = Step.from(actions, call);
  const callback = actions[step.action].params.length - 1;
  const numbers = placesOf(actions, [step], 0).filter(
    ([{ path, param }]) => param.kind === "uint" && path[0] !== callback,
  );
  return numbers.slice(0, MAX_NUMBERS).flatMap(([place, value]) => {
    const hasRole = place.param.role !== undefined;
    const most = hasRole ? LONGEST_DELAY : rangeOf(place.param)[1];
    const fitting = valuesOf(value as bigint, hasRole).filter((other) => other >= 0n && other <= most);
    return fitting.map((other) => changed(actions, step, [[place, other]]));
  });
}

/** A literal's mutant has its boundary next to the original's. */
export function shifted(subject: DiffSubject, call: Call, gap: bigint): Call[] {
  return withNumbers(subject, call, (value) =>
    [gap, -gap].flatMap((step) => [0n, 1n, -1n].map((beside) => value + step + beside)),
  );
}

function scaled(subject: DiffSubject, call: Call): Call[] {
  return withNumbers(subject, call, (_, isDelay) => (isDelay ? [] : POWERS));
}

/** How far apart the two sides were in each comparison that the mutant may have changed, in a step that was probed. */
export function gapsOf({ boundariesFrom }: DiffSubject, { comparisons: { entries, count } }: StepResult): bigint[] {
  const gaps = new Set<bigint>();
  for (let at = boundariesFrom * COMPARISON_STRIDE; at < count * COMPARISON_STRIDE; at += COMPARISON_STRIDE)
    gaps.add(wordFromLimbs(entries, at + 2) - wordFromLimbs(entries, at + 2 + LIMBS));
  return [...gaps];
}

/** A changed boundary shows only where the two sides of the comparison meet, which one number can often bring about. */
function atBoundary(subject: DiffSubject, reaching: readonly Call[][]): Call[] | undefined {
  const tries = new Map<number, number>();
  for (const sequence of spread(reaching, MAX_VARIED_SEQUENCES)) {
    begin(subject);
    for (const [index, call] of sequence.entries()) {
      const before = subject.mark();
      const result = subject.run(call, true);
      const [{ verdict }, gaps] = [result, gapsOf(subject, result)];
      const tried = tries.get(call.action) ?? 0;
      if (gaps.length === 0 || tried === MAX_TRIES_PER_FUNCTION) continue;
      if (verdict === Verdict.Success) tries.set(call.action, tried + 1);
      subject.rewind(before);
      const found = firstDiffering(subject, [
        ...gaps.slice(0, MAX_GAPS).flatMap((gap) => shifted(subject, call, gap)),
        ...(verdict === Verdict.Success ? scaled(subject, call) : []),
      ]);
      if (found) return [...sequence.slice(0, index), found];
      subject.run(call, false);
    }
  }
  return undefined;
}

/** A guard against reentrancy shows only in a call back. If that finds a difference, the subject keeps its hooks. */
function reentered(subject: DiffSubject, reaching: readonly Call[][]): Call[] | undefined {
  const tried = new Set<string>();
  const wasReached = subject.reachedMutant;
  try {
    for (const sequence of spread(reaching, MAX_VARIED_SEQUENCES)) {
      begin(subject);
      for (const [index, call] of sequence.entries()) {
        const before = subject.mark();
        // A flash loan succeeds only with a call back that repays it.
        const key = `${call.action} ${subject.run(call, false).verdict}`;
        if (!subject.hasAskedMutant || tried.has(key)) continue;
        tried.add(key);
        subject.rewind(before);
        for (const hasHooks of [false, true]) {
          subject.hasHooks = hasHooks;
          const found = firstDiffering(subject, subject.withCallBacks(call, sequence.slice(0, index + 1)));
          if (found) return [...sequence.slice(0, index), found];
        }
        subject.hasHooks = false;
        subject.run(call, false);
      }
    }
    return undefined;
  } finally {
    subject.reachedMutant = wasReached;
  }
}

/** `reaching` are those of all known sequences that run the mutant. */
export function fromKnownCalls(
  subject: DiffSubject,
  reaching: readonly Call[][],
  all: readonly Call[][],
): Call[] | undefined {
  const differing = reaching.find((sequence) => differs(subject, sequence));
  return (
    differing ??
    atBoundary(subject, reaching) ??
    byOthers(subject, reaching) ??
    continued(subject, reaching, all) ??
    reentered(subject, reaching)
  );
}
