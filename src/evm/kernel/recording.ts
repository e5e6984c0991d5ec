/** What a transaction leaves for reading afterwards: logs always, frames and Keccak preimages on request. */

import {
  ACCESSES,
  ACCESSES_END,
  ACCESSES_TOP,
  CELLS_ANNEX,
  DROPPED_RECORDS,
  FLAGGED_TOPIC_COUNT,
  FLAGGED_TOPICS,
  FRAME,
  FRAME_ACCOUNT,
  FRAME_CALLER,
  FRAME_CODE_ACCOUNT,
  FRAME_DEPTH,
  FRAME_GAS_LIMIT,
  FRAME_INPUT_END,
  FRAME_INPUT_SIZE,
  FRAME_JOURNAL,
  FRAME_KIND,
  FRAME_LAST_EDGE,
  FRAME_RECORD,
  FRAME_STATIC,
  FRAME_VALUE,
  INSPECTING,
  LIMIT_LOGS,
  LOG_ACCOUNT,
  LOG_BYTES,
  LOG_COUNT,
  LOG_DATA_SIZE,
  LOG_REVERTED,
  LOG_SITE,
  LOG_TOPIC_COUNT,
  LOG_TOPICS,
  LOGS,
  LOGS_ANNEX,
  LOGS_BREAK,
  LOGS_END,
  LOGS_TOP,
  OBSERVE_LOG,
  OBSERVE_STORAGE,
  OPERANDS,
  OPTIONS,
  PREIMAGE_LIMIT,
  PREIMAGE_SIZE,
  PREIMAGE_START,
  PREIMAGES,
  PREIMAGES_END,
  PREIMAGES_TOP,
  RECORD_ACCESSES,
  RECORD_ADDRESS,
  RECORD_AFTER,
  RECORD_BEFORE,
  RECORD_BYTES,
  RECORD_CALLER,
  RECORD_CODE_ADDRESS,
  RECORD_DEPTH,
  RECORD_END_LOG,
  RECORD_FIRST_LOG,
  RECORD_GAS,
  RECORD_GAS_USED,
  RECORD_INDEX,
  RECORD_INPUT_SIZE,
  RECORD_KIND,
  RECORD_NEXT,
  RECORD_OUTPUT_END,
  RECORD_OUTPUT_SIZE,
  RECORD_PARENT,
  RECORD_STATIC,
  RECORD_STATUS,
  RECORD_VALUE,
  RECORDS,
  RECORDS_TOP,
  RETURN_END,
  RETURN_SIZE,
  SAW_FLAGGED_LOG,
  WORD,
} from "../layout";
import { hasOption } from "./cells";
import { rare } from "./hints";
import { onLog, onStorage } from "./host";
import { signal, snapshot } from "./journal";
import { placeInAnnex } from "./regions";
import { alignUp, clearBytes, copyBytes, copyWord, equals } from "./words";

let lastRecord = 0;

export function resetRecordings(): void {
  store<i32>(LOGS_TOP, LOGS);
  store<i32>(LOGS_BREAK, 0);
  store<i32>(LOG_COUNT, 0);
  store<i32>(RECORDS_TOP, RECORDS);
  store<i32>(PREIMAGES_TOP, PREIMAGES);
  lastRecord = 0;
}

/** The topics are in OPERANDS. */
export function appendLog(topics: i32, dataEnd: i32, size: i32): void {
  if (hasOption(INSPECTING)) return;
  const bytes = LOG_TOPICS + topics * WORD + alignUp(size);
  let log = load<i32>(LOGS_TOP);
  if (rare(log + bytes > LOGS_END)) {
    if (log < LOGS_ANNEX) store<i32>(LOGS_BREAK, log);
    log = placeInAnnex(log, bytes, LOGS_ANNEX, CELLS_ANNEX, LIMIT_LOGS);
  }
  const data = log + LOG_TOPICS + topics * WORD;
  store<i32>(LOGS_TOP, log + bytes);
  store<i32>(LOG_COUNT, load<i32>(LOG_COUNT) + 1);
  store<i32>(log, load<i32>(FRAME + FRAME_ACCOUNT), LOG_ACCOUNT);
  store<i32>(log, topics, LOG_TOPIC_COUNT);
  store<i32>(log, size, LOG_DATA_SIZE);
  store<i32>(log, 0, LOG_REVERTED);
  store<i32>(log, load<i32>(FRAME + FRAME_LAST_EDGE), LOG_SITE);
  store<i32>(log, bytes, LOG_BYTES);
  for (let at = 0; at < topics * WORD; at += WORD) copyWord(log + LOG_TOPICS + at, OPERANDS + at);
  copyBytes(data + size, dataEnd, size);
  for (let index = 0; topics > 0 && index < load<i32>(FLAGGED_TOPIC_COUNT); index++) {
    if (equals(FLAGGED_TOPICS + index * WORD, OPERANDS)) signal(SAW_FLAGGED_LOG);
  }
  if (rare(hasOption(OBSERVE_LOG))) onLog(log);
}

export function resetAccesses(): void {
  store<i32>(ACCESSES_TOP, ACCESSES);
  store<i32>(OPTIONS, load<i32>(OPTIONS) & ~RECORD_ACCESSES);
}

export function reportAccess(cell: i32, isWrite: bool): void {
  const top = load<i32>(ACCESSES_TOP);
  if (hasOption(RECORD_ACCESSES) && top < ACCESSES_END) {
    store<i32>(top, cell + i32(isWrite));
    store<i32>(ACCESSES_TOP, top + 4);
  }
  if (hasOption(OBSERVE_STORAGE)) onStorage(cell, isWrite);
}

export function markLogsReverted(from: i32): void {
  for (let log = from; log < load<i32>(LOGS_TOP); log += load<i32>(log, LOG_BYTES)) {
    if (log === load<i32>(LOGS_BREAK)) log = LOGS_ANNEX;
    store<i32>(log, 1, LOG_REVERTED);
  }
}

export function recordPreimage(hash: i32, end: i32, size: i32): void {
  const preimage = load<i32>(PREIMAGES_TOP);
  const next = preimage + PREIMAGE_START + alignUp(size);
  if (size > PREIMAGE_LIMIT) return;
  if (next > PREIMAGES_END) {
    signal(DROPPED_RECORDS);
    return;
  }
  store<i32>(PREIMAGES_TOP, next);
  copyWord(preimage, hash);
  store<i32>(preimage, size, PREIMAGE_SIZE);
  copyBytes(preimage + PREIMAGE_START + size, end, size);
}

/** Returns 0 once the region is full, which takes some hundred thousand frames. */
function reserveRecordBytes(size: i32): i32 {
  const start = load<i32>(RECORDS_TOP);
  if (start + alignUp(size) > PREIMAGES) {
    signal(DROPPED_RECORDS);
    return 0;
  }
  store<i32>(RECORDS_TOP, start + alignUp(size));
  return start;
}

/** The running frame still has its parent's record. */
export function recordEntry(): void {
  const parent = load<i32>(FRAME + FRAME_RECORD);
  const size = load<i32>(FRAME + FRAME_INPUT_SIZE);
  const record = reserveRecordBytes(RECORD_BYTES + size);
  store<i32>(FRAME + FRAME_RECORD, record);
  if (record === 0) return;
  clearBytes(record + RECORD_BYTES, RECORD_BYTES - RECORD_GAS_USED);
  copyWord(record + RECORD_VALUE, FRAME + FRAME_VALUE);
  copyWord(record + RECORD_CALLER, load<i32>(FRAME + FRAME_CALLER));
  copyWord(record + RECORD_ADDRESS, load<i32>(FRAME + FRAME_ACCOUNT));
  copyWord(record + RECORD_CODE_ADDRESS, load<i32>(FRAME + FRAME_CODE_ACCOUNT));
  store<i64>(record, load<i64>(FRAME + FRAME_GAS_LIMIT), RECORD_GAS);
  store<i32>(record, load<i32>(FRAME + FRAME_KIND), RECORD_KIND);
  store<i32>(record, load<i32>(FRAME + FRAME_DEPTH), RECORD_DEPTH);
  store<i32>(record, load<i32>(FRAME + FRAME_STATIC), RECORD_STATIC);
  store<i32>(record, lastRecord === 0 ? 0 : load<i32>(lastRecord, RECORD_INDEX) + 1, RECORD_INDEX);
  store<i32>(record, parent === 0 ? -1 : load<i32>(parent, RECORD_INDEX), RECORD_PARENT);
  store<i32>(record, size, RECORD_INPUT_SIZE);
  store<i32>(record, load<i32>(FRAME + FRAME_JOURNAL), RECORD_BEFORE);
  store<i32>(record, load<i32>(LOG_COUNT), RECORD_FIRST_LOG);
  copyBytes(record + RECORD_BYTES + size, load<i32>(FRAME + FRAME_INPUT_END), size);
  if (lastRecord !== 0) store<i32>(lastRecord, record, RECORD_NEXT);
  lastRecord = record;
}

export function recordExit(record: i32, status: i32, gasUsed: i64): void {
  const output = reserveRecordBytes(load<i32>(RETURN_SIZE));
  const size = output === 0 ? 0 : load<i32>(RETURN_SIZE);
  copyBytes(output + size, RETURN_END, size);
  store<i32>(record, output + size, RECORD_OUTPUT_END);
  store<i32>(record, size, RECORD_OUTPUT_SIZE);
  store<i32>(record, status, RECORD_STATUS);
  store<i64>(record, gasUsed, RECORD_GAS_USED);
  store<i32>(record, snapshot(), RECORD_AFTER);
  store<i32>(record, load<i32>(LOG_COUNT), RECORD_END_LOG);
}
