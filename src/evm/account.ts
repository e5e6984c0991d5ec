import type { Address } from "./types.ts";

/** An address as text, and as a word of the engine's: in 32-bit and in 64-bit limbs, least significant first. */
export interface Account {
  readonly address: Address;
  readonly limbs: Uint32Array;
  readonly longs: BigUint64Array;
}

export function accountOf(address: Address): Account {
  if (!/^0x[0-9a-fA-F]{40}$/.test(address)) throw new TypeError(`${address} is not an address of 20 bytes.`);
  const value = BigInt(address);
  const longs = BigUint64Array.of(value, value >> 64n, value >> 128n, 0n);
  return { address, limbs: new Uint32Array(longs.buffer), longs };
}

export function isAddress(words: Uint32Array, at: number, limbs: Uint32Array): boolean {
  for (let limb = 0; limb < 5; limb++) if (words[at + limb] !== limbs[limb]) return false;
  return true;
}
