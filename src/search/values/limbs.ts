/** Arithmetic on one word in place, for drawing values without `bigint`. */

import { copyWord, LIMBS } from "../../support/words.ts";
import type { Random } from "../random.ts";

export function keepLowBits(words: Uint32Array, at: number, bits: number): void {
  let limb = bits >>> 5;
  if (limb >= LIMBS) return;
  words[at + limb] &= ~(-1 << (bits & 31));
  while (++limb < LIMBS) words[at + limb] = 0;
}

export function keepHighBits(words: Uint32Array, at: number, bits: number): void {
  const cleared = 256 - bits;
  for (let limb = 0; limb < cleared >>> 5; limb++) words[at + limb] = 0;
  words[at + (cleared >>> 5)] &= -1 << (cleared & 31);
}

export function signExtend(words: Uint32Array, at: number, bits: number): void {
  let limb = (bits - 1) >>> 5;
  const top = (words[at + limb] << (-bits & 31)) >> (-bits & 31);
  words[at + limb] = top;
  while (++limb < LIMBS) words[at + limb] = top >> 31;
}

export function writeOnes(words: Uint32Array, at: number, bits: number): void {
  for (let limb = 0; limb < LIMBS; limb++) words[at + limb] = -1;
  keepLowBits(words, at, bits);
}

export function writeRandom(words: Uint32Array, at: number, bits: number, random: Random): void {
  for (let limb = 0; limb * 32 < bits; limb += 2) {
    words[at + limb] = random.bits();
    words[at + limb + 1] = random.rest;
  }
  keepLowBits(words, at, bits);
}

/** Adds a small number of either sign, wrapping around. */
export function addSmall(words: Uint32Array, at: number, amount: number): void {
  for (let limb = 0, carry = amount; limb < LIMBS && carry !== 0; limb++) {
    const sum = words[at + limb] + carry;
    words[at + limb] = sum;
    carry = sum < 0 ? -1 : sum > 0xffffffff ? 1 : 0;
  }
}

export function negate(words: Uint32Array, at: number): void {
  for (let limb = 0; limb < LIMBS; limb++) words[at + limb] = ~words[at + limb];
  addSmall(words, at, 1);
}

/** For 1 to 31 bits. */
export function shiftLeft(words: Uint32Array, at: number, bits: number): void {
  for (let limb = at + LIMBS - 1; limb > at; limb--) {
    words[limb] = (words[limb] << bits) | (words[limb - 1] >>> (32 - bits));
  }
  words[at] <<= bits;
}

/** For 1 to 31 bits. */
export function shiftRight(words: Uint32Array, at: number, bits: number): void {
  for (let limb = at; limb < at + LIMBS - 1; limb++) {
    words[limb] = (words[limb] >>> bits) | (words[limb + 1] << (32 - bits));
  }
  words[at + LIMBS - 1] >>>= bits;
}

function exceeds(a: Uint32Array, aAt: number, b: Uint32Array, bAt: number): boolean {
  let limb = LIMBS - 1;
  while (limb > 0 && a[aAt + limb] === b[bAt + limb]) limb--;
  return a[aAt + limb] > b[bAt + limb];
}

export function lowerTo(words: Uint32Array, at: number, max: Uint32Array): void {
  if (exceeds(words, at, max, 0)) copyWord(max, 0, words, at);
}

/** A word below `min` counts as an offset from it, so that small draws stay distinct. */
export function raiseTo(words: Uint32Array, at: number, min: Uint32Array, bits: number): void {
  if (!exceeds(min, 0, words, at)) return;
  for (let limb = 0, carry = 0; limb < LIMBS; limb++) {
    const sum = words[at + limb] + min[limb] + carry;
    words[at + limb] = sum;
    carry = sum > 0xffffffff ? 1 : 0;
  }
  keepLowBits(words, at, bits);
  if (exceeds(min, 0, words, at)) copyWord(min, 0, words, at);
}
