/** The calls to host contracts that harnesses make all the time, answered without leaving WebAssembly. */

import {
  ACCOUNT_SHORTCUT,
  COMPARE_EQUAL,
  COMPARE_LESS,
  COMPARE_SIGNED_LESS,
  FEATURE_RANGE,
  FRAME,
  FRAME_GAS,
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
  RECORD_COMPARISONS,
  SHORTCUT_DEAL,
  SHORTCUT_FALSE,
  SHORTCUT_IGNORE,
  SHORTCUT_ORDER,
  SHORTCUT_PRANK,
  SHORTCUT_ROLL,
  SHORTCUT_SLOTS,
  SHORTCUT_STOP_PRANK,
  SHORTCUT_TRUE,
  SHORTCUT_WARP,
  SHORTCUTS,
  TIMESTAMP,
  WORD,
} from "../layout";
import { accountAt, hasOption, spoilViews } from "./cells";
import { logComparison } from "./coverage";
import { passLimit } from "./host";
import { write } from "./journal";
import { setPrank } from "./pranks";
import { copyWord, equals, isLess, isNegative, isZero, mix } from "./words";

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
  copyWord(OPERANDS, isSwapped ? b : a);
  copyWord(OPERANDS + WORD, isSwapped ? a : b);
  const holds = orderOf(OPERANDS, OPERANDS + WORD, signed) === (isEquality ? ORDER_EQUAL : ORDER_LESS);
  const place = mix(u64(load<u16>(frame, FRAME_LAST_JUMP)) << 32, load<u32>(frame, FRAME_LAST_EDGE) + shortcut);
  const kind = isEquality ? COMPARE_EQUAL : signed ? COMPARE_SIGNED_LESS : COMPARE_LESS;
  logComparison(FEATURE_RANGE + 2 * i32(place >> 43) + i32(holds), kind, load<i64>(FRAME + FRAME_GAS));
}

function startPrank(frame: i32, shortcut: i32, first: i32, words: i32): bool {
  const hasOrigin = (shortcut & 1) !== 0;
  if (load<i32>(frame, FRAME_PRANK_FLAGS) !== 0 || (hasOrigin && words < 2)) return false;
  setPrank(frame, PRANK_SET | (shortcut & PRANK_LASTING), accountAt(first), hasOrigin ? accountAt(first - WORD) : 0);
  return true;
}

/** Tells whether the call is dealt with. `frame` is the one that made it. */
export function takeShortcut(frame: i32, account: i32, inputEnd: i32, size: i32): bool {
  spoilViews();
  if (size < 4) return false;
  let shortcut = load<i32>(slotOf(account, load<i32>(inputEnd - 4)), SLOT_SHORTCUT);
  if (shortcut === 0) shortcut = load<i32>(account, ACCOUNT_SHORTCUT);
  if (shortcut === SHORTCUT_STOP_PRANK) setPrank(frame, 0, 0, 0);
  if (shortcut === SHORTCUT_STOP_PRANK || shortcut === SHORTCUT_IGNORE) return true;

  const words = (size - 4) / WORD;
  const first = inputEnd - 4 - WORD;
  const second = first - WORD;
  if (shortcut === 0 || words === 0) return false;
  if (shortcut >= SHORTCUT_ORDER) {
    if (words > 1 && hasOption(RECORD_COMPARISONS)) logOrder(frame, shortcut, first, second);
    return words > 1 && (orderOf(first, second, (shortcut & ORDER_SIGNED) !== 0) & shortcut) !== 0;
  }
  if (shortcut >= SHORTCUT_PRANK) return startPrank(frame, shortcut, first, words);
  if (shortcut === SHORTCUT_TRUE) return !isZero(first);
  if (shortcut === SHORTCUT_FALSE) return isZero(first);
  if (shortcut === SHORTCUT_WARP) write(TIMESTAMP, first, 0);
  else if (shortcut === SHORTCUT_ROLL) write(NUMBER, first, 0);
  else if (shortcut === SHORTCUT_DEAL && words > 1) write(accountAt(first), second, 0);
  else return false;
  return true;
}
