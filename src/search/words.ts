/** 256-bit words as eight 32-bit limbs, least significant first. */

export const LIMBS = 8;

export function wordFromLimbs(words: Uint32Array, at: number): bigint {
  let top = LIMBS - 1;
  while (top > 0 && words[at + top] === 0) top--;
  let value = BigInt(words[at + top]);
  while (top-- > 0) value = (value << 32n) | BigInt(words[at + top]);
  return value;
}

/** Negative values are written in two's complement. */
export function writeWord(words: Uint32Array, at: number, value: bigint): void {
  let rest = BigInt.asUintN(256, value);
  let limb = 0;
  for (; rest !== 0n; rest >>= 32n) words[at + limb++] = Number(rest & 0xffffffffn);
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
  for (let limb = 0; limb < LIMBS; limb++) if (a[aAt + limb] !== b[bAt + limb]) return false;
  return true;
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
