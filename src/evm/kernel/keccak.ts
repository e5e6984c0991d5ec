/** Keccak-256 of strings that lie back to front, with a memo for the short inputs that name storage. */

import { KECCAK_MEMO, KECCAK_MEMO_SLOTS, WORD } from "../layout";
import { rare } from "./hints";
import { permute } from "./permutation";
import { clearBytes, copyBytes, foldWords, sameWords, setLimbs, setWord } from "./words";

const RATE = 136;
const STATE = i32(memory.data(200));
const DIGEST = i32(memory.data(WORD));

const MEMO_BYTES = 256;
const MEMO_SIZE = WORD;
const MEMO_INPUT = WORD + 8;
const MEMO_INPUT_LIMIT = 6 * WORD;
const PADDED_END = i32(memory.data(MEMO_INPUT_LIMIT)) + MEMO_INPUT_LIMIT;

function xorByte(at: i32, byte: u8): void {
  store<u8>(STATE + at, load<u8>(STATE + at) ^ byte);
}

function absorb(end: i32, size: i32): void {
  let at = 0;
  for (; at + 8 <= size; at += 8) store<u64>(STATE + at, load<u64>(STATE + at) ^ bswap(load<u64>(end - at - 8)));
  for (; at < size; at++) xorByte(at, load<u8>(end - at - 1));
}

function digestLimb(index: i32): u64 {
  return bswap(load<u64>(STATE + 24 - 8 * index));
}

export function keccakInto(digest: i32, end: i32, size: i32): void {
  clearBytes(STATE + 200, 200);
  let done = 0;
  for (; size - done >= RATE; done += RATE) {
    absorb(end - done, RATE);
    permute(STATE);
  }
  absorb(end - done, size - done);
  xorByte(size - done, 0x01);
  xorByte(RATE - 1, 0x80);
  permute(STATE);
  setLimbs(digest, digestLimb(0), digestLimb(1), digestLimb(2), digestLimb(3));
}

function remember(memo: i32, end: i32, size: i32): i32 {
  store<i32>(memo, size, MEMO_SIZE);
  copyBytes(memo + MEMO_INPUT + wholeWords(size), end, wholeWords(size));
  keccakInto(memo, end, size);
  return memo;
}

function wholeWords(size: i32): i32 {
  return (size + WORD - 1) & -WORD;
}

function memoised(end: i32, size: i32): i32 {
  const padded = wholeWords(size);
  const memo = KECCAK_MEMO + (i32(foldWords(0, end - padded, padded) >> 40) & (KECCAK_MEMO_SLOTS - 1)) * MEMO_BYTES;
  const isKnown = load<i32>(memo, MEMO_SIZE) === size && sameWords(memo + MEMO_INPUT, end - padded, padded);
  return rare(!isKnown) ? remember(memo, end, size) : memo;
}

/** For any input but a few whole words. Packed keys are padded with zeros for the memo. */
function hashUneven(end: i32, size: i32): i32 {
  if (size > MEMO_INPUT_LIMIT || size === 0) {
    keccakInto(DIGEST, end, size);
    return DIGEST;
  }
  setWord(PADDED_END - wholeWords(size), 0);
  copyBytes(PADDED_END, end, size);
  return memoised(PADDED_END, size);
}

/** Returns the address of the hash, which is valid until the next call. */
export function keccak(end: i32, size: i32): i32 {
  if (rare(size > MEMO_INPUT_LIMIT || size === 0 || (size & (WORD - 1)) !== 0)) return hashUneven(end, size);
  return memoised(end, size);
}
