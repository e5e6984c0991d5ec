/** The bounds-checked bytes that ABI coders read from and write to. */

import { toHex } from "../bytes.ts";

/** A value that does not fit its type, or data that is no encoding of it. */
export class AbiValueError extends Error {
  override readonly name = "AbiValueError";
}

/** Zeroed space that grows. One is reused for every encoding. */
export class Writer {
  bytes: Buffer = Buffer.alloc(4096);
  length = 0;
  #view = new DataView(this.bytes.buffer);

  /** Returns where the new space starts. */
  reserve(size: number): number {
    const start = this.length;
    this.length += size;
    if (this.length > this.bytes.length) {
      const grown = Buffer.alloc(2 * this.length);
      grown.set(this.bytes);
      this.bytes = grown;
      this.#view = new DataView(grown.buffer);
    }
    return start;
  }

  /** A length or an offset, as a word. */
  count(at: number, value: number): void {
    this.uint32(at + 28, value);
  }

  uint32(at: number, value: number): void {
    this.#view.setUint32(at, value);
  }

  word(at: number, value: bigint): void {
    let rest = value;
    for (let limb = at + 24; rest !== 0n && limb >= at; limb -= 8) {
      this.#view.setBigUint64(limb, rest);
      rest >>= 64n;
    }
  }

  take(): Uint8Array {
    return new Uint8Array(this.bytes.buffer, 0, this.length).slice();
  }

  clear(): void {
    Uint8Array.prototype.fill.call(this.bytes, 0, 0, this.length);
    this.length = 0;
  }
}

/** Offsets may overlap, so that a little data stands for a huge value. Honest data is read about once. */
const REREAD_LIMIT = 64;

export class Reader {
  readonly data: Uint8Array;
  #allowance: number;

  constructor(data: Uint8Array) {
    this.data = data;
    this.#allowance = REREAD_LIMIT * data.length;
  }

  need(at: number, size: number): void {
    if (at + size > this.data.length) {
      throw new AbiValueError(`the data has ${this.data.length} bytes, but needs ${at + size}`);
    }
    this.#allowance -= size;
    if (this.#allowance < 0) throw new AbiValueError("the data's offsets overlap too much");
  }

  /** A length or an offset, from a word that `need` has covered. */
  count(at: number): number {
    const { data } = this;
    for (let index = at; index < at + 28; index++) {
      if (data[index] !== 0) throw new AbiValueError(`${toHex(data, at, at + 32)} is no length or offset`);
    }
    return data[at + 28] * 0x1000000 + ((data[at + 29] << 16) | (data[at + 30] << 8) | data[at + 31]);
  }
}

/**
 * The bytes of the string that is argument number `index` of ABI data, without a copy. It is for texts that say why
 * something failed, so data that is cut short gives what is there.
 */
export function textArgument(data: Uint8Array, index: number): Uint8Array {
  const numberBefore = (end: number): number =>
    end <= data.length ? (data[end - 3] << 16) | (data[end - 2] << 8) | data[end - 1] : 0;
  const start = numberBefore(32 * index + 32) + 32;
  return data.subarray(start, start + numberBefore(start));
}
