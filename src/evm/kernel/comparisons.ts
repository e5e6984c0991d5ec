/**
 * The log of comparisons. Generated code appends to it by itself, also when its gas is overdrawn. The tiers overdraw
 * by different amounts, so a frame that runs out of gas takes its entries with it.
 */

import {
  COMPARISON_BYTES,
  COMPARISON_COUNT,
  COMPARISON_KIND,
  COMPARISON_LIMIT,
  COMPARISON_OPERANDS,
  COMPARISONS,
  FRAME,
  FRAME_DEPTH,
  MAX_DEPTH,
  RECORD_COMPARISONS,
  VARIANT,
  VARIANT_COMPARING,
  VARIANT_PLAIN,
  WANTED_VARIANT,
  WORD,
} from "../layout";
import { hasOption } from "./cells";
import { copyWord } from "./words";

/** For each depth, the length of the log when that frame began. */
const FIRST_ENTRIES = i32(memory.data(4 * (MAX_DEPTH + 2)));

export function isComparing(): bool {
  return hasOption(RECORD_COMPARISONS);
}

/** Once the log is full, the plain variant takes over: it is faster, and it can use remembered static calls. */
export function chooseVariant(): void {
  const wanted = load<i32>(WANTED_VARIANT);
  const isFull = wanted === VARIANT_COMPARING && load<i32>(COMPARISON_COUNT) === COMPARISON_LIMIT;
  store<i32>(VARIANT, isFull ? VARIANT_PLAIN : wanted);
}

export function markFrameInLog(): void {
  store<i32>(FIRST_ENTRIES + 4 * load<i32>(FRAME + FRAME_DEPTH), load<i32>(COMPARISON_COUNT));
}

export function dropFrameFromLog(): void {
  const first = load<i32>(FIRST_ENTRIES + 4 * load<i32>(FRAME + FRAME_DEPTH));
  store<i32>(COMPARISON_COUNT, min(first, load<i32>(COMPARISON_COUNT)));
  chooseVariant();
}

export function logComparison(site: i32, kind: i32, a: i32, b: i32): void {
  const count = load<i32>(COMPARISON_COUNT);
  if (count === COMPARISON_LIMIT) return;
  store<i32>(COMPARISON_COUNT, count + 1);
  const entry = COMPARISONS + count * COMPARISON_BYTES;
  store<i32>(entry, site);
  store<i32>(entry, kind, COMPARISON_KIND);
  copyWord(entry + COMPARISON_OPERANDS, a);
  copyWord(entry + COMPARISON_OPERANDS + WORD, b);
}
