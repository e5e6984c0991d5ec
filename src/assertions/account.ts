import type { Address } from "../evm/index.ts";
import { toWords } from "../search/words.ts";

/** An address as text, and as the engine's word: eight 32-bit limbs, least significant first. */
export interface Account {
  readonly address: Address;
  readonly limbs: Uint32Array;
}

export function accountOf(address: Address): Account {
  return { address, limbs: toWords([BigInt(address)]) };
}

export function isAddress(words: Uint32Array, at: number, limbs: Uint32Array): boolean {
  for (let limb = 0; limb < 5; limb++) if (words[at + limb] !== limbs[limb]) return false;
  return true;
}
