/** Answers the switches that `../switches.ts` describes. Nothing comes here until they are enabled. */

import {
  ASKED_SWITCHES,
  COMPARISON_COUNT,
  FRAME,
  FRAME_KIND,
  OPERANDS,
  SWITCH_ASKED_AT,
  SWITCH_ASKED_IN_CALL,
  SWITCH_INPUT_BYTES,
  SWITCH_LIMIT,
  SWITCH_OFFSET,
  SWITCH_ON,
  SWITCH_WATCHED,
  WORD,
} from "../layout";
import { spoilViews } from "./cells";
import { isCreation } from "./frames";
import { fitsLimb, setWord } from "./words";

/** The address of a word that is 1 if the switch at this calldata offset is on, and otherwise 0. */
export function askSwitch(offset: i32): i32 {
  const id = offset - SWITCH_OFFSET;
  setWord(OPERANDS, 0);
  if (id <= 0 || id >= SWITCH_LIMIT) return OPERANDS;
  store<u8>(ASKED_SWITCHES + id, 1);
  if (id === load<i32>(SWITCH_ON)) setWord(OPERANDS, 1);
  if (id === load<i32>(SWITCH_WATCHED)) {
    store<i32>(SWITCH_ASKED_AT, load<i32>(COMPARISON_COUNT));
    if (!isCreation(load<i32>(FRAME + FRAME_KIND))) store<i32>(SWITCH_ASKED_IN_CALL, 1);
    // A remembered view would not ask again.
    spoilViews();
  }
  return OPERANDS;
}

/** Whether the bytes that are being hashed ask for a switch: its offset, its offset again, and three more words. */
export function isSwitchHash(end: i32, size: i32): bool {
  if (size !== SWITCH_INPUT_BYTES || !fitsLimb(end - WORD) || !fitsLimb(end - 2 * WORD)) return false;
  const offset = load<u64>(end - WORD);
  return offset === load<u64>(end - 2 * WORD) && offset - u64(SWITCH_OFFSET) < u64(SWITCH_LIMIT);
}
