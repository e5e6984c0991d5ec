/**
 * Finds what decided a jump, by following its condition backward through the instructions that the frame has run.
 * The operands come from the engine's comparison log. Source positions play no part, so the optimizer cannot mislead it.
 */

import type { Evm } from "../../evm/index.ts";
import { type Opcode, opcodesOf } from "../../evm/opcodes.ts";
import { wordFromLimbs } from "../../support/words.ts";
import type { MappedInstruction, TrustedSourceMap } from "../source/trusted-map.ts";

export interface PathComparison {
  kind: "equal" | "less";
  left: bigint;
  right: bigint;
  held: boolean;
  /** As the engine logs it, with its outcome. */
  site?: number;
}

export interface BranchCause {
  /** The instructions that handled the value, from its origin on, and whether it was nonzero after each. */
  trail: { instruction: MappedInstruction; truth: boolean | undefined }[];
  /** Where the value came from: two operands, a call's success, or something that was then tested for zero. */
  origin: "comparison" | "call" | "value";
  comparison: PathComparison;
  /** The value at the end of the trail, where it can only be 0 or 1. */
  outcome?: boolean;
}

/** Just after an instruction, and how far below the top of the stack the value then lies. */
interface Place {
  run: number;
  index: number;
  depth: number;
}

const OPCODES = opcodesOf("osaka");
const CALLS = new Set(["CALL", "CALLCODE", "DELEGATECALL", "STATICCALL"]);
export const STRIDE = 18;
const Kind = { Branch: 0, Equal: 1, Less: 2, SignedLess: 3 } as const;
/** A run is its first pc, its last, and the length of the log after it. */
const RUN = 3;
const KEPT_RUNS = 256;
const MAX_STEPS = 1000;

/** An entry of the engine's log. Undefined for a branch, which has no operands. */
export function comparisonAt(entries: Uint32Array, at: number): PathComparison | undefined {
  const [site, kind] = [entries[at], entries[at + 1]];
  if (kind === Kind.Branch) return undefined;
  const wrap = kind === Kind.SignedLess ? BigInt.asIntN : BigInt.asUintN;
  const [left, right] = [wrap(256, wordFromLimbs(entries, at + 2)), wrap(256, wordFromLimbs(entries, at + 10))];
  return { kind: kind === Kind.Equal ? "equal" : "less", left, right, held: (site & 1) === 1, site };
}

export function distanceOf({ origin, comparison: { left, right } }: BranchCause): bigint {
  // What is tested for zero may be a difference that has wrapped round.
  if (origin === "value" && left >= 2n ** 255n) return 2n ** 256n - left;
  return left < right ? right - left : left - right;
}

export function isCloser(cause: BranchCause, other: BranchCause | undefined): boolean {
  return !other || distanceOf(cause) < distanceOf(other);
}

/** Keeps the engine's log going, and from filling up. Returns whether that emptied it. */
export function keepLogging(evm: Evm): boolean {
  if (!evm.recording.comparisons) evm.record({ comparisons: true });
  const isFull = 2 * evm.coverage.comparisonCount * STRIDE > evm.coverage.comparisons.length;
  if (isFull) evm.coverage.clear();
  return isFull;
}

/** The latest instructions of one frame. */
export class Path {
  readonly #log: Evm["coverage"];
  readonly #map: TrustedSourceMap;
  #runs: number[] = [];
  /** The site of pc 0, and the steps that the present question may still take. */
  #base = 0;
  #budget = 0;

  constructor(log: Evm["coverage"], map: TrustedSourceMap) {
    this.#log = log;
    this.#map = map;
  }

  add(first: number, last: number): void {
    if (this.#runs.length === 2 * RUN * KEPT_RUNS) this.#runs = this.#runs.slice(RUN * KEPT_RUNS);
    this.#runs.push(first, last, this.#log.comparisonCount);
  }

  forget(): void {
    this.#runs = [];
  }

  /** Of the JUMPI that was added last. */
  cause(taken: boolean): BranchCause | undefined {
    const { comparisons: entries, comparisonCount } = this.#log;
    const run = this.#runs.length - RUN;
    const instruction = this.#map.at.get(this.#runs[run + 1]);
    const last = (comparisonCount - 1) * STRIDE;
    if (!instruction || last + STRIDE === entries.length || entries[last + 1] !== Kind.Branch) return undefined;
    this.#base = (entries[last] >>> 1) - instruction.pc;
    this.#budget = MAX_STEPS;
    const place = { run, index: instruction.index, depth: 1 };
    return this.#operand(place, 1, taken, this.#logged(place));
  }

  /** Moves to the instruction that ran before. */
  #back(place: Place): boolean {
    if (this.#budget-- <= 0) return false;
    if (this.#map.instructions[place.index].pc > this.#runs[place.run]) {
      place.index--;
      return true;
    }
    place.run -= RUN;
    place.index = this.#map.at.get(this.#runs[place.run + 1])?.index ?? -1;
    return place.index >= 0;
  }

  #logged({ run, index }: Place): PathComparison | undefined {
    const entries = this.#log.comparisons;
    const site = this.#base + this.#map.instructions[index].pc;
    const first = run === 0 ? 0 : this.#runs[run - 1] * STRIDE;
    for (let at = (this.#runs[run + 2] - 1) * STRIDE; at >= first; at -= STRIDE) {
      const comparison = entries[at] >>> 1 === site ? comparisonAt(entries, at) : undefined;
      if (comparison) return comparison;
    }
    return undefined;
  }

  /** Moves back to the instruction that left the value there, unless that only swapped it. */
  #findHandler(place: Place): Opcode | undefined {
    do {
      const opcode = OPCODES[this.#map.instructions[place.index].opcode];
      if (!opcode) return undefined;
      const { name, size, pops, pushes } = opcode;
      if (name === "SWAP") place.depth = place.depth === 0 ? size : place.depth === size ? 0 : place.depth;
      else if (place.depth >= (name === "DUP" ? 1 : pushes)) place.depth += pops - pushes;
      else return opcode;
    } while (this.#back(place));
    return undefined;
  }

  /** Of an operand of the instruction at `user`. `test` is the nearest later test of it for zero. */
  #operand(user: Place, depth: number, truth?: boolean, test?: PathComparison): BranchCause | undefined {
    const place = { ...user, depth };
    const opcode = this.#back(place) ? this.#findHandler(place) : undefined;
    const cause = opcode && this.#result(opcode, place, truth, test);
    const found: BranchCause | undefined = cause ?? (test && { trail: [], origin: "value", comparison: test });
    if (opcode) found?.trail.push({ instruction: this.#map.instructions[place.index], truth });
    return found;
  }

  #result({ name, size }: Opcode, place: Place, truth?: boolean, test?: PathComparison): BranchCause | undefined {
    if (name === "DUP") return this.#operand(place, size - 1, truth, test);
    if (name === "OR" || name === "AND") return this.#decidingMember(place, name === "OR");
    if (CALLS.has(name) && truth !== undefined) {
      return { trail: [], origin: "call", comparison: { kind: "equal", left: BigInt(truth), right: 0n, held: !truth } };
    }
    const comparison = this.#logged(place);
    if (name !== "ISZERO") {
      const outcome = name === "SUB" || name === "XOR" ? undefined : comparison?.held;
      return comparison && { trail: [], origin: "comparison", comparison, outcome };
    }
    const cause = this.#operand(place, 0, truth === undefined ? undefined : !truth, comparison);
    if (cause) cause.outcome = cause.outcome === undefined ? cause.comparison.held : !cause.outcome;
    return cause;
  }

  /** Assembly joins truth values without a jump. One that is `decisive` settles it; otherwise either could. */
  #decidingMember(place: Place, decisive: boolean): BranchCause | undefined {
    const first = this.#operand(place, 0);
    const second = first?.outcome === undefined ? undefined : this.#operand(place, 1);
    if (!first || second?.outcome === undefined) return undefined;
    return [first, second].find(({ outcome }) => outcome === decisive) ?? (isCloser(second, first) ? second : first);
  }
}
