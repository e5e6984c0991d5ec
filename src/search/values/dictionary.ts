import { copyWord, LIMBS, toWords } from "../../support/words.ts";
import type { Random } from "../random.ts";
import type { Values } from "../target.ts";

/** Values worth trying, laid out for drawing without allocation. */
export class Dictionary {
  readonly bytes: readonly Uint8Array[];
  private readonly addresses: Uint32Array;
  /** In ascending order. */
  private readonly words: Uint32Array;
  /** How many of the words fit in each number of bits. */
  private readonly fitting = new Uint32Array(257);

  constructor(values: Values) {
    const sorted = [...new Set(values.words)].sort((a, b) => (a < b ? -1 : 1));
    this.words = toWords(sorted);
    this.addresses = toWords(values.addresses);
    this.bytes = values.bytes;
    for (let bits = 0, count = 0; bits <= 256; bits++) {
      const bound = 1n << BigInt(bits);
      while (count < sorted.length && sorted[count] < bound) count++;
      this.fitting[bits] = count;
    }
  }

  /** Each returns false if it has nothing to offer. */
  drawWord(words: Uint32Array, at: number, bits: number, random: Random): boolean {
    const count = this.fitting[bits];
    if (count > 0) copyWord(this.words, random.index(count) * LIMBS, words, at);
    return count > 0;
  }

  drawAddress(words: Uint32Array, at: number, random: Random): boolean {
    return drawFrom(this.addresses, words, at, random);
  }
}

export function drawFrom(table: Uint32Array, words: Uint32Array, at: number, random: Random): boolean {
  if (table.length > 0) copyWord(table, random.index(table.length >>> 3) * LIMBS, words, at);
  return table.length > 0;
}

export function noValues(): Values {
  return { words: [], addresses: [], bytes: [] };
}
