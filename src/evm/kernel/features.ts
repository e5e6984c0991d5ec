/** Sorts a transaction's storage writes into kinds, so that the search can keep a state for a new one. */

import {
  CELL_KIND,
  FEATURE_RANGE,
  JOURNAL_TOP,
  KIND_STORAGE,
  WORD,
  WRITE_AFTER,
  WRITE_BEFORE,
  WRITE_BYTES,
  WRITE_CELL,
  WRITE_SITE,
} from "../layout";
import { addCombination, isSmall, noteTraits, PLAIN_SLOTS } from "./combinations";
import { addFeature } from "./coverage";
import { bitLength, fitsLimb, isLess, mix } from "./words";

/** Counters and stages below this are each their own kind. */
const SMALL_VALUE = 32;
const ENUM_VALUE = 6;

/** The byte in which the words differ, or -1 if they differ in several. */
function onlyChangedByte(before: i32, after: i32): i32 {
  let found = -1;
  for (let at = 0; at < WORD; at += 8) {
    const difference = load<u64>(before + at) ^ load<u64>(after + at);
    if (difference === 0) continue;
    const byte = ctz(difference) >> 3;
    if (found >= 0 || difference >> (8 * byte) > 0xff) return -1;
    found = at + i32(byte);
  }
  return found;
}

function kindOfWrite(before: i32, after: i32): i32 {
  // A change within one byte may be a packed field. Beside large ones, only a flag or an enum is told from an amount.
  const byte = onlyChangedByte(before, after);
  if (byte >= 0) {
    const value = i32(load<u8>(after + byte));
    const limit = isSmall(before) && isSmall(after) ? SMALL_VALUE : ENUM_VALUE;
    if (max(value, load<u8>(before + byte)) < limit) return 256 + value;
  }
  return 2 * ((bitLength(after) + 15) >> 4) + i32(isLess(before, after));
}

export function addWriteFeatures(since: i32): void {
  for (let entry = since; entry < load<i32>(JOURNAL_TOP); entry += WRITE_BYTES) {
    const cell = load<i32>(entry, WRITE_CELL);
    const site = load<i32>(entry, WRITE_SITE);
    if (site === 0 || load<i32>(cell, CELL_KIND) !== KIND_STORAGE) continue;
    // Unoptimised code stores everything through one helper, so a plain variable is told apart by its slot.
    const isPlain = fitsLimb(cell) && load<u64>(cell) < u64(PLAIN_SLOTS);
    const slot = isPlain ? load<u64>(cell) : u64(PLAIN_SLOTS);
    if (isPlain && noteTraits(cell, entry + WRITE_BEFORE, entry + WRITE_AFTER)) addCombination(cell);
    const kind = kindOfWrite(entry + WRITE_BEFORE, entry + WRITE_AFTER);
    const hash = mix(0, (u64(site) << 32) | (slot << 16) | u64(kind));
    addFeature(2 * FEATURE_RANGE + i32(hash >> 42));
  }
}
