/** Keccak-256 of strings that lie back to front, with a memo for the short inputs that name storage. */

import { KECCAK_MEMO, KECCAK_MEMO_SLOTS, KECCAK_PREFIX, WORD } from "../layout";
import { rare } from "./hints";
import { permute } from "./permutation";
import { clearBytes, copyBytes, foldWords, sameWords, setLimbs, setWord } from "./words";

const RATE = 136;
const STATE_BYTES = 200;
const STATE = i32(memory.data(STATE_BYTES));
const DIGEST = i32(memory.data(WORD));

const MEMO_BYTES = 256;
const MEMO_SIZE = WORD;
const MEMO_INPUT = WORD + 8;
const MEMO_INPUT_LIMIT = 6 * WORD;
const PADDED_END = i32(memory.data(MEMO_INPUT_LIMIT)) + MEMO_INPUT_LIMIT;

const LONG_INPUT = 4 * RATE;
const PREFIX_ENTRY = RATE + STATE_BYTES;
const MAX_PREFIX_BLOCKS = (KECCAK_MEMO - KECCAK_PREFIX) / PREFIX_ENTRY;
let prefixBlocks = 0;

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

/**
 * A factory hashes the same creation code again and again, with other arguments at its end. This skips the blocks that
 * the input shares with the last long one, and gives how many bytes it has absorbed.
 */
function absorbLongPrefix(end: i32, size: i32): i32 {
  const blocks = min(size / RATE, MAX_PREFIX_BLOCKS);
  let block = 0;
  while (block < min(blocks, prefixBlocks) && isKnownBlock(block, end)) block++;
  if (block > 0) copyBytes(STATE + STATE_BYTES, KECCAK_PREFIX + block * PREFIX_ENTRY, STATE_BYTES);
  for (; block < blocks; block++) {
    absorb(end - block * RATE, RATE);
    permute(STATE);
    copyBytes(KECCAK_PREFIX + block * PREFIX_ENTRY + RATE, end - block * RATE, RATE);
    copyBytes(KECCAK_PREFIX + (block + 1) * PREFIX_ENTRY, STATE + STATE_BYTES, STATE_BYTES);
    prefixBlocks = block + 1;
  }
  return blocks * RATE;
}

function isKnownBlock(block: i32, end: i32): bool {
  const known = KECCAK_PREFIX + block * PREFIX_ENTRY;
  const given = end - (block + 1) * RATE;
  return load<u64>(known) === load<u64>(given) && sameWords(known + 8, given + 8, RATE - 8);
}

export function keccakInto(digest: i32, end: i32, size: i32): void {
  clearBytes(STATE + STATE_BYTES, STATE_BYTES);
  let done = size >= LONG_INPUT ? absorbLongPrefix(end, size) : 0;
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
