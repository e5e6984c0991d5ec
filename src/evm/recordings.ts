/** Decodes what the kernel kept of a transaction: its logs, frames and Keccak preimages. */

import type { Heap } from "./heap.ts";
import * as layout from "./layout.ts";
import { RECORDS, WORD } from "./layout.ts";
import { type Address, type Frame, type FrameKind, type Hex, type Log, Status } from "./types.ts";

export const FRAME_KINDS: Record<number, FrameKind> = {
  [layout.CALL]: "call",
  [layout.CALLCODE]: "callcode",
  [layout.DELEGATECALL]: "delegatecall",
  [layout.STATICCALL]: "staticcall",
  [layout.CREATE]: "create",
  [layout.CREATE2]: "create2",
};

export function logDataAt(heap: Heap, log: number): Uint8Array {
  const size = heap.int(log + layout.LOG_DATA_SIZE);
  return heap.string(log + layout.LOG_TOPICS + WORD * heap.int(log + layout.LOG_TOPIC_COUNT) + size, size);
}

export function logAt(heap: Heap, log: number): Log {
  const topics: Hex[] = [];
  while (topics.length < heap.int(log + layout.LOG_TOPIC_COUNT)) {
    topics.push(heap.hex(log + layout.LOG_TOPICS + WORD * (topics.length + 1), WORD));
  }
  return {
    address: heap.address(heap.int(log + layout.LOG_ACCOUNT)),
    topics,
    data: logDataAt(heap, log),
    reverted: heap.int(log + layout.LOG_REVERTED) !== 0,
  };
}

/** The log after this one, or the first. */
export function nextLog(heap: Heap, log?: number): number {
  const next = log === undefined ? layout.LOGS : log + heap.int(log + layout.LOG_BYTES);
  return next === heap.int(layout.LOGS_BREAK) ? layout.LOGS_ANNEX : next;
}

export function readLogs(heap: Heap, first: number): Log[] {
  const logs: Log[] = [];
  for (let index = 0, log = nextLog(heap); index < heap.int(layout.LOG_COUNT); index++, log = nextLog(heap, log)) {
    if (index >= first) logs.push(logAt(heap, log));
  }
  return logs;
}

/** With `hash`, only that one. */
export function readPreimages(heap: Heap, hash?: bigint): Map<bigint, Uint8Array> {
  const preimages = new Map<bigint, Uint8Array>();
  const lowLimb = hash === undefined ? undefined : Number(BigInt.asIntN(32, hash));
  for (let at = layout.PREIMAGES; at < heap.int(layout.PREIMAGES_TOP); ) {
    const size = heap.int(at + layout.PREIMAGE_SIZE);
    const end = at + layout.PREIMAGE_START + size;
    if (lowLimb === undefined || heap.int(at) === lowLimb) preimages.set(heap.word(at), heap.string(end, size));
    at = (end + 7) & ~7;
  }
  return preimages;
}

function frameAt(records: Heap, at: number, earlier: readonly Frame[]): Frame {
  const int = (field: number): number => records.int(at + field);
  const address = (field: number): Address => records.address(at + field);
  const input = records.string(at + layout.RECORD_BYTES + int(layout.RECORD_INPUT_SIZE), int(layout.RECORD_INPUT_SIZE));
  const parent = int(layout.RECORD_PARENT);
  const status = int(layout.RECORD_STATUS) as Status;
  return {
    kind: FRAME_KINDS[int(layout.RECORD_KIND)],
    depth: int(layout.RECORD_DEPTH),
    caller: address(layout.RECORD_CALLER),
    address: address(layout.RECORD_ADDRESS),
    codeAddress: address(layout.RECORD_CODE_ADDRESS),
    value: records.word(at + layout.RECORD_VALUE),
    input,
    gas: records.long(at + layout.RECORD_GAS),
    isStatic: int(layout.RECORD_STATIC) !== 0,
    parent,
    selector: input.length < 4 ? 0 : ((input[0] << 24) | (input[1] << 16) | (input[2] << 8) | input[3]) >>> 0,
    status,
    reverted: status !== Status.Success || (parent >= 0 && earlier[parent].reverted),
    output: records.string(int(layout.RECORD_OUTPUT_END), int(layout.RECORD_OUTPUT_SIZE)),
    gasUsed: records.long(at + layout.RECORD_GAS_USED),
    before: int(layout.RECORD_BEFORE),
    after: int(layout.RECORD_AFTER),
    firstLog: int(layout.RECORD_FIRST_LOG),
    endLog: int(layout.RECORD_END_LOG),
  };
}

export function readFrames(heap: Heap): Frame[] {
  const frames: Frame[] = [];
  if (heap.int(layout.RECORDS_TOP) === RECORDS) return frames;
  for (let at = RECORDS; at !== 0; at = heap.int(at + layout.RECORD_NEXT)) frames.push(frameAt(heap, at, frames));
  return frames;
}
