/** Words and byte strings in memory. Loads are eight bytes wide: a wider one stalls after narrower stores. */

import { rare } from "./hints";

export function copyWord(to: i32, from: i32): void {
  store<u64>(to, load<u64>(from));
  store<u64>(to, load<u64>(from, 8), 8);
  store<u64>(to, load<u64>(from, 16), 16);
  store<u64>(to, load<u64>(from, 24), 24);
}

export function setLimbs(to: i32, l0: u64, l1: u64, l2: u64, l3: u64): void {
  store<u64>(to, l0);
  store<u64>(to, l1, 8);
  store<u64>(to, l2, 16);
  store<u64>(to, l3, 24);
}

export function setWord(to: i32, value: u64): void {
  setLimbs(to, value, 0, 0, 0);
}

export function fitsLimb(word: i32): bool {
  return (load<u64>(word, 8) | load<u64>(word, 16) | load<u64>(word, 24)) === 0;
}

export function isZero(word: i32): bool {
  return (load<u64>(word) | load<u64>(word, 8) | load<u64>(word, 16) | load<u64>(word, 24)) === 0;
}

export function isNegative(word: i32): bool {
  return load<i64>(word, 24) < 0;
}

/** Zero exactly when the word has these limbs. */
export function differenceFrom(word: i32, l0: u64, l1: u64, l2: u64, l3: u64): u64 {
  return (load<u64>(word) ^ l0) | (load<u64>(word, 8) ^ l1) | (load<u64>(word, 16) ^ l2) | (load<u64>(word, 24) ^ l3);
}

export function equalsLimbs(word: i32, l0: u64, l1: u64, l2: u64, l3: u64): bool {
  return differenceFrom(word, l0, l1, l2, l3) === 0;
}

export function equals(a: i32, b: i32): bool {
  return equalsLimbs(a, load<u64>(b), load<u64>(b, 8), load<u64>(b, 16), load<u64>(b, 24));
}

export function isLess(a: i32, b: i32): bool {
  for (let at = 24; at > 0; at -= 8) {
    if (load<u64>(a + at) !== load<u64>(b + at)) return load<u64>(a + at) < load<u64>(b + at);
  }
  return load<u64>(a) < load<u64>(b);
}

export function bitLength(word: i32): i32 {
  const lower = load<u64>(word, 8) !== 0 ? 8 : 0;
  const at = load<u64>(word, 24) !== 0 ? 24 : load<u64>(word, 16) !== 0 ? 16 : lower;
  return at * 8 + 64 - i32(clz(load<u64>(word + at)));
}

/** Returns the carry. */
export function addWords(to: i32, a: i32, b: i32): bool {
  let carry: u64 = 0;
  for (let at = 0; at < 32; at += 8) {
    const partial = load<u64>(a + at) + carry;
    const sum = partial + load<u64>(b + at);
    carry = u64(partial < carry) | u64(sum < partial);
    store<u64>(to + at, sum);
  }
  return carry !== 0;
}

export function subtractWords(to: i32, a: i32, b: i32): void {
  let borrow: u64 = 0;
  for (let at = 0; at < 32; at += 8) {
    const left = load<u64>(a + at);
    const right = load<u64>(b + at);
    store<u64>(to + at, left - right - borrow);
    borrow = u64(left < right) | u64(left - right < borrow);
  }
}

// biome-ignore lint/correctness/noPrecisionLoss: AssemblyScript reads it as a 64-bit integer
export const GOLDEN_RATIO: u64 = 0x9e3779b97f4a7c15;

export function mix(hash: u64, value: u64): u64 {
  const product = (hash ^ value) * GOLDEN_RATIO;
  return product ^ (product >> 32);
}

export function foldWords(seed: u64, start: i32, size: i32): u64 {
  let hash = seed;
  for (let word = start; word < start + size; word += 32) {
    const upper = rotl(load<u64>(word, 16), 31) + rotl(load<u64>(word, 24), 47);
    hash = mix(hash, load<u64>(word) + rotl(load<u64>(word, 8), 17) + upper);
  }
  return hash;
}

export function sameWords(a: i32, b: i32, size: i32): bool {
  for (let at = 0; at < size; at += 32) if (!equals(a + at, b + at)) return false;
  return true;
}

export function alignUp(size: i32): i32 {
  return (size + 7) & ~7;
}

// The bulk instructions call out of WebAssembly, which only pays for long strings.
const BULK_SIZE = 256;

/** Copies between strings that do not overlap. Both are named by their ends. */
export function copyBytes(toEnd: i32, fromEnd: i32, size: i32): void {
  if (rare(size > BULK_SIZE)) {
    memory.copy(toEnd - size, fromEnd - size, size);
    return;
  }
  let left = size;
  for (; left >= 32; left -= 32) copyWord(toEnd - left, fromEnd - left);
  if (left === 0) return;
  for (; left >= 8; left -= 8) store<u64>(toEnd - left, load<u64>(fromEnd - left));
  for (; left >= 4; left -= 4) store<u32>(toEnd - left, load<u32>(fromEnd - left));
  for (; left > 0; left--) store<u8>(toEnd - left, load<u8>(fromEnd - left));
}

function clearWord(at: i32): void {
  v128.store(at, i64x2.splat(0));
  v128.store(at, i64x2.splat(0), 16);
}

function clearFourWords(at: i32): void {
  clearWord(at);
  clearWord(at + 32);
  clearWord(at + 64);
  clearWord(at + 96);
}

export function clearBytes(end: i32, size: i32): void {
  if (rare(size > 4 * BULK_SIZE)) {
    memory.fill(end - size, 0, size);
    return;
  }
  let left = size;
  for (; left >= 32; left -= 32) clearWord(end - left);
  for (; left > 0; left--) store<u8>(end - left, 0);
}

/** For the memory of a frame, below which all is zero already: it may clear further down than `start`. */
export function clearWords(start: i32, end: i32): void {
  if (rare(end - start > 8 * BULK_SIZE)) memory.fill(start, 0, end - start);
  else {
    for (let at = end - BULK_SIZE; at > start - BULK_SIZE; at -= BULK_SIZE) {
      clearFourWords(at);
      clearFourWords(at + 128);
    }
  }
}

/** Copies `size` bytes from `offset` of a string, with zeros for what lies beyond it. */
export function copyPadded(toEnd: i32, size: i32, fromEnd: i32, fromSize: i32, offset: i32): void {
  const present = max(0, min(size, fromSize - offset));
  copyBytes(toEnd, fromEnd - min(offset, fromSize), present);
  if (present < size) clearBytes(toEnd - present, size - present);
}
