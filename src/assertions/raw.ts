/** Words as the engine keeps them: eight 32-bit limbs, least significant first. */

import type { Address } from "../evm/index.ts";

/** An address in both of its forms. */
export interface Account {
  readonly address: Address;
  readonly limbs: Uint32Array;
}

export function accountOf(address: Address): Account {
  const value = BigInt(address);
  const limbs = Uint32Array.from({ length: 8 }, (_, limb) => Number(BigInt.asUintN(32, value >> BigInt(32 * limb))));
  return { address, limbs };
}

// These are loops because `set` and `fill` cost more to call than to do at this size.

export function copyWord(from: Uint32Array, source: number, to: Uint32Array, target: number): void {
  for (let limb = 0; limb < 8; limb++) to[target + limb] = from[source + limb];
}

/** For a whole number below 2^53. */
export function putNumber(words: Uint32Array, at: number, value: number): void {
  words[at] = value;
  words[at + 1] = value / 2 ** 32;
  for (let limb = 2; limb < 8; limb++) words[at + limb] = 0;
}

export function sameAddress(a: Uint32Array, atA: number, b: Uint32Array, atB: number): boolean {
  for (let limb = 0; limb < 5; limb++) if (a[atA + limb] !== b[atB + limb]) return false;
  return true;
}
