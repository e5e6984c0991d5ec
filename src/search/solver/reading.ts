/** Reads one comparison out of a log. */

import { LIMBS, sameWord, wordFromLimbs } from "../../support/words.ts";
import { distanceAt } from "../sites.ts";
import { COMPARISON_STRIDE, ComparisonKind, type Comparisons } from "../target.ts";

/** A comparison with the outcome that is wanted of it. A site in a loop runs several times, so it says which. */
export interface Constraint {
  readonly site: number;
  readonly occurrence: number;
}

export interface ComparisonReading {
  readonly met: boolean;
  readonly equality: boolean;
  readonly a: bigint;
  readonly b: bigint;
  /** What `a - b` must become, at the least change. */
  readonly wanted: bigint;
  /** `a - b - wanted`. */
  readonly error: bigint;
  /** Its position in the log. */
  readonly index: number;
}

/** The constraint that the entry at this position comes out the other way. */
export function oppositeOf({ entries }: Comparisons, index: number): Constraint {
  const site = entries[index * COMPARISON_STRIDE];
  let occurrence = 0;
  for (let earlier = 0; earlier < index; earlier++) {
    if ((entries[earlier * COMPARISON_STRIDE] ^ site) >>> 1 === 0) occurrence++;
  }
  return { site: (site ^ 1) >>> 0, occurrence };
}

/** The position at which the site is closest to having this outcome, with a distance of 0 if it has it. */
export function closest({ entries, count }: Comparisons, site: number): { index: number; distance: number } {
  const best = { index: -1, distance: Number.POSITIVE_INFINITY };
  for (let index = 0, at = 0; index < count; index++, at += COMPARISON_STRIDE) {
    if ((entries[at] ^ site) >>> 1 !== 0 || entries[at + 1] === ComparisonKind.Branch) continue;
    const distance = entries[at] === site ? 0 : distanceAt(entries, at);
    if (distance < best.distance) Object.assign(best, { index, distance });
  }
  return best;
}

/** `undefined` if the call did not get that far. */
export function read({ entries, count }: Comparisons, { site, occurrence }: Constraint): ComparisonReading | undefined {
  for (let index = 0, at = 0, left = occurrence; index < count; index++, at += COMPARISON_STRIDE) {
    if ((entries[at] ^ site) >>> 1 !== 0 || left-- > 0) continue;
    const kind = entries[at + 1];
    const equality = kind === ComparisonKind.Equal;
    let a = wordFromLimbs(entries, at + 2);
    let b = wordFromLimbs(entries, at + 2 + LIMBS);
    if (kind === ComparisonKind.SignedLess) {
      a = BigInt.asIntN(256, a);
      b = BigInt.asIntN(256, b);
    }
    const wanted = equality ? (site & 1 ? 0n : 1n) : site & 1 ? -1n : 0n;
    const error = (equality ? BigInt.asIntN(256, a - b) : a - b) - wanted;
    return { met: entries[at] === site, equality, a, b, wanted, error, index };
  }
  return undefined;
}

/** Whether the entries that start at these places of two logs compare the same values. */
export function sameOperands(one: Uint32Array, at: number, other: Uint32Array, otherAt: number): boolean {
  return sameWord(one, at + 2, other, otherAt + 2) && sameWord(one, at + 2 + LIMBS, other, otherAt + 2 + LIMBS);
}

export function magnitude(value: bigint): bigint {
  return value < 0n ? -value : value;
}
