/** Message calls. */

import {
  ACCOUNT_HOSTED,
  ACCOUNT_IDENTITY,
  ACCOUNT_PRECOMPILE,
  ACCOUNT_TRANSPARENT,
  CALL,
  CALL_ADDRESS,
  CALL_GAS,
  CALL_INPUT_END,
  CALL_INPUT_SIZE,
  CALL_VALUE,
  CALLCODE,
  CALLED_HOST,
  CODE_START,
  DELEGATECALL,
  FAULT,
  FRAME,
  FRAME_ACCOUNT,
  FRAME_CALLER,
  FRAME_CHILD_FAILED,
  FRAME_CODE_ACCOUNT,
  FRAME_DEPTH,
  FRAME_GAS,
  FRAME_INPUT_END,
  FRAME_INPUT_SIZE,
  FRAME_KIND,
  FRAME_MEMORY_END,
  FRAME_ORIGIN,
  FRAME_OUTPUT_OFFSET,
  FRAME_OUTPUT_SIZE,
  FRAME_PRANK_ORIGIN,
  FRAME_PRANK_SENDER,
  FRAME_STACK_TOP,
  FRAME_STATIC,
  FRAME_VALUE,
  HAS_DELEGATIONS,
  MAX_DEPTH,
  OBSERVE_ENTER,
  OBSERVE_EXIT,
  OUT_OF_GAS,
  PRANK_DELEGATE,
  RECORD_FRAMES,
  RETURN_END,
  RETURN_SIZE,
  REVERT,
  STATICCALL,
  SUCCESS,
  TRACE_DEPTH,
  WORD,
} from "../layout";
import {
  accessCost,
  accountAt,
  codeOf,
  hardforkHas,
  hasFlag,
  hasOption,
  isEmpty,
  read,
  spoilViews,
  warm,
} from "./cells";
import { codeEnd, codeSize } from "./code";
import { announceFrame, callingFrame, pushFrame, RUNNING, runCode } from "./frames";
import { gasLeft } from "./gas";
import { rare } from "./hints";
import { serve } from "./host";
import { isStatic } from "./instructions";
import { beginIsolatedCall, coolForStaticCall, isolatesChild } from "./isolation";
import { signal, snapshot, transfer } from "./journal";
import { payerFor, usePrank } from "./pranks";
import { takeShortcut } from "./shortcuts";
import { openView, recallView, viewSlot } from "./views";
import { copyBytes, copyWord, isLess, isZero, setWord } from "./words";

const VALUE_COST = 9000;
export const NEW_ACCOUNT_COST = 25000;
const STIPEND = 2300;

/** The account whose code runs for this one (EIP-7702), or 0. */
export function delegateOf(account: i32): i32 {
  const code = codeOf(account);
  if (rare(codeSize(code) === 23)) {
    const isDelegation = load<u32>(codeEnd(code) - 4) >> 8 === 0xef0100;
    if (isDelegation && hardforkHas(HAS_DELEGATIONS)) return accountAt(code + CODE_START);
  }
  return 0;
}

/** Takes the gas for a child from the running frame, which keeps at least one 64th. */
export function forwardGas(available: i64, requested: u64): i64 {
  const gas = i64(min(requested, u64(available - (available >> 6))));
  store<i64>(FRAME + FRAME_GAS, load<i64>(FRAME + FRAME_GAS) - gas);
  return gas;
}

/** Returns the gas that the frame has after the charge. */
export function charge(cost: i64): i64 {
  store<i64>(FRAME + FRAME_GAS, load<i64>(FRAME + FRAME_GAS) - cost);
  return gasLeft(load<i64>(FRAME + FRAME_GAS));
}

export function pushResult(): i32 {
  const slot = load<i32>(FRAME + FRAME_STACK_TOP);
  store<i32>(FRAME + FRAME_STACK_TOP, slot + WORD);
  return slot;
}

/** Completes a call instruction of the running frame. */
export function deliverOutput(succeeded: bool): void {
  const outputEnd = load<i32>(FRAME + FRAME_MEMORY_END) - load<i32>(FRAME + FRAME_OUTPUT_OFFSET);
  copyBytes(outputEnd, RETURN_END, min(load<i32>(RETURN_SIZE), load<i32>(FRAME + FRAME_OUTPUT_SIZE)));
  setWord(pushResult(), u64(succeeded));
  if (succeeded) store<u16>(FRAME + FRAME_CHILD_FAILED, 0);
}

/** Follows `pushFrame`, which leaves the parent's prank in place apart from its flags. */
export function adoptPrankOrigin(): void {
  const origin = load<i32>(FRAME + FRAME_PRANK_ORIGIN);
  if (origin !== 0) store<i32>(FRAME + FRAME_ORIGIN, origin);
}

function echoInput(): i32 {
  const size = load<i32>(FRAME + FRAME_INPUT_SIZE);
  if (charge(15 + 3 * i64((size + 31) >> 5)) < 0) return OUT_OF_GAS;
  copyBytes(RETURN_END, load<i32>(FRAME + FRAME_INPUT_END), size);
  store<i32>(RETURN_SIZE, size);
  return SUCCESS;
}

function callHost(account: i32): i32 {
  if (hasFlag(account, ACCOUNT_IDENTITY)) return echoInput();
  if (hasFlag(account, ACCOUNT_PRECOMPILE)) return serve();
  const inputEnd = load<i32>(FRAME + FRAME_INPUT_END);
  if (takeShortcut(callingFrame(), account, inputEnd, load<i32>(FRAME + FRAME_INPUT_SIZE))) return SUCCESS;
  signal(CALLED_HOST);
  spoilViews();
  return serve();
}

/** Starts the frame that was just pushed. Returns RUNNING, or its status if it is over already. */
export function beginCall(delegate: i32, payer: i32): i32 {
  const observed = announceFrame();
  if (rare(observed !== RUNNING)) return observed;
  if (rare(load<i32>(FRAME + FRAME_DEPTH) > MAX_DEPTH)) return REVERT;
  const value = FRAME + FRAME_VALUE;
  if (rare(!isZero(value) && load<i32>(FRAME + FRAME_KIND) !== DELEGATECALL)) {
    if (isLess(read(payer), value)) return REVERT;
    transfer(payer, load<i32>(FRAME + FRAME_ACCOUNT), value);
  }
  const account = load<i32>(FRAME + FRAME_CODE_ACCOUNT);
  if (rare(hasFlag(account, ACCOUNT_HOSTED))) return callHost(account);
  const code = codeOf(account);
  return runCode(delegate !== 0 ? codeOf(delegate) : code);
}

/** Cheatcodes are so frequent that they get no frame, unless frames are recorded or observed. */
function skipsFrame(target: i32): bool {
  if (hasOption(RECORD_FRAMES | OBSERVE_ENTER | OBSERVE_EXIT) || load<i32>(FRAME + FRAME_DEPTH) >= MAX_DEPTH)
    return false;
  if (!takeShortcut(FRAME, target, load<i32>(CALL_INPUT_END), load<i32>(CALL_INPUT_SIZE))) return false;
  store<i32>(RETURN_SIZE, 0);
  deliverOutput(true);
  return true;
}

function answersFromMemory(slot: i32, target: i32, caller: i32, gas: i64): bool {
  const cost = recallView(slot, target, caller, gas);
  if (cost < 0) return false;
  // A frame would take a snapshot, so that stores before and after the call keep separate entries.
  snapshot();
  store<i64>(FRAME + FRAME_GAS, load<i64>(FRAME + FRAME_GAS) + gas - cost);
  deliverOutput(true);
  return true;
}

function callInIsolation(caller: i32, payer: i32, target: i32, delegate: i32, gas: i64, isPranked: bool): i32 {
  const cost = beginIsolatedCall(caller, false);
  warm(target);
  if (delegate !== 0) warm(delegate);
  pushFrame(CALL, caller, target, target, gas);
  if (isPranked) adoptPrankOrigin();
  copyWord(FRAME + FRAME_VALUE, CALL_VALUE);
  store<i64>(FRAME + FRAME_GAS, max(0, gas - cost));
  return beginCall(delegate, payer);
}

/** Carries out a call instruction. Returns the status of whichever frame is then on top, or RUNNING. */
export function call(kind: i32): i32 {
  const hasValue = (kind === CALL || kind === CALLCODE) && !isZero(CALL_VALUE);
  if (rare(hasValue && kind === CALL && isStatic())) return FAULT;
  const target = accountAt(CALL_ADDRESS);
  const delegate = delegateOf(target);
  let cost = accessCost(target);
  if (rare(delegate !== 0)) cost += accessCost(delegate);
  if (rare(hasValue)) cost += kind === CALL && isEmpty(target) ? VALUE_COST + NEW_ACCOUNT_COST : VALUE_COST;
  const available = charge(cost);
  if (rare(available < 0)) return OUT_OF_GAS;
  const isTransparent = hasFlag(target, ACCOUNT_TRANSPARENT);
  if (isTransparent && !hasValue && skipsFrame(target)) return RUNNING;

  const gas = forwardGas(available, load<u64>(CALL_GAS)) + (hasValue ? STIPEND : 0);
  const prank = isTransparent ? 0 : usePrank();
  const isPranked = kind === DELEGATECALL ? (prank & PRANK_DELEGATE) !== 0 : prank !== 0;
  const self = load<i32>(FRAME + (isPranked ? FRAME_PRANK_SENDER : FRAME_ACCOUNT));
  const caller = kind === DELEGATECALL && !isPranked ? load<i32>(FRAME + FRAME_CALLER) : self;
  // A child with a gas limit of its own might run out when other cells are cold.
  if (load<u64>(CALL_GAS) < u64(available) || load<i32>(FRAME + FRAME_DEPTH) >= TRACE_DEPTH) spoilViews();
  const payer = hasValue ? payerFor(caller) : caller;
  if (rare(isolatesChild() && !isTransparent)) {
    if (kind === STATICCALL) coolForStaticCall();
    if (kind === CALL) return callInIsolation(caller, payer, target, delegate, gas, isPranked);
  }
  const slot = kind === STATICCALL && delegate === 0 ? viewSlot(target, caller) : 0;
  if (slot !== 0 && answersFromMemory(slot, target, caller, gas)) return RUNNING;
  pushFrame(kind, caller, kind === CALL || kind === STATICCALL ? target : self, target, gas);
  if (isPranked) adoptPrankOrigin();
  if (rare(hasValue)) copyWord(FRAME + FRAME_VALUE, CALL_VALUE);
  else if (kind !== DELEGATECALL) setWord(FRAME + FRAME_VALUE, 0);
  if (kind === STATICCALL) store<i32>(FRAME + FRAME_STATIC, 1);
  const status = beginCall(delegate, payer);
  if (slot !== 0 && status === RUNNING) openView(slot);
  return status;
}
