/** Hashes by neighbourhood: a struct's field or an array's element lies a little above a hash. */

export interface Preimage {
  hash: bigint;
  input: Uint8Array;
}

const NEIGHBOURHOOD_BITS = 64n;

export class Preimages {
  readonly #byNeighbourhood = new Map<bigint, Preimage>();

  get size(): number {
    return this.#byNeighbourhood.size;
  }

  add(hash: bigint, input: Uint8Array): void {
    // Whatever storage hashes ends in a slot.
    if (input.length >= 32) this.#byNeighbourhood.set(hash >> NEIGHBOURHOOD_BITS, { hash, input });
  }

  below(slot: bigint): Preimage | undefined {
    const preimage = this.#byNeighbourhood.get(slot >> NEIGHBOURHOOD_BITS);
    return preimage && preimage.hash <= slot ? preimage : undefined;
  }

  clear(): void {
    this.#byNeighbourhood.clear();
  }
}
