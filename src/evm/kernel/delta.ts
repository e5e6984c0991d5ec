/** The net changes since a snapshot, by address and slot, so that another engine can apply them. */

import {
  CELL_BYTES,
  CELL_KIND,
  CELL_OWNER,
  CELL_VALUE,
  CELL_VISIT,
  ENVIRONMENT,
  JOURNAL_TOP,
  KIND_BALANCE,
  KIND_CODE,
  KIND_ENVIRONMENT,
  KIND_STORAGE,
  KIND_TRANSIENT,
  LIMIT_DELTA,
  RETURN_END,
  RETURN_SIZE,
  RETURN_START,
  WORD,
  WRITE_BEFORE,
  WRITE_BYTES,
  WRITE_CELL,
} from "../layout";
import { accountAt, nextStamp, slotAt } from "./cells";
import { codeEnd, codeSize } from "./code";
import { passLimit } from "./host";
import { setCode, write } from "./journal";
import { alignUp, copyBytes, copyWord, equals, setWord } from "./words";

// A change is an address (or the offset of an environment cell) of 20 bytes and a kind. Then come a key and a value,
// a value alone, or the size and bytes of a code.
const CHANGE_KIND = 20;
const CHANGE_BODY = 24;

function appendChange(change: i32, cell: i32): i32 {
  const kind = load<i32>(cell, CELL_KIND);
  const code = kind === KIND_CODE ? load<i32>(cell, CELL_VALUE) : 0;
  const size = codeSize(code);
  if (change + size + 4 * WORD > RETURN_END - load<i32>(RETURN_SIZE)) passLimit(LIMIT_DELTA);
  if (kind === KIND_ENVIRONMENT) setWord(change, cell - ENVIRONMENT);
  else copyWord(change, kind === KIND_BALANCE ? cell : load<i32>(cell, CELL_OWNER));
  store<i32>(change, kind, CHANGE_KIND);
  let at = change + CHANGE_BODY;
  if (kind === KIND_CODE) {
    store<u64>(at + alignUp(size), 0);
    store<u64>(at, size);
    copyBytes(at + 8 + size, codeEnd(code), size);
    return at + 8 + alignUp(size);
  }
  if (kind === KIND_STORAGE) {
    copyWord(at, cell);
    at += WORD;
  }
  copyWord(at, cell + CELL_VALUE);
  return at + WORD;
}

/** Assembles the delta at RETURN_START and returns its size. */
export function writeDelta(since: i32): i32 {
  const visit = nextStamp();
  let end = RETURN_START;
  for (let entry = since; entry < load<i32>(JOURNAL_TOP); entry += WRITE_BYTES) {
    const cell = load<i32>(entry, WRITE_CELL);
    if (load<i32>(cell, CELL_VISIT) === visit || load<i32>(cell, CELL_KIND) === KIND_TRANSIENT) continue;
    store<i32>(cell, visit, CELL_VISIT);
    if (!equals(entry + WRITE_BEFORE, cell + CELL_VALUE)) end = appendChange(end, cell);
  }
  return end - RETURN_START;
}

/** Returns the next change. */
function applyChange(change: i32): i32 {
  const kind = load<i32>(change, CHANGE_KIND);
  const body = change + CHANGE_BODY;
  if (kind === KIND_STORAGE) {
    write(slotAt(accountAt(change), body), body + WORD, 0);
    return body + 2 * WORD;
  }
  if (kind === KIND_CODE) {
    const size = load<i32>(body);
    setCode(accountAt(change), body + 8 + size, size);
    return body + 8 + alignUp(size);
  }
  if (kind === KIND_ENVIRONMENT) write(ENVIRONMENT + load<i32>(change), body, 0);
  else write(accountAt(change) + (kind - KIND_BALANCE) * CELL_BYTES, body, 0);
  return body + WORD;
}

export function applyDelta(size: i32): void {
  let change = RETURN_START;
  while (change < RETURN_START + size) change = applyChange(change);
}
