/**
 * Remembers the results of static calls. Invariants and handlers ask the same questions again and again, and an
 * answer stands for as long as the cells it read hold the same values. Using one cannot be told from running the call:
 * the same cells are warmed and watched and the same gas is taken, and it is kept only once its edges are all known.
 * Whatever else a call might depend on (gas left, the origin, a cheatcode) spoils it by clearing OPEN_VIEWS.
 */

import {
  ACCOUNT_CODE,
  ACCOUNT_HOSTED,
  ACCOUNT_PRECOMPILE,
  CALL_INPUT_END,
  CALL_INPUT_SIZE,
  CELL_KIND,
  CELL_VALUE,
  CELL_VISIT,
  COLD_ACCOUNT_SURCHARGE,
  COLD_SLOT_SURCHARGE,
  FRAME,
  FRAME_ACCOUNT,
  FRAME_CALLER,
  FRAME_CODE,
  FRAME_DEPTH,
  FRAME_GAS,
  FRAME_GAS_LIMIT,
  FRAME_INPUT_END,
  FRAME_INPUT_SIZE,
  FRAME_OUTPUT_SIZE,
  FRAME_WARM,
  FRESH_COUNT,
  KIND_CODE,
  KIND_STORAGE,
  OBSERVE_ENTER,
  OBSERVE_EXIT,
  OBSERVE_STORAGE,
  OPEN_VIEWS,
  PARTITIONED,
  RECORD_ACCESSES,
  RECORD_FRAMES,
  RECORD_PREIMAGES,
  RETURN_END,
  RETURN_SIZE,
  RETURNS_LAST_SLOT,
  VARIANT,
  VIEW_SLOTS,
  VIEW_TABLE,
  VIEWS,
  VIEWS_ARE_DUE,
  VIEWS_END,
  WORD,
} from "../layout";
import { dependencyMark, hasFlag, hasOption, nextStamp, read, resetDependencies, warm, warmMark } from "./cells";
import { hasOpenPrank } from "./pranks";
import { alignUp, copyBytes, copyWord, equals, foldWords, mix, sameWords } from "./words";

const VIEW_CAPACITY = 0;
const VIEW_TARGET = 4;
const VIEW_CALLER = 8;
const VIEW_INPUT_SIZE = 12;
const VIEW_SELECTOR = 16;
/** This may be RETURNS_LAST_SLOT: the output is whatever the last dependency holds. */
const VIEW_OUTPUT_SIZE = 20;
const VIEW_DEPENDENCY_COUNT = 24;
/** What the call costs when every cell is warm. */
const VIEW_GAS = 28;
const VIEW_CODE = 32;
/** The header is followed by the arguments, the dependencies and the output. */
const VIEW_HEADER = 40;
/** A dependency is a value and its cell. */
const DEPENDENCY_BYTES = WORD + 8;

const INPUT_LIMIT = 4 + 12 * WORD;
const OUTPUT_LIMIT = 64 * WORD;
const VIEW_GAS_LIMIT = 1 << 28;
const DEPTH_LIMIT = 16;
const WATCHING = RECORD_FRAMES | RECORD_PREIMAGES | RECORD_ACCESSES | OBSERVE_ENTER | OBSERVE_EXIT | OBSERVE_STORAGE;

/** For each depth with an open view: its slot in the table, and where its dependencies begin. */
const OPEN = i32(memory.data(8 * DEPTH_LIMIT));
let viewsTop = VIEWS;

// Each function earns credit by the time that its answers save. One that goes into debt is left alone for a while.
const CREDIT_SLOTS = 1024;
const CREDITS = i32(memory.data(4 * CREDIT_SLOTS));
const MAX_CREDIT = 1000;
const MISS_COST = 6;
const FIRST_MISS_COST = 2;
const RESTING_CALLS = 20000;

function creditOf(target: i32): i32 {
  return CREDITS + 4 * ((load<i32>(load<i32>(CALL_INPUT_END) - 4) + (target >> 7)) & (CREDIT_SLOTS - 1));
}

function isResting(credit: i32): bool {
  const balance = load<i32>(credit);
  if (balance > 0) return false;
  store<i32>(credit, balance === 0 ? MAX_CREDIT : balance + 1);
  return true;
}

function earn(credit: i32, amount: i32): void {
  const balance = load<i32>(credit) + amount;
  store<i32>(credit, balance > 0 ? min(balance, MAX_CREDIT) : -RESTING_CALLS);
}

let knownFeatures = 0;

/** Features after the first `count` may yet turn out to belong to a failed transaction. */
export function beginViews(count: i32): void {
  knownFeatures = count;
  store<i32>(OPEN_VIEWS, 0);
  if (load<i32>(VIEWS_ARE_DUE) === 0) return;
  store<i32>(VIEWS_ARE_DUE, 0);
  if (viewsTop !== VIEWS) memory.fill(VIEW_TABLE, 0, 4 * VIEW_SLOTS);
  viewsTop = VIEWS;
}

/** The table slot for the pending call, or 0 if it has to run. */
export function viewSlot(target: i32, caller: i32): i32 {
  const size = load<i32>(CALL_INPUT_SIZE);
  const end = load<i32>(CALL_INPUT_END);
  if ((size & (WORD - 1)) !== 4 || size > INPUT_LIMIT || load<i32>(FRAME + FRAME_DEPTH) >= DEPTH_LIMIT - 1) return 0;
  if ((load<i32>(VARIANT) | load<i32>(VIEWS_ARE_DUE)) !== 0 || hasOption(WATCHING | PARTITIONED)) return 0;
  if (hasOpenPrank() || hasFlag(target, ACCOUNT_HOSTED) || isResting(creditOf(target))) return 0;
  const hash = foldWords(mix(u64(load<u32>(end - 4)) << 32, (u64(caller) << 12) + u64(target)), end - size, size - 4);
  return VIEW_TABLE + 4 * (i32(hash >> 40) & (VIEW_SLOTS - 1));
}

function isAnswer(view: i32, target: i32, caller: i32): bool {
  const size = load<i32>(CALL_INPUT_SIZE);
  const end = load<i32>(CALL_INPUT_END);
  const difference =
    (load<i32>(view, VIEW_TARGET) ^ target) |
    (load<i32>(view, VIEW_CODE) ^ load<i32>(target + ACCOUNT_CODE, CELL_VALUE)) |
    (load<i32>(view, VIEW_CALLER) ^ caller) |
    (load<i32>(view, VIEW_INPUT_SIZE) ^ size) |
    (load<i32>(view, VIEW_SELECTOR) ^ load<i32>(end - 4));
  return difference === 0 && sameWords(view + VIEW_HEADER, end - size, size - 4);
}

function coldSurcharge(cell: i32): i32 {
  if (load<i32>(cell, CELL_KIND) === KIND_STORAGE) return COLD_SLOT_SURCHARGE;
  return hasFlag(cell, ACCOUNT_PRECOMPILE) ? 0 : COLD_ACCOUNT_SURCHARGE;
}

/** Makes a remembered answer the return data and gives the gas that it takes, or -1 if there is none. */
export function recallView(slot: i32, target: i32, caller: i32, gas: i64): i64 {
  const view = load<i32>(slot);
  if (view === 0 || !isAnswer(view, target, caller)) return -1;
  const count = load<i32>(view, VIEW_DEPENDENCY_COUNT);
  let cost = load<i32>(view, VIEW_GAS);
  // Twice the worst case leaves enough for the deepest child, although each level keeps back a 64th.
  if (gas < 2 * i64(cost + count * COLD_ACCOUNT_SURCHARGE)) return -1;
  const first = view + VIEW_HEADER + load<i32>(view, VIEW_INPUT_SIZE) - 4;
  const end = first + count * DEPENDENCY_BYTES;
  const isGetter = load<i32>(view, VIEW_OUTPUT_SIZE) === RETURNS_LAST_SLOT;
  const fixedEnd = isGetter ? end - DEPENDENCY_BYTES : end;
  for (let at = first; at < fixedEnd; at += DEPENDENCY_BYTES)
    if (!equals(at, load<i32>(at, WORD) + CELL_VALUE)) return -1;
  for (let at = first; at < end; at += DEPENDENCY_BYTES) {
    const cell = load<i32>(at, WORD);
    const kind = load<i32>(cell, CELL_KIND);
    read(cell);
    // Every access to an account is noted on its code.
    const accessed = kind === KIND_CODE ? cell - ACCOUNT_CODE : cell;
    if ((kind === KIND_CODE || kind === KIND_STORAGE) && warm(accessed)) cost += coldSurcharge(accessed);
  }
  const size = isGetter ? WORD : load<i32>(view, VIEW_OUTPUT_SIZE);
  copyBytes(RETURN_END, (isGetter ? load<i32>(fixedEnd, WORD) + CELL_VALUE : end) + size, size);
  store<i32>(RETURN_SIZE, size);
  earn(creditOf(target), 2 + (load<i32>(view, VIEW_GAS) >> 9));
  return cost;
}

/** Starts noting what the frame that has just begun reads. */
export function openView(slot: i32): void {
  const depth = load<i32>(FRAME + FRAME_DEPTH);
  // The first answer after all were dropped says little about whether the function repeats itself.
  earn(creditOf(load<i32>(FRAME + FRAME_ACCOUNT)), load<i32>(slot) === 0 ? -FIRST_MISS_COST : -MISS_COST);
  if (load<i32>(OPEN_VIEWS) === 0) resetDependencies();
  store<i32>(OPEN_VIEWS, load<i32>(OPEN_VIEWS) | (1 << depth));
  store<i32>(OPEN + 8 * depth, slot);
  store<i32>(OPEN + 8 * depth, dependencyMark(), 4);
}

/** Room for a view, in the place of the slot's old one if that is large enough. 0 if there is none. */
function reserveView(slot: i32, bytes: i32): i32 {
  const old = load<i32>(slot);
  if (old !== 0 && load<i32>(old, VIEW_CAPACITY) >= bytes) return old;
  if (viewsTop + bytes > VIEWS_END) {
    store<i32>(VIEWS_ARE_DUE, 1);
    return 0;
  }
  store<i32>(slot, viewsTop);
  store<i32>(viewsTop, bytes, VIEW_CAPACITY);
  viewsTop += bytes;
  return viewsTop - bytes;
}

/** Writes each cell once, with its value, and gives the end. */
function writeDependencies(to: i32, from: i32): i32 {
  const stamp = nextStamp();
  let at = to;
  for (let entry = from; entry < dependencyMark(); entry += 4) {
    const cell = load<i32>(entry);
    if (load<i32>(cell, CELL_VISIT) === stamp) continue;
    store<i32>(cell, stamp, CELL_VISIT);
    copyWord(at, cell + CELL_VALUE);
    store<i32>(at, cell, WORD);
    at += DEPENDENCY_BYTES;
  }
  return at;
}

function readsLastOnlyOnce(from: i32): bool {
  const last = dependencyMark() - 4;
  for (let entry = from; entry < last; entry += 4) if (load<i32>(entry) === load<i32>(last)) return false;
  return true;
}

/** Called as a frame succeeds while some view is open. */
export function closeView(): void {
  const depth = load<i32>(FRAME + FRAME_DEPTH);
  if (depth >= DEPTH_LIMIT || (load<i32>(OPEN_VIEWS) & (1 << depth)) === 0) return;
  store<i32>(OPEN_VIEWS, load<i32>(OPEN_VIEWS) ^ (1 << depth));
  let gas = load<i64>(FRAME + FRAME_GAS_LIMIT) - load<i64>(FRAME + FRAME_GAS);
  const outputSize = load<i32>(RETURN_SIZE);
  if (load<i32>(FRESH_COUNT) !== knownFeatures || outputSize > OUTPUT_LIMIT || gas > VIEW_GAS_LIMIT) return;
  const inputSize = load<i32>(FRAME + FRAME_INPUT_SIZE);
  const inputEnd = load<i32>(FRAME + FRAME_INPUT_END);
  const from = load<i32>(OPEN + 8 * depth, 4);
  const dependencyBytes = ((dependencyMark() - from) >> 2) * DEPENDENCY_BYTES;
  const view = reserveView(
    load<i32>(OPEN + 8 * depth),
    VIEW_HEADER + inputSize - 4 + dependencyBytes + alignUp(outputSize),
  );
  if (view === 0) return;

  for (let entry = load<i32>(FRAME + FRAME_WARM); entry < warmMark(); entry += 4)
    gas -= coldSurcharge(load<i32>(entry));
  const first = view + VIEW_HEADER + inputSize - 4;
  const end = writeDependencies(first, from);
  copyBytes(first, inputEnd - 4, inputSize - 4);
  copyBytes(end + outputSize, RETURN_END, outputSize);
  store<i32>(view, load<i32>(FRAME + FRAME_ACCOUNT), VIEW_TARGET);
  store<i32>(view, load<i32>(FRAME + FRAME_CALLER), VIEW_CALLER);
  store<i32>(view, load<i32>(FRAME + FRAME_CODE), VIEW_CODE);
  store<i32>(view, inputSize, VIEW_INPUT_SIZE);
  store<i32>(view, load<i32>(inputEnd - 4), VIEW_SELECTOR);
  const isGetter = load<i32>(FRAME + FRAME_OUTPUT_SIZE) === RETURNS_LAST_SLOT && readsLastOnlyOnce(from);
  store<i32>(view, isGetter ? RETURNS_LAST_SLOT : outputSize, VIEW_OUTPUT_SIZE);
  store<i32>(view, (end - first) / DEPENDENCY_BYTES, VIEW_DEPENDENCY_COUNT);
  store<i32>(view, i32(gas), VIEW_GAS);
}
