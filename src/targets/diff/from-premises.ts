/**
 * The last resort for a mutant that no calls have told from the original: takes the calls that run it, and changes one
 * thing that they depend on, or one of their numbers over its whole range.
 */

import { rangeOf } from "../../search/codec.ts";
import { Step } from "../../search/sequence.ts";
import { type Call, COMPARISON_STRIDE, ComparisonKind, type StepResult, Verdict } from "../../search/target.ts";
import { spread } from "../../support/spread.ts";
import { LIMBS, wordFromLimbs } from "../../support/words.ts";
import { changed, leavesOf } from "./arguments.ts";
import { Found } from "./found.ts";
import type { Knob } from "./knobs.ts";
import { begin } from "./known-calls.ts";
import type { Premise } from "./premises.ts";
import type { DiffSubject } from "./subject.ts";

export interface PremisedCalls {
  calls: Call[];
  /** It holds for the last call. There is none if another argument was enough. */
  premise?: Premise;
}

/** How far apart the operands were, at each comparison that came soon after the mutant. */
type Gaps = Map<number, bigint>;

type Range = Omit<Knob, "premiseOf">;

const MAX_SEQUENCES = 80;
const MAX_ROUTES_PER_KIND = 4;
const MAX_KNOBS = 40;
/** The mutated expression may make calls before it compares. */
const MAX_SITES = 100;
const MAX_BOUNDARIES_PER_KNOB = 6;
/** A counter may have to be just short of its limit. */
const SMALL_NUMBERS = Array.from({ length: 17 }, (_, number) => BigInt(number));
const ORDINARY_AMOUNTS = [10n ** 6n, 10n ** 18n, 10n ** 24n];
/** A caller can pass any of these, where a stored number may never get so far. */
const HUGE_ARGUMENTS = [2n ** 96n - 1n, 2n ** 128n - 1n, 2n ** 160n, 2n ** 200n, 2n ** 230n, 2n ** 256n - 1n];
const MAX_ARGUMENTS = 8;
/** Enough to hit one remainder in a hundred. */
const RANDOM_DRAWS = 600;

/**
 * Calls that succeed, and then one that runs the mutant. For each function and outcome there are a few, from the one that
 * does most work, which has most to depend on, to the one that does least.
 */
function routesOf(subject: DiffSubject, reaching: readonly Call[][]): Call[][] {
  const byKind = new Map<string, { calls: Call[]; cost: number }[]>();
  for (const sequence of spread(reaching, MAX_SEQUENCES)) {
    begin(subject);
    const path: Call[] = [];
    for (const call of sequence) {
      const isApart = subject.hasWrittenApart;
      const { verdict, cost } = subject.run(call, false);
      const succeeded = verdict === Verdict.Success;
      if (subject.hasAskedMutant || (isApart && succeeded)) {
        // The kinds are tried in the order of these keys.
        const kind = `${Number(!subject.hasAskedMutant)} ${Number(!succeeded)} ${call.action}`;
        byKind.set(kind, [...(byKind.get(kind) ?? []), { calls: [...path, call], cost }]);
      }
      if (succeeded && !subject.isView(call.action)) path.push(call);
    }
  }
  const kinds = [...byKind]
    .sort(([a], [b]) => (a < b ? -1 : 1))
    .map(([, routes]) =>
      spread(
        routes.sort((a, b) => b.cost - a.cost),
        MAX_ROUTES_PER_KIND,
      ),
    );
  const turns = Array.from({ length: MAX_ROUTES_PER_KIND }, (_, turn) => kinds.flatMap((routes) => routes[turn] ?? []));
  return turns.flat().map(({ calls }) => calls);
}

function gapsAfterMutant({ askedAt, boundariesFrom }: DiffSubject, { comparisons }: StepResult): Gaps {
  const gaps: Gaps = new Map();
  const { entries, count } = comparisons;
  for (let index = askedAt; index >= 0 && index < Math.min(count, boundariesFrom) && gaps.size < MAX_SITES; index++) {
    const at = index * COMPARISON_STRIDE;
    // The lowest bit of a site is how the comparison came out.
    const site = entries[at] >>> 1;
    if (entries[at + 1] === ComparisonKind.Branch || gaps.has(site)) continue;
    gaps.set(site, wordFromLimbs(entries, at + 2) - wordFromLimbs(entries, at + 2 + LIMBS));
  }
  return gaps;
}

/** Those that are most like the present value come first, as they make the likeliest premise. */
function valuesFor({ current, bits, isSigned }: Range, more: readonly bigint[]): bigint[] {
  const near = [current, current + 1n, current - 1n, 2n * current, current / 2n, 1000n * current, current / 1000n];
  const small = current < SMALL_NUMBERS.length ? SMALL_NUMBERS : SMALL_NUMBERS.slice(0, 3);
  const values = [...near, ...ORDINARY_AMOUNTS, ...small, ...more, ...(isSigned ? [BigInt.asUintN(bits, -1n)] : [])];
  return [...new Set(values)].filter((value) => value >= 0n && value >> BigInt(bits) === 0n);
}

class PremiseSearch {
  readonly #subject: DiffSubject;
  calls = 0;

  constructor(subject: DiffSubject) {
    this.#subject = subject;
  }

  /** The subject is in the state before the call. Throws `Found`. */
  vary(call: Call, budget: number): void {
    const subject = this.#subject;
    const { knobs, failures, locks } = subject.dependenciesOf(call);
    const step = Step.from(subject.actions, call);
    const numbers = leavesOf(subject.actions, step).filter(([{ param }]) => param.kind === "uint" && !param.role);
    for (const [place, current] of numbers.slice(0, MAX_ARGUMENTS)) {
      const range = { current: current as bigint, bits: rangeOf(place.param)[1].toString(2).length, isSigned: false };
      this.#turn(range, (value) => this.#try(changed(subject.actions, step, [[place, value]])), HUGE_ARGUMENTS);
    }
    for (const premise of [...subject.origins, ...failures, ...locks]) this.#try(call, premise);
    for (const knob of knobs.slice(0, MAX_KNOBS))
      if (this.calls < budget) this.#turn(knob, (value) => this.#try(call, knob.premiseOf(value)));
    // It is drawn on only if it moves something.
    const draw = (value: number): string => [...this.#try(call, { kind: "prevrandao", value: BigInt(value) })].join();
    const first = draw(1);
    if (draw(2) !== first || draw(3) !== first) for (let value = 4; value < RANDOM_DRAWS; value++) draw(value);
  }

  #try(call: Call, premise?: Premise): Gaps {
    const subject = this.#subject;
    const mark = subject.mark();
    const result = subject.given(call, premise, () => subject.run(call, true));
    this.calls++;
    if (result.failures.length > 0) throw new Found([call], premise);
    const gaps = gapsAfterMutant(subject, result);
    subject.rewind(mark);
    return gaps;
  }

  /** Where two values put a comparison on either side of its boundary, the boundary lies between them. */
  #turn(range: Range, gapsAt: (value: bigint) => Gaps, more: readonly bigint[] = []): void {
    const tried = valuesFor(range, more).map((value) => ({ value, gaps: gapsAt(value) }));
    tried.sort((a, b) => (a.value < b.value ? -1 : 1));
    const solved = new Set<number>();
    for (const [index, { value, gaps }] of tried.slice(0, -1).entries()) {
      for (const [site, gap] of gaps) {
        const next = tried[index + 1].gaps.get(site);
        // Past its boundary, a comparison may keep the call from getting to the mutant.
        if (
          solved.has(site) ||
          solved.size === MAX_BOUNDARIES_PER_KNOB ||
          (next !== undefined && next < 0n === gap < 0n)
        )
          continue;
        solved.add(site);
        let [low, high] = [value, tried[index + 1].value];
        while (high - low > 1n) {
          const middle = (low + high) / 2n;
          const found = gapsAt(middle).get(site);
          if (found !== undefined && found < 0n === gap < 0n) low = middle;
          else high = middle;
        }
        // A literal's mutant has its boundary next to the original's.
        for (const beside of [low - 1n, high + 1n])
          if (beside >= 0n && beside >> BigInt(range.bits) === 0n) gapsAt(beside);
      }
    }
  }
}

function differsGiven(subject: DiffSubject, { calls, premise }: PremisedCalls): boolean {
  const last = calls[calls.length - 1];
  begin(subject);
  for (const call of calls.slice(0, -1)) subject.run(call, false);
  return subject.given(last, premise, () => subject.run(last, false)).failures.length > 0;
}

function withFewestCalls(subject: DiffSubject, { calls, premise }: PremisedCalls): PremisedCalls {
  let kept = calls;
  for (let index = calls.length - 2; index >= 0; index--) {
    const fewer = kept.toSpliced(index, 1);
    if (differsGiven(subject, { calls: fewer, premise })) kept = fewer;
  }
  return { calls: kept, premise };
}

/** Makes about `budget` calls. `reaching` are those of all known sequences that run the mutant. */
export function fromPremises(
  subject: DiffSubject,
  reaching: readonly Call[][],
  budget: number,
): PremisedCalls | undefined {
  const search = new PremiseSearch(subject);
  for (const route of routesOf(subject, reaching)) {
    if (search.calls >= budget) break;
    // The premise is tied to this copy, since the same call may come earlier too.
    const last = { action: route[route.length - 1].action, words: route[route.length - 1].words.slice() };
    begin(subject);
    for (const call of route.slice(0, -1)) subject.run(call, false);
    try {
      search.vary(last, budget);
    } catch (thrown) {
      if (!(thrown instanceof Found)) throw thrown;
      return withFewestCalls(subject, { calls: [...route.slice(0, -1), ...thrown.calls], premise: thrown.premise });
    }
  }
  return undefined;
}
