import { copyWord, LIMBS, writeWord } from "../../support/words.ts";

const SIZE = 16;

/** The last few words of some kind. */
export class Ring {
  private readonly words = new Uint32Array(SIZE * LIMBS);
  private count = 0;

  clear(): void {
    this.count = 0;
  }

  add(words: Uint32Array, at: number): void {
    copyWord(words, at, this.words, (this.count++ & (SIZE - 1)) * LIMBS);
  }

  addValue(value: bigint): void {
    writeWord(this.words, (this.count++ & (SIZE - 1)) * LIMBS, value);
  }

  save(): Uint32Array {
    return this.words.slice(0, Math.min(this.count, SIZE) * LIMBS);
  }

  load(saved: Uint32Array): void {
    this.words.set(saved);
    this.count = saved.length / LIMBS;
  }

  /** Chooses by the top 16 of the random bits. Returns false if it is empty. */
  draw(words: Uint32Array, at: number, bits: number): boolean {
    if (this.count > 0) copyWord(this.words, (((bits >>> 16) * Math.min(this.count, SIZE)) >>> 16) * LIMBS, words, at);
    return this.count > 0;
  }
}
