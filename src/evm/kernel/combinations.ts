/**
 * Small variables that go up and down, such as a position or a phase, mean most in combination. This reports each new
 * combination of one with its small neighbours in storage. Amounts and counters never set it off.
 */

import { ACCOUNT_CODE, CELL_OWNER, CELL_VALUE, FEATURE_RANGE, SEEN, WORD } from "../layout";
import { findCell } from "./cells";
import { codeSize } from "./code";
import { addFeature } from "./coverage";
import { fitsLimb, isLess, isZero, mix } from "./words";

export const PLAIN_SLOTS = 1024;
const NEIGHBOURS = 4;
/** Combinations share this many features, which bounds the states kept when there are very many. */
const COMBINATION_BITS = 11;

/** What has ever been written to a slot. They are features, so that every worker agrees on them. */
const WAS_SMALL = 0;
const HAS_FALLEN = 1;
const WAS_LARGE = 2;
const TRAITS = 4;

/** The size of the code stands for the contract, as it is the same for every instance. */
function traitsOf(account: i32, slot: i32): i32 {
  const size = codeSize(load<i32>(account + ACCOUNT_CODE, CELL_VALUE));
  return 2 * FEATURE_RANGE + (1 << COMBINATION_BITS) + i32(mix(1, size) >> 43) + slot * TRAITS;
}

function has(trait: i32): bool {
  return load<u8>(SEEN + trait) !== 0;
}

/** One byte, or packed fields that are each below 32. */
export function isSmall(word: i32): bool {
  const bits = load<u64>(word) | load<u64>(word, 8) | load<u64>(word, 16) | load<u64>(word, 24);
  return (u32(bits | (bits >> 32)) & 0xe0e0e0e0) === 0 || (bits < 256 && fitsLimb(word));
}

/** Notes a write to a plain slot, and returns whether that slot is such a variable. */
export function noteTraits(cell: i32, before: i32, after: i32): bool {
  const traits = traitsOf(load<i32>(cell, CELL_OWNER), load<i32>(cell));
  if (has(traits + WAS_LARGE)) return false;
  const small = isSmall(after);
  addFeature(traits + (small ? WAS_SMALL : WAS_LARGE));
  if (small && isLess(after, before)) addFeature(traits + HAS_FALLEN);
  return small && has(traits + HAS_FALLEN);
}

export function addCombination(cell: i32): void {
  const account = load<i32>(cell, CELL_OWNER);
  const middle = load<i32>(cell);
  const first = traitsOf(account, 0);
  let hash = u64(first);
  for (let slot = max(0, middle - NEIGHBOURS); slot <= middle + NEIGHBOURS; slot++) {
    const traits = first + slot * TRAITS;
    if (!has(traits + WAS_SMALL) || has(traits + WAS_LARGE)) continue;
    const neighbour = findCell(account, slot, 0, 0, 0);
    if (neighbour === 0 || isZero(neighbour + CELL_VALUE)) continue;
    // Of a variable that only rises, it matters only that it has begun.
    hash = mix(hash, slot);
    if (!has(traits + HAS_FALLEN)) continue;
    for (let at = 0; at < WORD; at += 8) hash = mix(hash, load<u64>(neighbour + at, CELL_VALUE));
  }
  addFeature(2 * FEATURE_RANGE + i32(mix(hash, 0) >> (64 - COMBINATION_BITS)));
}
