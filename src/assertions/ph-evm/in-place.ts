/**
 * Arguments and answers in the engine's memory. Byte strings lie back to front there, so ABI word k of one that ends
 * at `end` is the 32 bytes below `end - 32 * k`.
 */

import { RETURN_END, WORD } from "../../evm/index.ts";
import type { AssertionContext } from "./run.ts";

/** In place of the size of an answer. */
export const DECLINED = -1;
/** The limb index of the answer's first word. */
export const ANSWER = (RETURN_END - WORD) / 4;
/** Far more than any gas limit lets an assertion copy. */
export const MAX_ANSWER = 8 * 2 ** 20;

/** The word that ends there. It is rounded above 2^53, and infinite from 2^64. */
export function numberAt({ transaction: { memory } }: AssertionContext, end: number): number {
  for (let at = end - WORD + 8; at < end; at += 4) if (memory.getInt32(at) !== 0) return Number.POSITIVE_INFINITY;
  const high = memory.getUint32(end - WORD + 4, true);
  const low = memory.getUint32(end - WORD, true);
  return high === 0 ? low : low + high * 2 ** 32;
}

/** Copies the address in the word that ends there. */
export function copyAddress(
  { transaction: { memory } }: AssertionContext,
  end: number,
  words: Uint32Array,
  at: number,
): void {
  for (let limb = 0; limb < 8; limb++) words[at + limb] = limb < 5 ? memory.getUint32(end - WORD + 4 * limb, true) : 0;
}
