/** 256-bit words as eight 32-bit limbs, least significant first. */

export const LIMBS = 8;

/** Each operation on a bigint allocates, so words are converted 64 bits at a time. */
const pair = new DataView(new ArrayBuffer(8));

function pairAt(words: Uint32Array, at: number): bigint {
  pair.setUint32(0, words[at], true);
  pair.setUint32(4, words[at + 1], true);
  return pair.getBigUint64(0, true);
}

export function wordFromLimbs(words: Uint32Array, at: number): bigint {
  let top = LIMBS - 2;
  while (top > 0 && (words[at + top] | words[at + top + 1]) === 0) top -= 2;
  let value = pairAt(words, at + top);
  for (top -= 2; top >= 0; top -= 2) value = (value << 64n) | pairAt(words, at + top);
  return value;
}

/** Negative values are written in two's complement. */
export function writeWord(words: Uint32Array, at: number, value: bigint): void {
  let limb = 0;
  for (let rest = value; limb < LIMBS; rest >>= 64n) {
    pair.setBigUint64(0, rest, true);
    words[at + limb++] = pair.getUint32(0, true);
    words[at + limb++] = pair.getUint32(4, true);
    if (pair.getBigUint64(0, true) === rest) break;
  }
  while (limb < LIMBS) words[at + limb++] = 0;
}

/** For a whole number below 2^32. */
export function writeSmall(words: Uint32Array, at: number, value: number): void {
  words[at] = value;
  words[at + 1] = words[at + 2] = words[at + 3] = words[at + 4] = words[at + 5] = words[at + 6] = words[at + 7] = 0;
}

/** Written out, as the compiler does not unroll loops and every call copies several words. */
export function copyWord(from: Uint32Array, fromAt: number, to: Uint32Array, toAt: number): void {
  to[toAt] = from[fromAt];
  to[toAt + 1] = from[fromAt + 1];
  to[toAt + 2] = from[fromAt + 2];
  to[toAt + 3] = from[fromAt + 3];
  to[toAt + 4] = from[fromAt + 4];
  to[toAt + 5] = from[fromAt + 5];
  to[toAt + 6] = from[fromAt + 6];
  to[toAt + 7] = from[fromAt + 7];
}

export function sameWord(a: Uint32Array, aAt: number, b: Uint32Array, bAt: number): boolean {
  const low = (a[aAt] ^ b[bAt]) | (a[aAt + 1] ^ b[bAt + 1]) | (a[aAt + 2] ^ b[bAt + 2]) | (a[aAt + 3] ^ b[bAt + 3]);
  const high = (a[aAt + 4] ^ b[bAt + 4]) | (a[aAt + 5] ^ b[bAt + 5]) | (a[aAt + 6] ^ b[bAt + 6]);
  return (low | high | (a[aAt + 7] ^ b[bAt + 7])) === 0;
}

export function isZeroWord(words: Uint32Array, at: number): boolean {
  for (let limb = 0; limb < LIMBS; limb++) if (words[at + limb] !== 0) return false;
  return true;
}

export function toWords(values: readonly bigint[]): Uint32Array {
  const words = new Uint32Array(values.length * LIMBS);
  for (let index = 0; index < values.length; index++) writeWord(words, index * LIMBS, values[index]);
  return words;
}

/** The limbs that `length` bytes of ABI data take up. */
export function dataLimbs(length: number): number {
  return ((length + 31) >>> 5) * LIMBS;
}

/** Byte `index` of the ABI data words that start at `at`. */
export function readByte(words: Uint32Array, at: number, index: number): number {
  return (words[at + ((index >>> 2) ^ 7)] >>> (24 - 8 * (index & 3))) & 0xff;
}

export function writeByte(words: Uint32Array, at: number, index: number, byte: number): void {
  const limb = at + ((index >>> 2) ^ 7);
  const shift = 24 - 8 * (index & 3);
  words[limb] = (words[limb] & ~(0xff << shift)) | (byte << shift);
}

export function readBytes(words: Uint32Array, at: number, length: number): Uint8Array {
  const bytes = new Uint8Array(length);
  for (let index = 0; index < length; index++) bytes[index] = readByte(words, at, index);
  return bytes;
}

/** Writes ABI data words, padded with zeros. */
export function writeBytes(words: Uint32Array, at: number, bytes: Uint8Array): void {
  words.fill(0, at, at + dataLimbs(bytes.length));
  for (let index = 0; index < bytes.length; index++) writeByte(words, at, index, bytes[index]);
}
