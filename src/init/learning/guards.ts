/**
 * Learns a function's guards. The reverts of one check in the code are one group. A condition states that check if it
 * holds in every call of the group, and in no call that succeeded.
 */

import { type Chain, NO_BYTES } from "../../chain/index.ts";
import { spread } from "../../support/spread.ts";
import { ROLE_NAME } from "../../targets/audit/learning/access.ts";
import { FAILED_ASSERT } from "../../targets/spec/core/errors.ts";
import type { Enums } from "../../targets/spec/onchain/enums.ts";
import type { ErrorsAndEvents } from "../../targets/spec/onchain/errors-and-events.ts";
import type { Guard } from "../draft.ts";
import {
  CALLER,
  type Comparison,
  type Condition,
  compare,
  constant,
  type DraftTerm,
  greatest,
  integerOf,
  least,
  type Operator,
  partsOf,
  sortOfParameter,
  termsOf,
} from "../terms.ts";
import { type Compared, isAmong } from "./compared.ts";
import type { CallSample } from "./sampler.ts";

/** The samples of one function, and each term's value before each of them. */
export interface SampleTable {
  samples: readonly CallSample[];
  columns: ReadonlyMap<DraftTerm, readonly bigint[]>;
  comparedIn(index: number): readonly Compared[];
}

export interface GuardContext {
  chain: Chain;
  errors: ErrorsAndEvents;
  enums: Enums;
  /** The numbers that stand in the sources. */
  literals: ReadonlySet<bigint>;
}

/** A set of samples, with one bit for each. */
type Rows = bigint;

/** The calls that one check reverted. */
interface Check {
  indices: number[];
  rows: Rows;
  /** The least gas that any of them used, which tells roughly how early the check comes. */
  gas: number;
  /** The calls of the checks that clearly come after it. */
  later: Rows;
}

interface Candidate {
  condition: Condition;
  /** Where it holds. */
  rows: Rows;
}

/** With fewer calls on either side, a condition is likely to be a coincidence. */
const MIN_SUPPORT = 4;
const MAX_CONJUNCTS_TRIED = 60;
const MAX_DISJUNCTS = 3;
/** In so many of a check's calls it is seen whether the code really compares what a condition does. */
const WATCHED_CALLS = 8;
/** Calldata and the encoding of an error move the gas of a revert by about this much. */
const GAS_MARGIN = 400;
const ORDERINGS: readonly Operator[] = ["===", "!==", ">", "<", ">=", "<="];

function rowsWhere(count: number, holds: (index: number) => boolean): Rows {
  let bits = "0b0";
  for (let index = count - 1; index >= 0; index--) bits += holds(index) ? "1" : "0";
  return BigInt(bits);
}

function sizeOf(rows: Rows): number {
  return rows.toString(2).replaceAll("0", "").length;
}

function lengthOf(condition: Condition): number {
  const weightOf = ({ kind }: DraftTerm): number => (kind === "constant" ? 0.5 : kind === "view" ? 1.25 : 1);
  return termsOf(condition).reduce((sum, term) => sum + weightOf(term), 0);
}

export function learnGuards(table: SampleTable, context: GuardContext): { guards: Guard[]; isComplete: boolean } {
  return new GuardLearner(table, context).learn();
}

class GuardLearner {
  readonly #samples: readonly CallSample[];
  readonly #columns: SampleTable["columns"];
  readonly #comparedIn: SampleTable["comparedIn"];
  readonly #context: GuardContext;
  readonly #successes: number[];
  readonly #succeeded: Rows;
  readonly #isPartial: boolean;

  constructor({ samples, columns, comparedIn }: SampleTable, context: GuardContext) {
    const compared = new Map<number, ReturnType<typeof comparedIn>>();
    this.#comparedIn = (index) => compared.get(index) ?? compared.set(index, comparedIn(index)).get(index) ?? [];
    this.#samples = samples;
    this.#columns = columns;
    this.#context = context;
    const succeeded = samples.flatMap(({ revert }, index) => (revert ? [] : [index]));
    // Of a function that hardly ever succeeds, the calls that get furthest still show what stops the others.
    const furthest = this.#checks().findLast(({ indices }) => indices.length >= MIN_SUPPORT)?.indices ?? [];
    this.#isPartial = succeeded.length < MIN_SUPPORT;
    this.#successes = this.#isPartial ? [...succeeded, ...furthest] : succeeded;
    const passing = new Set(this.#successes);
    this.#succeeded = rowsWhere(samples.length, (index) => passing.has(index));
  }

  learn(): { guards: Guard[]; isComplete: boolean } {
    const samples = this.#samples;
    if (this.#successes.length < MIN_SUPPORT) return { guards: [], isComplete: false };
    const checks = this.#checks().filter(({ rows }) => (rows & this.#succeeded) === 0n);
    const stated = new Map<Check, Candidate>();
    for (const check of checks) {
      // A failed assert is a finding, and no rule.
      const isRule = check.indices.length >= MIN_SUPPORT && this.#errorOf(check.indices[0]) !== FAILED_ASSERT;
      const candidate = isRule ? this.#state(check) : undefined;
      if (candidate) stated.set(check, candidate);
    }

    const guards: Guard[] = [];
    const unstated = checks.filter((check) => !stated.has(check));
    let left = rowsWhere(samples.length, () => true);
    while (stated.size > 0) {
      // A guard comes after each whose error was given while both failed.
      const overruled = ([check, { rows }]: [Check, Candidate]): number =>
        sizeOf([...stated.keys()].reduce((all, other) => (other === check ? all : all | other.rows), 0n) & rows & left);
      const [check, { condition, rows }] = [...stated].reduce((best, other) =>
        overruled(other) < overruled(best) ? other : best,
      );
      stated.delete(check);
      const decided = samples.flatMap((_, index) => (((rows & left) >> BigInt(index)) & 1n ? [index] : []));
      if (decided.length === 0) continue;
      left &= ~rows;
      const mayBeOverruled = unstated.some((other) => (other.rows & left) !== 0n && other.gas < check.gas);
      const isGate = !guards.some((guard) => guard.isGate) && asksWho(condition);
      guards.push({ condition, isGate, ...this.#errorFor(decided, check, mayBeOverruled) });
    }
    const asserting = rowsWhere(samples.length, (index) => this.#errorOf(index) === FAILED_ASSERT);
    return { guards, isComplete: !this.#isPartial && (left & ~this.#succeeded & ~asserting) === 0n };
  }

  /** The earliest first. */
  #checks(): Check[] {
    const samples = this.#samples;
    const sites = new Set(samples.flatMap(({ revert }) => revert?.site ?? []));
    const checks = [...sites].map((site): Check => {
      const indices = samples.flatMap(({ revert }, index) => (revert?.site === site ? [index] : []));
      const rows = rowsWhere(samples.length, (index) => samples[index].revert?.site === site);
      return { indices, rows, gas: Math.min(...indices.map((index) => samples[index].gas)), later: 0n };
    });
    for (const check of checks) {
      for (const other of checks) if (other.gas > check.gas + GAS_MARGIN) check.later |= other.rows;
    }
    return checks.sort((a, b) => a.gas - b.gas);
  }

  #valueOf(term: DraftTerm, index: number): bigint {
    return term.kind === "constant" ? term.value : (this.#columns.get(term) as bigint[])[index];
  }

  #holds({ left, operator, right }: Comparison, index: number): boolean {
    return compare(this.#valueOf(left, index), operator, this.#valueOf(right, index));
  }

  #candidate(part: Comparison): Candidate {
    return {
      condition: { join: "&&", parts: [part] },
      rows: rowsWhere(this.#samples.length, (index) => this.#holds(part, index)),
    };
  }

  /** Every comparison that could be a check of the code. A bound comes from the calls of `check`. */
  *#comparisons({ indices }: Check): Generator<Comparison> {
    const { enums, literals } = this.#context;
    const terms = [...this.#columns.keys()];
    for (const [position, left] of terms.entries()) {
      const { sort } = left;
      const isNumber = sort === "number" || sort === "signed";
      const members =
        enums[sort]?.map((_, index) => BigInt(index)) ??
        (sort === "number" && left.kind === "input" && !left.isLength ? [0n, 1n] : [0n]);
      for (const value of members) {
        for (const operator of ["===", "!=="] as const) yield { left, operator, right: constant(sort, value) };
      }
      if (isNumber) {
        const values = indices.map((index) => this.#valueOf(left, index));
        const [low, high] = [least(values), greatest(values)];
        const bounds = [
          [">", low - 1n],
          [">=", low],
          ["<", high + 1n],
          ["<=", high],
        ] as const;
        for (const [operator, bound] of bounds) {
          const isWritten = bound > 1n ? literals.has(bound) : bound === 0n && sort === "signed";
          if (isWritten) yield { left, operator, right: constant(sort, bound) };
        }
      }
      for (const right of terms.slice(position + 1).filter((other) => other.sort === sort && sort !== "bool")) {
        for (const operator of isNumber ? ORDERINGS : ORDERINGS.slice(0, 2)) yield { left, operator, right };
      }
    }
  }

  /** The share of a check's calls, of those where it holds, in which the code makes this very comparison. */
  #evidenceFor({ indices }: Check, part: Comparison): number {
    const { left, right } = part;
    const isZeroTest = right.kind === "constant" && right.value === 0n;
    if ((left.sort !== "number" && left.sort !== "signed") || isZeroTest) return 1;
    const holding = indices.filter((index) => this.#holds(part, index));
    const watched = spread(holding, WATCHED_CALLS);
    const made = watched.filter((index) =>
      isAmong(this.#comparedIn(index), part, this.#valueOf(left, index), this.#valueOf(right, index)),
    );
    return made.length / watched.length;
  }

  #state(check: Check): Candidate | undefined {
    const necessary: Comparison[] = [];
    const sufficient: Comparison[] = [];
    for (const part of this.#comparisons(check)) {
      const isNecessary = check.indices.every((index) => this.#holds(part, index));
      const isPossible = isNecessary || !this.#successes.some((index) => this.#holds(part, index));
      const evidence = isPossible ? this.#evidenceFor(check, part) : 0;
      // Of `a || b`, the code leaves the second part out whenever the first holds.
      if (isNecessary ? evidence === 1 : evidence > 0.5) (isNecessary ? necessary : sufficient).push(part);
    }
    // One that also holds where a later check failed says too much, so the narrowest is the likeliest.
    const narrowest = (candidates: Candidate[]): Candidate | undefined =>
      candidates
        .filter(({ rows }) => (rows & this.#succeeded) === 0n)
        .map((candidate) => ({
          candidate,
          overrules: this.#overrules(candidate, check),
          length: lengthOf(candidate.condition),
        }))
        .sort((a, b) => a.overrules - b.overrules || a.length - b.length)[0]?.candidate;

    const singles = necessary
      .map((part) => this.#candidate(part))
      .sort((a, b) => lengthOf(a.condition) - lengthOf(b.condition));
    const single = narrowest(singles);
    if (single && this.#overrules(single, check) === 0) return single;
    const varying = singles.filter(({ rows }) => (~rows & this.#succeeded) !== 0n).slice(0, MAX_CONJUNCTS_TRIED);
    const pairs = varying.flatMap((first, index) =>
      varying.slice(index + 1).map(
        (second): Candidate => ({
          condition: { join: "&&", parts: [...first.condition.parts, ...second.condition.parts] },
          rows: first.rows & second.rows,
        }),
      ),
    );
    return (
      narrowest([...(single ? [single] : []), ...pairs]) ?? this.#anyOf(check, sufficient) ?? this.#byCaller(check)
    );
  }

  /** The calls in which it holds and yet a later check failed. The true condition has none. */
  #overrules({ rows }: Candidate, check: Check): number {
    return sizeOf(rows & check.later);
  }

  /** A check of the form `a || b`. */
  #anyOf(check: Check, sufficient: readonly Comparison[]): Candidate | undefined {
    const candidates = sufficient
      .filter((part) => check.indices.filter((index) => this.#holds(part, index)).length >= MIN_SUPPORT)
      .map((part) => this.#candidate(part))
      .filter((candidate) => this.#overrules(candidate, check) === 0)
      .sort((a, b) => lengthOf(a.condition) - lengthOf(b.condition));
    const parts: Comparison[] = [];
    let rows = 0n;
    while ((check.rows & ~rows) !== 0n && parts.length < MAX_DISJUNCTS && candidates.length > 0) {
      const gain = (candidate: Candidate): number => sizeOf(candidate.rows & check.rows & ~rows);
      const best = candidates.reduce((one, other) => (gain(other) > gain(one) ? other : one));
      if (gain(best) < MIN_SUPPORT) return undefined;
      parts.push(...best.condition.parts);
      rows |= best.rows;
    }
    return (check.rows & ~rows) === 0n ? { condition: { join: "||", parts }, rows } : undefined;
  }

  /** A gate whose members lie where no term reaches, as in a private immutable: only the same few callers ever pass. */
  #byCaller(check: Check): Candidate | undefined {
    const samples = this.#samples;
    const members = new Set(this.#successes.map((index) => samples[index].caller));
    const refused = new Set(check.indices.map((index) => samples[index].caller));
    if (members.size > 2 || refused.size < 2 || [...refused].some((caller) => members.has(caller))) return undefined;
    const parts = [...members].map(
      (member): Comparison => ({ left: CALLER, operator: "!==", right: constant("address", BigInt(member)) }),
    );
    return {
      condition: { join: "&&", parts },
      rows: rowsWhere(samples.length, (index) => !members.has(samples[index].caller)),
    };
  }

  #errorOf(index: number): string | undefined {
    const { revert } = this.#samples[index];
    return revert && this.#context.errors.refusal(revert.status, revert.output).error;
  }

  /** `decided` are the calls in which the guard is the first to fail. */
  #errorFor(decided: readonly number[], check: Check, mayBeOverruled: boolean): Omit<Guard, "condition" | "isGate"> {
    const { chain, enums } = this.#context;
    const outputOf = (index: number): Uint8Array => this.#samples[index].revert?.output ?? NO_BYTES;
    const error = this.#errorOf(check.indices[0]) as string;
    const decoded = chain.decoder.error(outputOf(check.indices[0]));
    if (!decoded || mayBeOverruled || decided.some((index) => this.#errorOf(index) !== error)) {
      return { error: "*", usualError: decoded && error, prefix: NO_BYTES, args: [] };
    }
    if (decoded.name !== error) return { error, prefix: outputOf(check.indices[0]), args: [] };
    const given = decided.map((index) => chain.decoder.error(outputOf(index))?.args ?? []);
    const args = decoded.inputs.map((parameter, position) => {
      const values = given.map((row) => integerOf(row[position]));
      // A value that never varied could be the same as anything.
      if (values.every((value) => value === values[0])) return undefined;
      return [...this.#columns.keys()].find(
        (term) =>
          term.sort === sortOfParameter(parameter, enums) &&
          decided.every((index, row) => values[row] === this.#valueOf(term, index)),
      );
    });
    return { error, prefix: outputOf(check.indices[0]).subarray(0, 4), args };
  }
}

/** Whether it refuses callers for who they are, as opposed to what they hold. */
function asksWho({ join, parts }: Condition): boolean {
  const isAboutCaller = ({ left, operator, right }: Comparison): boolean => {
    if (left === CALLER || right === CALLER) return operator === "!==";
    const isUnset = operator === "===" && right.kind === "constant" && right.value === 0n;
    const isFlag = left.sort !== "number" || (left.kind === "read" && ROLE_NAME.test(left.variable));
    return isUnset && isFlag && partsOf(left).includes(CALLER);
  };
  return join === "&&" && parts.every(isAboutCaller);
}
