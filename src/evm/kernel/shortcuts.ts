/** The calls to host contracts that harnesses make all the time, answered without leaving WebAssembly. */

import {
  ACCOUNT_SHORTCUT,
  FRAME_PRANK_FLAGS,
  NUMBER,
  ORDER_EQUAL,
  ORDER_GREATER,
  ORDER_LESS,
  ORDER_SIGNED,
  PRANK_LASTING,
  PRANK_SET,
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
import { accountAt, spoilViews } from "./cells";
import { exhausted } from "./host";
import { write } from "./journal";
import { setPrank } from "./pranks";
import { equals, isLess, isNegative, isZero } from "./words";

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
  if (load<i32>(slot) === 0 && ++slotsUsed > SHORTCUT_SLOTS / 2) exhausted(SHORTCUTS);
  store<i32>(slot, account);
  store<i32>(slot, selector, SLOT_SELECTOR);
  store<i32>(slot, shortcut, SLOT_SHORTCUT);
}

function orderOf(a: i32, b: i32, signed: bool): i32 {
  if (equals(a, b)) return ORDER_EQUAL;
  const less = signed && isNegative(a) !== isNegative(b) ? isNegative(a) : isLess(a, b);
  return less ? ORDER_LESS : ORDER_GREATER;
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
