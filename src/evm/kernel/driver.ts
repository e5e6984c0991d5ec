/** Runs frames until the one that a request began is over. Generated code returns here for every call and return. */

import {
  ABORTING,
  ACTION_BAD_JUMP,
  ACTION_BAD_STACK,
  ACTION_COMPILE,
  ACTION_HALT,
  ACTION_STOP_COMPARING,
  ACTION_UNDEFINED,
  CALL_HAS_CODE,
  CALL_INPUT_END,
  CALL_INPUT_SIZE,
  CALL_IS_OVER,
  CALLER_HALTS,
  CREATED_ACCOUNT,
  FAILURE_SITE,
  FAULT,
  FRAME,
  FRAME_ACCOUNT,
  FRAME_CHILD_FAILED,
  FRAME_CODE_END,
  FRAME_CODE_SIZE,
  FRAME_DEPTH,
  FRAME_EXTENT,
  FRAME_GAS,
  FRAME_GAS_LIMIT,
  FRAME_KIND,
  FRAME_PC,
  FRAME_SITES,
  FRAME_STACK_TOP,
  GAS_USED,
  HALT_STATUS,
  INVALID,
  OUT_OF_GAS,
  RETURN_END,
  RETURN_SIZE,
  REVERT,
  SIGNALS,
  SITE_BYTES,
  SITE_JUMPDEST,
  SUCCESS,
  UNDEFINED_OPCODE,
  VARIANT,
  WORD,
} from "../layout";
import { INVALID_OPCODE, RETURN, REVERT_OPCODE, SELFDESTRUCT, STOP } from "./bytecode";
import { call, deliverOutput, pushResult } from "./calls";
import { chooseVariant } from "./comparisons";
import { create, depositCode, depositCost } from "./creation";
import { selfDestruct } from "./destruction";
import { isCreation, leaveFrame, RUNNING } from "./frames";
import { gasLeft } from "./gas";
import { rare } from "./hints";
import { compileHotCode } from "./host";
import { endIsolatedCall, isInsideIsolatedCall } from "./isolation";
import { borrowGas, isGasPaused, returnGas, runsOnBorrowedGas } from "./metering";
import { attachTemplate, findTemplate } from "./templates";
import { copyBytes, copyWord, setWord } from "./words";

/** A jump past the template may still be valid, if what looked like data is code. */
function retryJump(): i32 {
  const target = load<i32>(FRAME + FRAME_PC);
  if (target < load<i32>(FRAME + FRAME_EXTENT) || target >= load<i32>(FRAME + FRAME_CODE_SIZE)) return FAULT;
  attachTemplate(findTemplate(load<i32>(FRAME + FRAME_CODE_END), load<i32>(FRAME + FRAME_CODE_SIZE), true));
  return load<i32>(load<i32>(FRAME + FRAME_SITES) + target * SITE_BYTES) & SITE_JUMPDEST ? RUNNING : FAULT;
}

/** Whether the frame's output looks like that of its last child. */
function repeatsReturnData(end: i32, size: i32): bool {
  return size === load<i32>(RETURN_SIZE) && (size < 4 || load<i32>(end - 4) === load<i32>(RETURN_END - 4));
}

/** Settles the gas of a frame that ends by itself, with `size` bytes of output. */
function finish(status: i32, size: i32): i32 {
  const end = load<i32>(CALL_INPUT_END);
  if (status === REVERT && !repeatsReturnData(end, size)) store<u16>(FRAME + FRAME_CHILD_FAILED, 0);
  copyBytes(RETURN_END, end, size);
  store<i32>(RETURN_SIZE, size);
  const gas = gasLeft(load<i64>(FRAME + FRAME_GAS));
  if (rare(status === SUCCESS && isCreation(load<i32>(FRAME + FRAME_KIND)))) {
    store<i64>(FRAME + FRAME_GAS, gas - depositCost());
    return depositCode(gas);
  }
  store<i64>(FRAME + FRAME_GAS, gas);
  return status;
}

function takeHaltStatus(): i32 {
  const status = load<i32>(HALT_STATUS);
  store<i32>(HALT_STATUS, OUT_OF_GAS);
  return status;
}

/** Runs the top frame up to its next action. */
function advance(): i32 {
  if (rare(isGasPaused())) borrowGas();
  const action = call_indirect<i32>(
    1 + load<i32>(VARIANT),
    load<i32>(FRAME + FRAME_STACK_TOP),
    load<i64>(FRAME + FRAME_GAS),
    load<i32>(FRAME + FRAME_PC),
  );
  if (rare(runsOnBorrowedGas())) returnGas(action);
  return action;
}

/** Returns the status of whichever frame is then on top, or RUNNING. */
function carryOut(action: i32): i32 {
  if (action === ACTION_HALT) return takeHaltStatus();
  if (gasLeft(load<i64>(FRAME + FRAME_GAS)) < 0) return OUT_OF_GAS;
  if (action === RETURN) return finish(SUCCESS, load<i32>(CALL_INPUT_SIZE));
  if (action === STOP) return finish(SUCCESS, 0);
  if (action === REVERT_OPCODE) return finish(REVERT, load<i32>(CALL_INPUT_SIZE));
  if (action < INVALID_OPCODE) return isCreation(action) ? create(action) : call(action);
  switch (action) {
    case SELFDESTRUCT: {
      const status = selfDestruct();
      return status === SUCCESS ? finish(SUCCESS, 0) : status;
    }
    case ACTION_BAD_JUMP:
      return retryJump();
    case ACTION_COMPILE:
      compileHotCode();
      return RUNNING;
    case ACTION_STOP_COMPARING:
      chooseVariant();
      return RUNNING;
    case ACTION_BAD_STACK:
      return FAULT;
    case ACTION_UNDEFINED:
      return UNDEFINED_OPCODE;
    default:
      return INVALID;
  }
}

function isAborting(): bool {
  return (load<i32>(SIGNALS) & ABORTING) !== 0;
}

/** Ends the top frame, and hands its result to the frame that made the call or creation. */
function returnToCaller(status: i32): void {
  const created = isCreation(load<i32>(FRAME + FRAME_KIND)) ? load<i32>(FRAME + FRAME_ACCOUNT) : 0;
  const gasGiven = load<i64>(FRAME + FRAME_GAS_LIMIT);
  const succeeded = leaveFrame(isAborting() ? REVERT : status) === SUCCESS;
  if (rare(isInsideIsolatedCall() && load<i32>(FRAME + FRAME_DEPTH) === 0)) endIsolatedCall(gasGiven);
  store<i64>(FRAME + FRAME_GAS, load<i64>(FRAME + FRAME_GAS) + gasGiven - load<i64>(GAS_USED));
  store<u16>(FRAME + FRAME_CHILD_FAILED, i32(!succeeded && load<i32>(FAILURE_SITE) !== 0));
  if (created === 0) deliverOutput(succeeded);
  else if (succeeded) {
    // An observer that turns a failed creation into a success names the address in its output.
    copyWord(pushResult(), status !== SUCCESS && load<i32>(RETURN_SIZE) === WORD ? RETURN_END - WORD : created);
    store<i32>(RETURN_SIZE, 0);
  } else setWord(pushResult(), 0);
}

/** Runs until the frame at `depth` has a status, and gives that. `initial` is the top frame's, or RUNNING. */
function runToEnd(depth: i32, initial: i32): i32 {
  let status = initial;
  while (true) {
    while (status === RUNNING) status = carryOut(advance());
    if (load<i32>(FRAME + FRAME_DEPTH) === depth) return status;
    returnToCaller(status);
    status = isAborting() ? REVERT : RUNNING;
  }
}

/** Runs and ends the frame that a request has begun. */
export function runRequest(initial: i32): i32 {
  const status = runToEnd(load<i32>(FRAME + FRAME_DEPTH), initial);
  store<i32>(CREATED_ACCOUNT, load<i32>(FRAME + FRAME_ACCOUNT));
  return leaveFrame(isAborting() ? REVERT : status);
}

/** Tells a trace that the frame on top is to run. */
function proceed(answer: i32): i32 {
  if (rare(isGasPaused())) borrowGas();
  return answer;
}

function endChild(status: i32): i32 {
  returnToCaller(status);
  if (!isAborting()) return proceed(CALL_IS_OVER);
  store<i32>(HALT_STATUS, REVERT);
  return CALLER_HALTS;
}

/**
 * A trace does not hand over for a call. It opens the child's frame, runs the child's first trace itself, and closes
 * the call with the action that this gives. So the processor can predict both the call and the return.
 */
export function openCall(kind: i32): i32 {
  if (rare(runsOnBorrowedGas())) returnGas(kind);
  const depth = load<i32>(FRAME + FRAME_DEPTH);
  const status = gasLeft(load<i64>(FRAME + FRAME_GAS)) < 0 ? OUT_OF_GAS : call(kind);
  if (load<i32>(FRAME + FRAME_DEPTH) > depth) return status === RUNNING ? proceed(CALL_HAS_CODE) : endChild(status);
  if (status === RUNNING) return proceed(CALL_IS_OVER);
  store<i32>(HALT_STATUS, status);
  return CALLER_HALTS;
}

export function closeCall(action: i32): i32 {
  if (rare(runsOnBorrowedGas())) returnGas(action);
  const depth = load<i32>(FRAME + FRAME_DEPTH);
  const returns = action === RETURN && gasLeft(load<i64>(FRAME + FRAME_GAS)) >= 0;
  return endChild(returns ? finish(SUCCESS, load<i32>(CALL_INPUT_SIZE)) : runToEnd(depth, carryOut(action)));
}
