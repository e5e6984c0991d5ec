/** Calls and creations that TypeScript asks for: transactions, or frames nested in a running one. */

import {
  CALL,
  CALL_INPUT_END,
  CALL_INPUT_SIZE,
  CALL_SALT,
  CALL_VALUE,
  FAILURE_SITE,
  FRAME,
  FRAME_DEPTH,
  FRAME_JOURNAL,
  FRAME_ORIGIN,
  FRAME_STATIC,
  FRAME_VALUE,
  FRESH_COUNT,
  HALT_STATUS,
  INSPECTING,
  LANE_INPUT_END,
  LANE_REQUEST,
  NUMBER,
  OPEN_PRANK_OWNER,
  OUT_OF_GAS,
  QUIET,
  REFUND,
  REQUEST_ACCESS_LIST,
  REQUEST_CONTINUE,
  REQUEST_DROP_WRITES,
  REQUEST_FORCED_ADDRESS,
  REQUEST_GAS,
  REQUEST_ISOLATED,
  REQUEST_MINT,
  REQUEST_ORIGIN,
  REQUEST_ORIGIN_ADDRESS,
  REQUEST_SALT,
  REQUEST_SENDER,
  REQUEST_STATIC,
  REQUEST_TARGET,
  REQUEST_VALUE,
  SIGNALS,
  STATICCALL,
  SUCCESS,
  TIMESTAMP,
  TRANSACTION,
  WORD,
} from "../layout";
import { beginCall, delegateOf } from "./calls";
import { accountAt, beginWarmSet, hasOption, read, renewStamps, resetWarmList, warm } from "./cells";
import { chooseVariant } from "./comparisons";
import { demoteEdges } from "./coverage";
import { beginCreation, pushCreation } from "./creation";
import { removeDestroyed } from "./destruction";
import { runRequest } from "./driver";
import { addWriteFeatures } from "./features";
import { isCreation, popFrame, pushFrame } from "./frames";
import { rare } from "./hints";
import { warmAccessList } from "./host";
import { abandonIsolatedCall } from "./isolation";
import { increase, snapshot, undo } from "./journal";
import { renewGasCredit } from "./metering";
import { resetAccesses, resetRecordings } from "./recording";
import { dropTemplatesIfDue } from "./templates";
import { beginViews } from "./views";
import { copyWord, isLess, isZero, setWord } from "./words";

const AMOUNT = i32(memory.data(WORD));

function beginTransaction(): void {
  dropTemplatesIfDue();
  renewStamps();
  resetWarmList();
  if (!hasOption(INSPECTING)) resetRecordings();
  resetAccesses();
  renewGasCredit();
  chooseVariant();
  store<i32>(SIGNALS, 0);
  store<i32>(FAILURE_SITE, 0);
  store<i64>(REFUND, 0);
}

/** Pushes the request's frame and starts it. */
function begin(request: i32, kind: i32, flags: i32, sender: i32): i32 {
  const gas = load<i64>(request, REQUEST_GAS);
  let origin = load<i32>(FRAME + FRAME_DEPTH) < 0 ? sender : load<i32>(FRAME + FRAME_ORIGIN);
  if (rare((flags & REQUEST_ORIGIN) !== 0)) origin = accountAt(request + REQUEST_ORIGIN_ADDRESS);
  if (rare(isCreation(kind))) {
    copyWord(CALL_VALUE, request + REQUEST_VALUE);
    copyWord(CALL_SALT, request + REQUEST_SALT);
    const forced = flags & REQUEST_FORCED_ADDRESS ? accountAt(request + REQUEST_TARGET) : 0;
    const allowed = pushCreation(kind, sender, sender, forced, gas);
    store<i32>(FRAME + FRAME_ORIGIN, origin);
    store<i32>(FRAME + FRAME_STATIC, 0);
    return beginCreation(allowed, sender);
  }
  const target = accountAt(request + REQUEST_TARGET);
  const delegate = delegateOf(target);
  warm(target);
  if (delegate !== 0) warm(delegate);
  pushFrame(flags & REQUEST_STATIC ? STATICCALL : CALL, sender, target, target, gas);
  copyWord(FRAME + FRAME_VALUE, request + REQUEST_VALUE);
  store<i32>(FRAME + FRAME_ORIGIN, origin);
  store<i32>(FRAME + FRAME_STATIC, flags & REQUEST_STATIC);
  return beginCall(delegate, sender);
}

export function execute(request: i32, kind: i32, flags: i32, inputEnd: i32, inputSize: i32): i32 {
  const isTransaction = load<i32>(FRAME + FRAME_DEPTH) < 0;
  const outer = load<i32>(TRANSACTION);
  const start = snapshot();
  const firstFeature = load<i32>(FRESH_COUNT);
  const isNew = isTransaction && (flags & REQUEST_CONTINUE) === 0;
  if (isNew) beginTransaction();
  if (isTransaction) beginViews(firstFeature);
  if (isNew || flags & REQUEST_ISOLATED) beginWarmSet();
  read(OPEN_PRANK_OWNER);
  const sender = accountAt(request + REQUEST_SENDER);
  warm(sender);
  if (rare((flags & REQUEST_ACCESS_LIST) !== 0)) warmAccessList();
  if (flags & REQUEST_MINT && !isZero(request + REQUEST_VALUE)) increase(sender, request + REQUEST_VALUE);
  store<i32>(CALL_INPUT_END, inputEnd);
  store<i32>(CALL_INPUT_SIZE, inputSize);

  const status = runRequest(begin(request, kind, flags, sender));

  if (flags & REQUEST_DROP_WRITES || (flags & REQUEST_MINT && status !== SUCCESS)) undo(start);
  if (!isTransaction || hasOption(INSPECTING)) store<i32>(TRANSACTION, outer);
  if (!isTransaction) return status;
  if (status !== SUCCESS) demoteEdges(firstFeature);
  else {
    if (!hasOption(QUIET)) addWriteFeatures(start);
    removeDestroyed(start);
  }
  return status;
}

/** Gas comes as a float, which JavaScript passes without making a bigint. */
export function executeLane(inputSize: i32, gas: f64, flags: i32): i32 {
  store<i64>(LANE_REQUEST, i64(gas), REQUEST_GAS);
  return execute(LANE_REQUEST, CALL, flags, LANE_INPUT_END, inputSize);
}

export function clampLaneValue(): void {
  const balance = read(accountAt(LANE_REQUEST + REQUEST_SENDER));
  if (isLess(balance, LANE_REQUEST + REQUEST_VALUE)) copyWord(LANE_REQUEST + REQUEST_VALUE, balance);
}

function advanceCell(cell: i32, amount: f64): void {
  if (amount === 0) return;
  setWord(AMOUNT, u64(amount));
  increase(cell, AMOUNT);
}

export function advanceBlock(seconds: f64, blocks: f64): void {
  advanceCell(TIMESTAMP, seconds);
  advanceCell(NUMBER, blocks);
}

/** After TypeScript threw through the kernel: drops the frames above `depth`, with their writes. */
export function abandonFrames(depth: i32): void {
  store<i32>(HALT_STATUS, OUT_OF_GAS);
  while (load<i32>(FRAME + FRAME_DEPTH) > depth) {
    undo(load<i32>(FRAME + FRAME_JOURNAL));
    popFrame();
  }
  if (depth < 1) abandonIsolatedCall();
}
