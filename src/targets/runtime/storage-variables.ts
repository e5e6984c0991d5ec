/** Tells which state variable a storage slot belongs to, so that a reader of one key finds the writers of any other. */

import { toInteger } from "../../chain/index.ts";
import type { Address } from "../../evm/index.ts";
import type { StorageRead } from "../../search/target.ts";

/** A struct's field or an array's element lies a little past a hash, so slots are looked up without their low byte. */
const OFFSET_BITS = 8n;
const MAX_NESTING = 4;

export class StorageVariables {
  readonly #hashes = new Map<bigint, [hash: bigint, input: Uint8Array]>();

  /** `preimages` are those of the transaction that used the slots. */
  constructor(preimages: ReadonlyMap<bigint, Uint8Array>) {
    for (const [hash, input] of preimages) if (input.length >= 32) this.#hashes.set(hash >> OFFSET_BITS, [hash, input]);
  }

  /** The variable is a hash of the account, the declared slot and the field, and the keys are those of its mappings. */
  at(address: Address, slot: bigint): StorageRead {
    const keys: bigint[] = [];
    let variable = Number.parseInt(address.slice(-7), 16);
    let root = slot;
    for (let depth = 0; depth < MAX_NESTING; depth++) {
      const found = this.#hashes.get(root >> OFFSET_BITS) ?? this.#hashes.get((root >> OFFSET_BITS) - 1n);
      if (found === undefined) break;
      const [hash, input] = found;
      if (input.length === 64) keys.push(toInteger(input.subarray(0, 32)));
      // An array's offset is its index, which is a key and not a field.
      variable = mix(variable, input.length === 32 ? 0n : root - hash);
      root = toInteger(input.subarray(-32));
    }
    return { variable: mix(variable, root), keys };
  }
}

function mix(hash: number, word: bigint): number {
  return Math.imul(hash ^ (hash >>> 15) ^ Number(BigInt.asIntN(32, word)), 0x9e3779b1);
}
