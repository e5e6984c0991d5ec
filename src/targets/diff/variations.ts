/**
 * Tries the near neighbours of the sequences that run a mutant. Most mutants that a search leaves open need one exact
 * small value, or the same calls a second time.
 */

import { rangeOf, zeroValue } from "../../search/codec.ts";
import { Random } from "../../search/random.ts";
import { Step } from "../../search/sequence.ts";
import { type Action, type Call, Verdict } from "../../search/target.ts";
import { spread } from "../../support/spread.ts";
import { changed, delayed, kindOf, type Leaf, leavesOf, sentBy } from "./arguments.ts";
import { begin, callsByFunction, gapsOf, shifted } from "./known-calls.ts";
import type { DiffSubject } from "./subject.ts";

const MAX_SEQUENCES = 40;
/** For each function, as it succeeds and as it reverts. */
const MAX_VISITS = 5;
const EARLIER_CALLS = 4;
const EARLIER_GAPS = 4;
const SMALL_VALUES = [0n, 1n, 2n];
/** In each state where the two versions hold other values. */
const RECOMBINATIONS = 600;

function smallValuesOf([place, value]: Leaf): Leaf[] {
  const [min, max] = typeof value === "bigint" ? rangeOf(place.param) : [1n, 0n];
  return SMALL_VALUES.flatMap((small): Leaf[] => (small >= min && small <= max ? [[place, small]] : []));
}

/** One argument at its smallest: alone, with the other amounts at zero, or with all else at zero but one. Or every amount at one. */
function simplified(actions: readonly Action[], step: Step): Step[] {
  const leaves = leavesOf(actions, step);
  // Bytes may hold further values, which emptying them would take away.
  const words = leaves.filter(([{ param }]) => param.kind !== "bytes");
  const zeroes = (some: readonly Leaf[]): Leaf[] => some.map(([place]) => [place, zeroValue(place.param)]);
  const amounts = zeroes(words.filter(([{ path, param }]) => path.length === 1 && param.kind === "uint"));
  const changes = [
    ...words.flatMap(smallValuesOf).flatMap((small) => [[small], [...amounts, small]]),
    amounts.map(([place]): Leaf => [place, 1n]),
    ...words.map((kept) => zeroes(words.filter((leaf) => leaf !== kept))),
  ];
  return changes.map((some) => changed(actions, step, some));
}

/** Known calls with the senders and the arguments of one sequence. */
function* recombined(subject: DiffSubject, sequence: readonly Step[], known: readonly Step[][]): Generator<Step> {
  const { actions } = subject;
  const random = new Random(BigInt(sequence.length));
  const seen = sequence.flatMap((step) => leavesOf(actions, step));
  for (let turn = 0; turn < RECOMBINATIONS; turn++) {
    const base = random.pick(random.pick(known));
    const changes = leavesOf(actions, base).flatMap((leaf): Leaf[] => {
      const alike = seen.filter((other) => kindOf(other) === kindOf(leaf));
      return kindOf(leaf) && alike.length > 0 && random.chance(0.7) ? [[leaf[0], random.pick(alike)[1]]] : [];
    });
    const step = changed(actions, base, changes);
    yield random.chance(0.3) ? sentBy(step, random.pick(sequence).words[0]) : step;
  }
}

/** Each is an index into the sequence, and the calls to make in place of those from there up to `last`. */
function* neighboursOf(
  subject: DiffSubject,
  sequence: readonly Step[],
  last: number,
  gaps: readonly bigint[],
): Generator<[from: number, calls: Call[]]> {
  const { actions } = subject;
  for (const step of simplified(actions, sequence[last])) yield [last, [step]];
  for (let from = last; from >= Math.max(0, last - EARLIER_CALLS); from--) {
    const [first, ...rest] = sequence.slice(from, last + 1);
    yield [last + 1, [delayed(actions, first), ...rest]];
    yield [last + 1, [first, ...rest].map((step) => delayed(actions, step))];
    if (from === last) continue;
    const others = [
      ...simplified(actions, first),
      ...gaps.slice(0, EARLIER_GAPS).flatMap((gap) => shifted(subject, first, gap)),
    ];
    for (const other of others) yield [from, [other, ...rest]];
  }
}

/** `reaching` are those of all known sequences that run the mutant. Their views and reverts are left out. */
export function fromNeighbours(
  subject: DiffSubject,
  reaching: readonly Call[][],
  all: readonly Call[][],
): Call[] | undefined {
  const { actions } = subject;
  const known = callsByFunction(subject, all);
  const visits = new Map<string, number>();
  const differsAfter = (prefix: readonly Call[], candidates: Iterable<readonly Call[]>): Call[] | undefined => {
    begin(subject);
    for (const call of prefix) subject.run(call, false);
    const mark = subject.mark();
    for (const calls of candidates) {
      if (calls.some((call) => subject.run(call, false).failures.length > 0)) return [...prefix, ...calls];
      subject.rewind(mark);
    }
    return undefined;
  };

  for (const calls of spread(reaching, MAX_SEQUENCES)) {
    const kept: Step[] = [];
    const stops: { sequence: Step[]; gaps: bigint[]; isApart: boolean }[] = [];
    begin(subject);
    for (const call of calls) {
      const step = Step.from(actions, call);
      const result = subject.run(call, true);
      const key = `${call.action} ${result.verdict} ${subject.hasWrittenApart}`;
      if (subject.hasAskedMutant && (visits.get(key) ?? 0) < MAX_VISITS) {
        visits.set(key, (visits.get(key) ?? 0) + 1);
        stops.push({ sequence: [...kept, step], gaps: gapsOf(subject, result), isApart: subject.hasWrittenApart });
      }
      if (result.verdict === Verdict.Success && !subject.isView(call.action)) kept.push(step);
    }
    for (const { sequence, gaps, isApart } of stops) {
      const neighbours = [...neighboursOf(subject, sequence, sequence.length - 1, gaps)];
      for (const start of new Set(neighbours.map(([from]) => from))) {
        const candidates = neighbours.flatMap(([from, some]) => (from === start ? [some] : []));
        const found = differsAfter(sequence.slice(0, start), candidates);
        if (found) return found;
      }
      const mixed = isApart ? [...recombined(subject, sequence, known)] : [];
      const found = differsAfter(
        sequence,
        mixed.map((step) => [step]),
      );
      if (found) return found;
    }
  }
  return undefined;
}
