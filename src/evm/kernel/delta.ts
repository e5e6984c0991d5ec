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
  PARTITIONED,
  RETURN_END,
  RETURN_SIZE,
  RETURN_START,
  WORD,
  WRITE_BEFORE,
  WRITE_BYTES,
  WRITE_CELL,
} from "../layout";
import { accountAt, accountIn, hasOption, nextStamp, partitionOf, slotAt } from "./cells";
import { codeEnd, codeSize } from "./code";
import { passLimit } from "./host";
import { setCode, write } from "./journal";
import { alignUp, copyBytes, copyWord, equals, setWord } from "./words";

// A change is an address (or the offset of an environment cell) of 20 bytes and a kind. Then come a key and a value,
// a value alone, or the size and bytes of a code.
const CHANGE_KIND = 20;
const CHANGE_BODY = 24;
/** Added to the kind when the id of the account's partition, in 8 bytes, comes before the rest. */
const IN_PARTITION = 8;

function accountOf(cell: i32): i32 {
  return load<i32>(cell, CELL_KIND) === KIND_BALANCE ? cell : load<i32>(cell, CELL_OWNER);
}

function partitionOfCell(cell: i32): u64 {
  return load<i32>(cell, CELL_KIND) === KIND_ENVIRONMENT ? 0 : partitionOf(accountOf(cell));
}

function appendChange(change: i32, cell: i32): i32 {
  const kind = load<i32>(cell, CELL_KIND);
  const code = kind === KIND_CODE ? load<i32>(cell, CELL_VALUE) : 0;
  const size = codeSize(code);
  if (change + size + 4 * WORD > RETURN_END - load<i32>(RETURN_SIZE)) passLimit(LIMIT_DELTA);
  if (kind === KIND_ENVIRONMENT) setWord(change, cell - ENVIRONMENT);
  else copyWord(change, accountOf(cell));
  const partition = partitionOfCell(cell);
  store<i32>(change, partition === 0 ? kind : kind + IN_PARTITION, CHANGE_KIND);
  let at = change + CHANGE_BODY;
  if (partition !== 0) {
    store<u64>(at, partition);
    at += 8;
  }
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

/** Appends the changes outside partition 0, or all others. */
function appendChanges(start: i32, since: i32, inPartitions: bool): i32 {
  const visit = nextStamp();
  const isPartitioned = hasOption(PARTITIONED);
  let end = start;
  for (let entry = since; entry < load<i32>(JOURNAL_TOP); entry += WRITE_BYTES) {
    const cell = load<i32>(entry, WRITE_CELL);
    if (load<i32>(cell, CELL_VISIT) === visit || load<i32>(cell, CELL_KIND) === KIND_TRANSIENT) continue;
    store<i32>(cell, visit, CELL_VISIT);
    if (isPartitioned && (partitionOfCell(cell) !== 0) !== inPartitions) continue;
    if (!equals(entry + WRITE_BEFORE, cell + CELL_VALUE)) end = appendChange(end, cell);
  }
  return end;
}

/** Assembles the delta at RETURN_START and returns its size. */
export function writeDelta(since: i32): i32 {
  const end = appendChanges(RETURN_START, since, false);
  // The other partitions come last, since the host may keep what they are forks of in partition 0.
  return (hasOption(PARTITIONED) ? appendChanges(end, since, true) : end) - RETURN_START;
}

function changedAccount(change: i32, isInPartition: bool): i32 {
  if (isInPartition) return accountIn(load<u64>(change, CHANGE_BODY), change);
  return hasOption(PARTITIONED) ? accountIn(0, change) : accountAt(change);
}

/** Returns the next change. */
function applyChange(change: i32): i32 {
  const kind = load<i32>(change, CHANGE_KIND) & ~IN_PARTITION;
  const isInPartition = kind !== load<i32>(change, CHANGE_KIND);
  const body = change + CHANGE_BODY + (isInPartition ? 8 : 0);
  const account = kind === KIND_ENVIRONMENT ? 0 : changedAccount(change, isInPartition);
  if (kind === KIND_STORAGE) {
    write(slotAt(account, body), body + WORD, 0);
    return body + 2 * WORD;
  }
  if (kind === KIND_CODE) {
    const size = load<i32>(body);
    setCode(account, body + 8 + size, size);
    return body + 8 + alignUp(size);
  }
  if (kind === KIND_ENVIRONMENT) write(ENVIRONMENT + load<i32>(change), body, 0);
  else write(account + (kind - KIND_BALANCE) * CELL_BYTES, body, 0);
  return body + WORD;
}

export function applyDelta(size: i32): void {
  let change = RETURN_START;
  while (change < RETURN_START + size) change = applyChange(change);
}
