/** Every change of state, with the value before and after. A snapshot is a position in it. */

import {
  ACCOUNT_CODE,
  ACCOUNT_NONCE,
  CELL_BYTES,
  CELL_KIND,
  CELL_LAST_WRITE,
  CELL_ORIGINAL,
  CELL_VALUE,
  CELL_VISIT,
  CELL_WATCHERS,
  CELLS,
  CELLS_TOP,
  CHANGED_CODE,
  ENVIRONMENT,
  FRAME,
  FRAME_DEPTH,
  JOURNAL,
  JOURNAL_END,
  JOURNAL_HELD,
  JOURNAL_SETTLED,
  JOURNAL_TOP,
  KIND_TRANSIENT,
  LIMIT_JOURNAL,
  NONCE_HAS_STORAGE,
  OPEN_PRANK_OWNER,
  RECORD_FRAMES,
  SIGNALS,
  WORD,
  WRITE_AFTER,
  WRITE_BEFORE,
  WRITE_BYTES,
  WRITE_CELL,
  WRITE_REACH,
  WRITE_SITE,
} from "../layout";
import { hasOption, nextStamp, notifyWatchers, read, sweepCells } from "./cells";
import { allocateCode, freeCodeFrom } from "./code";
import { rare } from "./hints";
import { passLimit } from "./host";
import { reachTo } from "./regions";
import { addWords, copyWord, equals, setLimbs, setWord, subtractWords } from "./words";

const ALLOCATED_CODE = -1;
const NEW_VALUE = i32(memory.data(WORD));

/** An entry that starts here might not fit in the memory as it is. */
let journalLimit = JOURNAL;

function extendJournal(): void {
  if (journalLimit + WRITE_BYTES >= JOURNAL_END) passLimit(LIMIT_JOURNAL);
  journalLimit = min(journalLimit + (1 << 20), JOURNAL_END - WRITE_BYTES);
  reachTo(journalLimit + WRITE_BYTES);
}

export function signal(bit: i32): void {
  store<i32>(SIGNALS, load<i32>(SIGNALS) | bit);
}

export function snapshot(): i32 {
  store<i32>(JOURNAL_HELD, load<i32>(JOURNAL_TOP));
  return load<i32>(JOURNAL_TOP);
}

export function write(cell: i32, value: i32, site: i32): void {
  const entry = load<i32>(JOURNAL_TOP);
  if (rare(entry >= journalLimit)) extendJournal();
  store<i32>(JOURNAL_TOP, entry + WRITE_BYTES);
  store<i32>(entry, cell, WRITE_CELL);
  store<i32>(entry, site, WRITE_SITE);
  store<i32>(entry, load<i32>(CELLS_TOP), WRITE_REACH);
  store<i32>(cell, entry, CELL_LAST_WRITE);
  copyWord(entry + WRITE_BEFORE, cell + CELL_VALUE);
  copyWord(entry + WRITE_AFTER, value);
  copyWord(cell + CELL_VALUE, value);
}

/** A loop that stores to the same slots reuses their entries, unless each value is being recorded. */
export function overwrite(cell: i32, value: i32, site: i32): void {
  const entry = load<i32>(cell, CELL_LAST_WRITE);
  const isLoose = entry >= load<i32>(JOURNAL_HELD) && entry < load<i32>(JOURNAL_TOP);
  if (isLoose && load<i32>(entry, WRITE_CELL) === cell && !hasOption(RECORD_FRAMES)) {
    copyWord(entry + WRITE_AFTER, value);
    copyWord(cell + CELL_VALUE, value);
  } else write(cell, value, site);
}

export function writeLimbs(cell: i32, l0: u64, l1: u64, l2: u64, l3: u64): void {
  setLimbs(NEW_VALUE, l0, l1, l2, l3);
  write(cell, NEW_VALUE, 0);
}

export function setNonce(account: i32, nonce: u64): void {
  const flags = account + ACCOUNT_NONCE + CELL_VALUE + NONCE_HAS_STORAGE;
  writeLimbs(account + ACCOUNT_NONCE, nonce, load<u64>(flags), load<u64>(flags, 8), 0);
}

export function setCode(account: i32, end: i32, size: i32): void {
  setWord(NEW_VALUE, allocateCode(end, size, false));
  write(account + ACCOUNT_CODE, NEW_VALUE, size === 0 ? 0 : ALLOCATED_CODE);
  signal(CHANGED_CODE);
}

export function increase(cell: i32, amount: i32): void {
  addWords(NEW_VALUE, read(cell), amount);
  write(cell, NEW_VALUE, 0);
}

export function transfer(from: i32, to: i32, amount: i32): void {
  subtractWords(NEW_VALUE, read(from), amount);
  write(from, NEW_VALUE, 0);
  increase(to, amount);
}

/**
 * Tells a cell's watchers if it no longer holds the value that they last knew. A lock that was taken and released is
 * no change. Only the first entry of the cell that comes by with this stamp has that value.
 */
function notifyIfChanged(entry: i32, knownSide: i32, stamp: i32): void {
  const cell = load<i32>(entry, WRITE_CELL);
  if (load<i32>(cell, CELL_WATCHERS) === 0 || load<i32>(cell, CELL_VISIT) === stamp) return;
  store<i32>(cell, stamp, CELL_VISIT);
  if (!equals(entry + knownSide, cell + CELL_VALUE)) notifyWatchers(cell);
}

function notifyOfUndoing(position: i32, settled: i32): void {
  const stamp = nextStamp();
  for (let entry = settled - WRITE_BYTES; entry >= position; entry -= WRITE_BYTES)
    notifyIfChanged(entry, WRITE_AFTER, stamp);
}

export function undo(position: i32): void {
  const settled = load<i32>(JOURNAL_SETTLED);
  for (let entry = load<i32>(JOURNAL_TOP) - WRITE_BYTES; entry >= position; entry -= WRITE_BYTES) {
    const cell = load<i32>(entry, WRITE_CELL);
    copyWord(cell + CELL_VALUE, entry + WRITE_BEFORE);
    if (load<i32>(entry, WRITE_SITE) === ALLOCATED_CODE) freeCodeFrom(load<i32>(entry, WRITE_AFTER));
  }
  if (position < settled) notifyOfUndoing(position, settled);
  const top = min(position, load<i32>(JOURNAL_TOP));
  store<i32>(JOURNAL_TOP, top);
  store<i32>(JOURNAL_HELD, top);
  store<i32>(JOURNAL_SETTLED, min(settled, top));
}

export function restore(position: i32): void {
  undo(position);
  if (load<i32>(FRAME + FRAME_DEPTH) >= 0) return;
  sweepCells(position === JOURNAL ? CELLS : load<i32>(position - WRITE_BYTES, WRITE_REACH));
}

/** Tells watchers of the writes since last time. Writes that were undone meanwhile never reach them. */
export function settle(): void {
  const top = snapshot();
  const stamp = nextStamp();
  for (let entry = load<i32>(JOURNAL_SETTLED); entry < top; entry += WRITE_BYTES) {
    notifyIfChanged(entry, WRITE_BEFORE, stamp);
  }
  store<i32>(JOURNAL_SETTLED, top);
}

function repeat(entry: i32, side: i32): void {
  const cell = load<i32>(entry, WRITE_CELL);
  if (load<i32>(cell, CELL_KIND) !== KIND_TRANSIENT) write(cell, entry + side, 0);
}

export function travel(from: i32, to: i32): void {
  for (let entry = from; entry < to; entry += WRITE_BYTES) repeat(entry, WRITE_AFTER);
  for (let entry = from - WRITE_BYTES; entry >= to; entry -= WRITE_BYTES) repeat(entry, WRITE_BEFORE);
}

/** Undoes all but the changes to block values. */
export function undoKeepingEnvironment(position: i32): void {
  if (position >= load<i32>(JOURNAL_TOP)) return;
  for (let cell = ENVIRONMENT; cell < OPEN_PRANK_OWNER; cell += CELL_BYTES) {
    copyWord(cell + CELL_ORIGINAL, cell + CELL_VALUE);
  }
  undo(position);
  for (let cell = ENVIRONMENT; cell < OPEN_PRANK_OWNER; cell += CELL_BYTES) {
    if (!equals(cell + CELL_ORIGINAL, cell + CELL_VALUE)) write(cell, cell + CELL_ORIGINAL, 0);
  }
}
