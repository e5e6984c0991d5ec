/** The calls to host contracts that harnesses make all the time, answered without leaving WebAssembly. */

import {
  ACCOUNT_SHORTCUT,
  COMPARE_EQUAL,
  COMPARE_LESS,
  COMPARE_SIGNED_LESS,
  FEATURE_RANGE,
  FRAME_LAST_EDGE,
  FRAME_LAST_JUMP,
  FRAME_PRANK_FLAGS,
  LIMIT_SHORTCUTS,
  NUMBER,
  OPERANDS,
  ORDER_EQUAL,
  ORDER_GREATER,
  ORDER_LESS,
  ORDER_SIGNED,
  PRANK_LASTING,
  PRANK_SET,
  SHORTCUT_DEAL,
  SHORTCUT_FALSE,
  SHORTCUT_IGNORE,
  SHORTCUT_NEAR,
  SHORTCUT_ORDER,
  SHORTCUT_PRANK,
  SHORTCUT_ROLL,
  SHORTCUT_SAME_BYTES,
  SHORTCUT_SIGNED_NEAR,
  SHORTCUT_SLOTS,
  SHORTCUT_STOP_PRANK,
  SHORTCUT_WARP,
  SHORTCUTS,
  TIMESTAMP,
  WORD,
} from "../layout";
import { accountAt, spoilViews } from "./cells";
import { isComparing, logComparison } from "./comparisons";
import { passLimit } from "./host";
import { write } from "./journal";
import { setPrank } from "./pranks";
import { equals, fitsLimb, isLess, isNegative, isZero, mix, subtractWords } from "./words";

const SLOT_SELECTOR = 4;
const SLOT_SHORTCUT = 8;
let slotsUsed = 0;

/** The slot of this account and selector, or the free one where it belongs. */
function slotOf(account: i32, selector: i32): i32 {
  let slot = 0;
  let index = selector;
  do {
    slot = SHORTCUTS + (index++ & (SHORTCUT_SLOTS - 1)) * 16;
  } while (load<i32>(slot) !== 0 && (load<i32>(slot) !== account || load<i32>(slot, SLOT_SELECTOR) !== selector));
  return slot;
}

export function setShortcut(account: i32, selector: i32, shortcut: i32): void {
  const slot = slotOf(account, selector);
  if (load<i32>(slot) === 0 && ++slotsUsed > SHORTCUT_SLOTS / 2) passLimit(LIMIT_SHORTCUTS);
  store<i32>(slot, account);
  store<i32>(slot, selector, SLOT_SELECTOR);
  store<i32>(slot, shortcut, SLOT_SHORTCUT);
}

function orderOf(a: i32, b: i32, signed: bool): i32 {
  if (equals(a, b)) return ORDER_EQUAL;
  const less = signed && isNegative(a) !== isNegative(b) ? isNegative(a) : isLess(a, b);
  return less ? ORDER_LESS : ORDER_GREATER;
}

/** The comparison is made here rather than by an instruction, so it is logged here, under its caller's last jumps. */
function logOrder(frame: i32, shortcut: i32, a: i32, b: i32): void {
  const passesLess = (shortcut & ORDER_LESS) !== 0;
  const isEquality = passesLess === ((shortcut & ORDER_GREATER) !== 0);
  const isSwapped = passesLess === ((shortcut & ORDER_EQUAL) !== 0);
  const signed = (shortcut & ORDER_SIGNED) !== 0;
  const left = isSwapped ? b : a;
  const right = isSwapped ? a : b;
  const holds = orderOf(left, right, signed) === (isEquality ? ORDER_EQUAL : ORDER_LESS);
  const place = mix(u64(load<u16>(frame, FRAME_LAST_JUMP)) << 32, load<u32>(frame, FRAME_LAST_EDGE) + shortcut);
  const kind = isEquality ? COMPARE_EQUAL : signed ? COMPARE_SIGNED_LESS : COMPARE_LESS;
  logComparison(FEATURE_RANGE + 2 * i32(place >> 43) + i32(holds), kind, left, right);
}

function startPrank(frame: i32, shortcut: i32, first: i32, words: i32): bool {
  const hasOrigin = (shortcut & 1) !== 0;
  if (load<i32>(frame, FRAME_PRANK_FLAGS) !== 0 || (hasOrigin && words < 2)) return false;
  setPrank(frame, PRANK_SET | (shortcut & PRANK_LASTING), accountAt(first), hasOrigin ? accountAt(first - WORD) : 0);
  return true;
}

function isNear(first: i32, signed: bool): bool {
  const second = first - WORD;
  const isRising = orderOf(first, second, signed) === ORDER_LESS;
  subtractWords(OPERANDS, isRising ? second : first, isRising ? first : second);
  return !isLess(second - WORD, OPERANDS);
}

/** The word as a count of units, or -1 if they would not fit in the room. */
function countWithin(word: i32, unit: i32, room: i32): i32 {
  return room >= 0 && fitsLimb(word) && load<u64>(word) <= u64(room / unit) ? load<i32>(word) : -1;
}

/** Whether the first two of the arguments, which end at `end`, are equal lists of items of this size. */
function areSameLists(end: i32, size: i32, unit: i32): bool {
  const leftAt = countWithin(end - WORD, 1, size - WORD);
  const rightAt = countWithin(end - 2 * WORD, 1, size - WORD);
  if (leftAt < 0 || rightAt < 0) return false;
  const left = end - leftAt - WORD;
  const right = end - rightAt - WORD;
  const length = countWithin(left, unit, size - WORD - max(leftAt, rightAt));
  return (
    length >= 0 &&
    equals(left, right) &&
    memory.compare(left - length * unit, right - length * unit, length * unit) === 0
  );
}

/** Whether an assertion holds. It changes nothing, so a static call that makes one can still be remembered. */
function assertionHolds(frame: i32, shortcut: i32, end: i32, size: i32): bool {
  const first = end - WORD;
  if (shortcut < SHORTCUT_NEAR) return size >= WORD && isZero(first) === (shortcut === SHORTCUT_FALSE);
  if (size < 2 * WORD) return false;
  if (shortcut >= SHORTCUT_ORDER) {
    if (isComparing()) logOrder(frame, shortcut, first, first - WORD);
    return (orderOf(first, first - WORD, (shortcut & ORDER_SIGNED) !== 0) & shortcut) !== 0;
  }
  if (shortcut >= SHORTCUT_SAME_BYTES) return areSameLists(end, size, shortcut === SHORTCUT_SAME_BYTES ? 1 : WORD);
  return size >= 3 * WORD && isNear(first, shortcut === SHORTCUT_SIGNED_NEAR);
}

function changeState(frame: i32, shortcut: i32, first: i32, words: i32): bool {
  spoilViews();
  if (shortcut === SHORTCUT_STOP_PRANK) setPrank(frame, 0, 0, 0);
  else if (words === 0) return false;
  else if (shortcut >= SHORTCUT_PRANK) return startPrank(frame, shortcut, first, words);
  else if (shortcut === SHORTCUT_WARP) write(TIMESTAMP, first, 0);
  else if (shortcut === SHORTCUT_ROLL) write(NUMBER, first, 0);
  else if (shortcut === SHORTCUT_DEAL && words > 1) write(accountAt(first), first - WORD, 0);
  else return false;
  return true;
}

/** Tells whether the call is dealt with. `frame` is the one that made it. */
export function takeShortcut(frame: i32, account: i32, inputEnd: i32, size: i32): bool {
  if (size < 4) return false;
  let shortcut = load<i32>(slotOf(account, load<i32>(inputEnd - 4)), SLOT_SHORTCUT);
  if (shortcut === 0) shortcut = load<i32>(account, ACCOUNT_SHORTCUT);
  if (shortcut <= SHORTCUT_IGNORE) return shortcut === SHORTCUT_IGNORE;
  if (shortcut <= SHORTCUT_FALSE || shortcut >= SHORTCUT_NEAR)
    return assertionHolds(frame, shortcut, inputEnd - 4, size - 4);
  return changeState(frame, shortcut, inputEnd - 4 - WORD, (size - 4) / WORD);
}
