/** Adds to a comparison log, so that the solver works where two versions can differ. Each gives the log's new length. */

import { ComparisonKind, type Comparisons, COMPARISON_STRIDE as STRIDE } from "../../search/target.ts";
import { LIMBS } from "../../support/words.ts";

/** So many entries after a switch may be the comparison that its mutant changes. */
const ENTRIES_AFTER_SWITCH = 100;
/** Sets the site of an equality that is made up apart from that of its comparison. Sites lie below 2^22. */
const BOUNDARY_SITE_MASK = 0x155554;
/** An entry's site and kind come first. */
const OPERANDS = 2;

function append(log: Uint32Array, count: number, source: Uint32Array, index: number): number {
  if ((count + 1) * STRIDE > log.length) return count;
  log.set(source.subarray(index * STRIDE, (index + 1) * STRIDE), count * STRIDE);
  return count + 1;
}

/** `a < b` and `a <= b` differ only where a equals b, which no branch of either asks for. */
function appendBoundary(log: Uint32Array, count: number, source: Uint32Array, index: number): number {
  if (source[index * STRIDE + 1] < ComparisonKind.Less || append(log, count, source, index) === count) return count;
  const at = count * STRIDE;
  const left = log.subarray(at + OPERANDS, at + OPERANDS + LIMBS);
  const isEqual = left.every((limb, place) => limb === log[at + OPERANDS + LIMBS + place]);
  log[at] = ((log[at] ^ BOUNDARY_SITE_MASK) & ~1) | Number(isEqual);
  log[at + 1] = ComparisonKind.Equal;
  return count + 1;
}

/** For a mutant whose switch was last asked when the log had `askedAt` entries. */
export function steerToMutant({ entries, count }: Comparisons, askedAt: number): number {
  let end = count;
  for (let index = askedAt; index < Math.min(count, askedAt + ENTRIES_AFTER_SWITCH); index++) {
    end = appendBoundary(entries, end, entries, index);
  }
  return end;
}

/** What each entry compares, without its site, which moves with the code. A branch compares nothing, and gets 0. */
function operandHashes({ entries, count }: Comparisons): number[] {
  return Array.from({ length: count }, (_, index) => {
    if (entries[index * STRIDE + 1] === ComparisonKind.Branch) return 0;
    let hash = 0;
    for (let at = index * STRIDE + 1; at < (index + 1) * STRIDE; at++)
      hash = Math.imul(hash ^ entries[at], 0x9e3779b1) + 1;
    return hash | 1;
  });
}

/** For two revisions: a comparison that only one of them made is where they can part. */
export function steerToChanges(shown: Comparisons, other: Comparisons): number {
  const [own, others] = [operandHashes(shown), operandHashes(other)];
  const [inOwn, inOthers] = [new Set([0, ...own]), new Set([0, ...others])];
  const log = shown.entries;
  let end = shown.count;
  for (const [index, hash] of own.entries()) if (!inOthers.has(hash)) end = appendBoundary(log, end, log, index);
  for (const [index, hash] of others.entries()) {
    if (!inOwn.has(hash)) end = appendBoundary(log, append(log, end, other.entries, index), other.entries, index);
  }
  return end;
}
