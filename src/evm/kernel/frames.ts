/** Entering and leaving frames. They live in linear memory, so nested calls use none of the machine's stack. */

import {
  ABORTING,
  CALL_INPUT_END,
  CALL_INPUT_SIZE,
  CREATE,
  CREATE2,
  ENVIRONMENT_OUTLIVES_FRAMES,
  ENVIRONMENT_OUTLIVES_TRANSACTIONS,
  FAILURE_SITE,
  FLAGGED_REVERT,
  FRAME,
  FRAME_ACCOUNT,
  FRAME_BYTES,
  FRAME_CALLER,
  FRAME_CHILD_FAILED,
  FRAME_CODE,
  FRAME_CODE_ACCOUNT,
  FRAME_CODE_END,
  FRAME_CODE_SIZE,
  FRAME_DEPTH,
  FRAME_GAS,
  FRAME_GAS_LIMIT,
  FRAME_INPUT_END,
  FRAME_INPUT_SIZE,
  FRAME_JOURNAL,
  FRAME_KIND,
  FRAME_LAST_EDGE,
  FRAME_LAST_JUMP,
  FRAME_LOGS,
  FRAME_MEMORY_END,
  FRAME_MEMORY_LIMIT,
  FRAME_MEMORY_SIZE,
  FRAME_PC,
  FRAME_PRANK_FLAGS,
  FRAME_RECORD,
  FRAME_REFUND,
  FRAME_STACK_BASE,
  FRAME_STACK_TOP,
  FRAME_TRACE_BASE,
  FRAME_WARM,
  GAS_USED,
  INVALID,
  LOGS_TOP,
  MAX_FRAME_MEMORY,
  MEMORY_FLOOR,
  MEMORY_GAP,
  OBSERVE_ENTER,
  OBSERVE_EXIT,
  OPEN_VIEWS,
  OUT_OF_GAS,
  RECORD_FRAMES,
  REFUND,
  RETURN_END,
  RETURN_SIZE,
  REVERT,
  SAVED_FRAMES,
  SAW_FLAGGED_REVERT,
  SAW_PANIC,
  SIGNALS,
  SUCCESS,
  TRACE_DEPTH,
  WORD,
} from "../layout";
import { coolDown, hasOption, spoilViews, warmMark } from "./cells";
import { codeEnd, codeSize } from "./code";
import { dropFrameFromLog, isComparing, markFrameInLog } from "./comparisons";
import { rare } from "./hints";
import { onEnter, onExit } from "./host";
import { signal, snapshot, undo, undoKeepingEnvironment } from "./journal";
import { bequeathOpenPrank, hasOpenPrank, inheritOpenPrank } from "./pranks";
import { markLogsReverted, recordEntry, recordExit } from "./recording";
import { attachTemplate, templateOf } from "./templates";
import { closeView } from "./views";
import { clearWords, equalsLimbs } from "./words";

/** In place of a status: the frame has code to run. */
export const RUNNING = -1;
const PANIC_SELECTOR = 0x4e487b71;

export function savedFrame(depth: i32): i32 {
  return SAVED_FRAMES + (depth + 1) * FRAME_BYTES;
}

export function callingFrame(): i32 {
  return savedFrame(load<i32>(FRAME + FRAME_DEPTH) - 1);
}

export function isCreation(kind: i32): bool {
  return kind === CREATE || kind === CREATE2;
}

function copyThird(to: i32, from: i32): void {
  v128.store(to, v128.load(from));
  v128.store(to, v128.load(from, 16), 16);
  v128.store(to, v128.load(from, 32), 32);
  v128.store(to, v128.load(from, 48), 48);
}

function copyFrame(to: i32, from: i32): void {
  copyThird(to, from);
  copyThird(to + 64, from + 64);
  copyThird(to + 128, from + 128);
}

/** Where the memory of a child of this frame ends. */
function freeMemoryEnd(frame: i32): i32 {
  return (load<i32>(frame, FRAME_MEMORY_END) - load<i32>(frame, FRAME_MEMORY_SIZE)) & -WORD;
}

/** Moves the frame's memory down to end at `end`. An access past the limit costs more gas than the frame has. */
export function placeMemory(end: i32, gas: i64): void {
  const gasBits = 64 - clz(gas);
  const affordable = i64(WORD) << ((gasBits + 10) >> 1);
  store<i32>(FRAME + FRAME_MEMORY_END, end);
  store<i64>(FRAME + FRAME_MEMORY_LIMIT, min(affordable, i64(min(MAX_FRAME_MEMORY, max(0, end - MEMORY_FLOOR)))));
}

/** The child starts with its parent's value, origin and static flag, and the input of the pending call. */
export function pushFrame(kind: i32, caller: i32, account: i32, codeAccount: i32, gas: i64): void {
  const depth = load<i32>(FRAME + FRAME_DEPTH);
  const stack = load<i32>(FRAME + FRAME_STACK_TOP);
  const memoryEnd = freeMemoryEnd(FRAME);
  copyFrame(savedFrame(depth), FRAME);
  store<i32>(FRAME + FRAME_DEPTH, depth + 1);
  store<i32>(FRAME + FRAME_KIND, kind);
  store<i32>(FRAME + FRAME_CALLER, caller);
  store<i32>(FRAME + FRAME_ACCOUNT, account);
  store<i32>(FRAME + FRAME_CODE_ACCOUNT, codeAccount);
  store<i64>(FRAME + FRAME_GAS, gas);
  store<i64>(FRAME + FRAME_GAS_LIMIT, gas);
  store<i32>(FRAME + FRAME_INPUT_END, load<i32>(CALL_INPUT_END));
  store<i32>(FRAME + FRAME_INPUT_SIZE, load<i32>(CALL_INPUT_SIZE));
  store<i32>(FRAME + FRAME_STACK_BASE, stack);
  store<i32>(FRAME + FRAME_TRACE_BASE, depth < TRACE_DEPTH ? stack : 0);
  store<i32>(FRAME + FRAME_PC, 0);
  store<i32>(FRAME + FRAME_CODE, 0);
  store<i32>(FRAME + FRAME_PRANK_FLAGS, 0);
  store<i32>(FRAME + FRAME_LAST_EDGE, 0);
  store<u16>(FRAME + FRAME_LAST_JUMP, 0);
  store<u16>(FRAME + FRAME_CHILD_FAILED, 0);
  placeMemory(memoryEnd, gas);
  store<i32>(FRAME + FRAME_MEMORY_SIZE, 0);
  store<i32>(FRAME + FRAME_JOURNAL, snapshot());
  store<i32>(FRAME + FRAME_WARM, warmMark());
  store<i32>(FRAME + FRAME_LOGS, load<i32>(LOGS_TOP));
  store<i64>(FRAME + FRAME_REFUND, load<i64>(REFUND));
}

/** Shows the new frame to whoever listens. Returns RUNNING, or the status that an observer gave instead. */
export function announceFrame(): i32 {
  if (isComparing()) markFrameInLog();
  if (rare(hasOption(RECORD_FRAMES))) recordEntry();
  else store<i32>(FRAME + FRAME_RECORD, 0);
  const status = rare(hasOption(OBSERVE_ENTER)) ? onEnter() : RUNNING;
  if (status === RUNNING) store<i32>(RETURN_SIZE, 0);
  return status;
}

export function runCode(code: i32): i32 {
  if (code === 0) return SUCCESS;
  store<i32>(FRAME + FRAME_CODE, code);
  store<i32>(FRAME + FRAME_CODE_END, codeEnd(code));
  store<i32>(FRAME + FRAME_CODE_SIZE, codeSize(code));
  attachTemplate(templateOf(code));
  if (rare(hasOpenPrank())) inheritOpenPrank();
  return RUNNING;
}

function returnsFailedAssert(): bool {
  if (load<i32>(RETURN_SIZE) !== 4 + WORD || load<i32>(RETURN_END - 4) !== PANIC_SELECTOR) return false;
  return equalsLimbs(RETURN_END - 4 - WORD, 1, 0, 0, 0);
}

/** A failure that is passed up unchanged keeps the site of the frame where it began. */
function noteFailure(status: i32): void {
  spoilViews();
  if (status === OUT_OF_GAS && isComparing()) dropFrameFromLog();
  if (status === INVALID || (status === REVERT && returnsFailedAssert())) signal(SAW_PANIC);
  const flagged = load<i32>(FLAGGED_REVERT);
  if (flagged !== 0 && load<i32>(RETURN_SIZE) >= 4 && load<i32>(RETURN_END - 4) === flagged) signal(SAW_FLAGGED_REVERT);
  if (status === REVERT && load<u16>(FRAME + FRAME_CHILD_FAILED) !== 0) return;
  store<i32>(FAILURE_SITE, status === REVERT || status === INVALID ? load<i32>(FRAME + FRAME_LAST_EDGE) : 0);
}

export function popFrame(): void {
  const parent = callingFrame();
  // From the parent's memory on, so that creation code, which lies between the two, goes as well.
  const end = freeMemoryEnd(parent);
  // A frame that halted may have claimed more memory than there is.
  clearWords(max(freeMemoryEnd(FRAME), MEMORY_FLOOR - MEMORY_GAP / 2), end);
  copyFrame(FRAME, parent);
}

function undoFrame(): void {
  const isRoot = load<i32>(FRAME + FRAME_DEPTH) === 0;
  const position = load<i32>(FRAME + FRAME_JOURNAL);
  if (hasOption(isRoot ? ENVIRONMENT_OUTLIVES_TRANSACTIONS : ENVIRONMENT_OUTLIVES_FRAMES))
    undoKeepingEnvironment(position);
  else undo(position);
  coolDown(load<i32>(FRAME + FRAME_WARM));
  markLogsReverted(load<i32>(FRAME + FRAME_LOGS));
  store<i64>(REFUND, load<i64>(FRAME + FRAME_REFUND));
}

/** Ends the running frame, whose output is the return data. Returns the status that its caller sees. */
export function leaveFrame(status: i32): i32 {
  if (rare(status > REVERT)) {
    store<i64>(FRAME + FRAME_GAS, 0);
    store<i32>(RETURN_SIZE, 0);
  }
  if (rare(status !== SUCCESS)) noteFailure(status);
  else if (load<i32>(OPEN_VIEWS) !== 0) closeView();
  const isObserved = hasOption(OBSERVE_EXIT) && (load<i32>(SIGNALS) & ABORTING) === 0;
  const reported = rare(isObserved) ? onExit(status) : status;
  if (rare(status !== SUCCESS || reported !== SUCCESS)) undoFrame();
  else if (rare(hasOpenPrank() || load<i32>(FRAME + FRAME_PRANK_FLAGS) !== 0)) bequeathOpenPrank();
  const gasUsed = load<i64>(FRAME + FRAME_GAS_LIMIT) - load<i64>(FRAME + FRAME_GAS);
  store<i64>(GAS_USED, gasUsed);
  const record = load<i32>(FRAME + FRAME_RECORD);
  if (rare(record !== 0)) recordExit(record, status === SUCCESS ? reported : status, gasUsed);
  popFrame();
  return reported;
}
