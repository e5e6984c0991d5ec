/**
 * Stateless tests take an arbitrary address to differ from one that the case itself derives, such as a signer's or a
 * new contract's. The search would solve for it and fail a sound test, so it is not shown comparisons of addresses.
 * Those that set-up knows are in the dictionary, as they are in forge's.
 */

import { COMPARISON_STRIDE, ComparisonKind } from "../../../search/target.ts";
import { LIMBS } from "../../../support/words.ts";

function isAddressSized(words: Uint32Array, at: number): boolean {
  return words[at + 4] >>> 16 !== 0 && (words[at + 5] | words[at + 6] | words[at + 7]) === 0;
}

/** Removes them in place, and returns how many entries are left. */
export function dropAddressComparisons(entries: Uint32Array, count: number): number {
  let end = 0;
  for (let at = 0; at < count * COMPARISON_STRIDE; at += COMPARISON_STRIDE) {
    const isEquality = entries[at + 1] === ComparisonKind.Equal;
    if (isEquality && (isAddressSized(entries, at + 2) || isAddressSized(entries, at + 2 + LIMBS))) continue;
    // On the engine's shared memory, `copyWithin` is several times slower than this.
    if (end < at) for (let word = 0; word < COMPARISON_STRIDE; word++) entries[end + word] = entries[at + word];
    end += COMPARISON_STRIDE;
  }
  return end / COMPARISON_STRIDE;
}
