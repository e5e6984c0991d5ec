/** Runs frames until the one that a request began is over. Generated code returns here for every call and return. */

import {
  ABORTING,
  ACTION_BAD_JUMP,
  ACTION_BAD_STACK,
  ACTION_COMPILE,
  ACTION_HALT,
  ACTION_UNDEFINED,
  CALL_INPUT_END,
  CALL_INPUT_SIZE,
  CREATED_ACCOUNT,
  FAILURE_SITE,
  FAULT,
  FRAME,
  FRAME_ACCOUNT,
  FRAME_CHILD_FAILED,
  FRAME_CODE,
  FRAME_CODE_END,
  FRAME_CODE_SIZE,
  FRAME_DEPTH,
  FRAME_EDGE_BASE,
  FRAME_EXTENT,
  FRAME_GAS,
  FRAME_GAS_LIMIT,
  FRAME_KIND,
  FRAME_MEMORY_END,
  FRAME_OUTPUT_OFFSET,
  FRAME_OUTPUT_SIZE,
  FRAME_PC,
  FRAME_SITES,
  FRAME_STACK_TOP,
  FRAME_TEMPLATE,
  FRAME_WHOLE_CODE,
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
  TEMPLATE_EDGE_BASE,
  TEMPLATE_EXTENT,
  TEMPLATE_SITES,
  UNDEFINED_OPCODE,
  VARIANT,
  WORD,
} from "../layout";
import { INVALID_OPCODE, RETURN, REVERT_OPCODE, SELFDESTRUCT, STOP } from "./bytecode";
import { call, pushResult } from "./calls";
import { create, depositCode, depositCost, selfDestruct } from "./creation";
import { isCreation, leaveFrame, RUNNING } from "./frames";
import { gasLeft } from "./gas";
import { compileHotCode } from "./host";
import { findTemplate, templateOf } from "./templates";
import { copyBytes, copyWord, setWord } from "./words";

/** Done on every entry to generated code, since templates may have been dropped while the frame waited. */
function attachTemplate(): void {
  const template =
    load<u8>(FRAME + FRAME_WHOLE_CODE) === 0
      ? templateOf(load<i32>(FRAME + FRAME_CODE))
      : findTemplate(load<i32>(FRAME + FRAME_CODE_END), load<i32>(FRAME + FRAME_CODE_SIZE), true);
  store<i32>(FRAME + FRAME_TEMPLATE, template);
  store<i32>(FRAME + FRAME_SITES, load<i32>(template, TEMPLATE_SITES));
  store<i32>(FRAME + FRAME_EXTENT, load<i32>(template, TEMPLATE_EXTENT));
  store<i32>(FRAME + FRAME_EDGE_BASE, load<i32>(template, TEMPLATE_EDGE_BASE));
}

/** A jump past the template may still be valid, if what looked like data is code. */
function retryJump(): i32 {
  const target = load<i32>(FRAME + FRAME_PC);
  if (target < load<i32>(FRAME + FRAME_EXTENT) || target >= load<i32>(FRAME + FRAME_CODE_SIZE)) return FAULT;
  store<u8>(FRAME + FRAME_WHOLE_CODE, 1);
  attachTemplate();
  return load<i32>(load<i32>(FRAME + FRAME_SITES) + target * SITE_BYTES) & SITE_JUMPDEST ? RUNNING : FAULT;
}

/** Whether the frame's output looks like that of its last child. */
function repeatsReturnData(end: i32, size: i32): bool {
  return size === load<i32>(RETURN_SIZE) && (size < 4 || load<i32>(end - 4) === load<i32>(RETURN_END - 4));
}

/** Settles the gas of a frame that ends by itself, with `size` bytes of output. */
function finish(status: i32, size: i32): i32 {
  const end = load<i32>(CALL_INPUT_END);
  if (status === REVERT && !repeatsReturnData(end, size)) store<u8>(FRAME + FRAME_CHILD_FAILED, 0);
  copyBytes(RETURN_END, end, size);
  store<i32>(RETURN_SIZE, size);
  const gas = gasLeft(load<i64>(FRAME + FRAME_GAS));
  const deposits = status === SUCCESS && isCreation(load<i32>(FRAME + FRAME_KIND));
  store<i64>(FRAME + FRAME_GAS, deposits ? gas - depositCost() : gas);
  return deposits ? depositCode(gas) : status;
}

function takeHaltStatus(): i32 {
  const status = load<i32>(HALT_STATUS);
  store<i32>(HALT_STATUS, OUT_OF_GAS);
  return status;
}

/** Runs the top frame up to its next action and carries that out. Returns the top frame's status, or RUNNING. */
function advance(): i32 {
  attachTemplate();
  const action = call_indirect<i32>(
    1 + load<i32>(VARIANT),
    load<i32>(FRAME + FRAME_STACK_TOP),
    load<i64>(FRAME + FRAME_GAS),
    load<i32>(FRAME + FRAME_PC),
  );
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
    case ACTION_BAD_STACK:
      return FAULT;
    case ACTION_UNDEFINED:
      return UNDEFINED_OPCODE;
    default:
      return INVALID;
  }
}

/** Hands the result of a child to the frame that made the call or creation. */
function resume(status: i32, created: i32, gasGiven: i64): void {
  store<i64>(FRAME + FRAME_GAS, load<i64>(FRAME + FRAME_GAS) + gasGiven - load<i64>(GAS_USED));
  store<u8>(FRAME + FRAME_CHILD_FAILED, i32(status !== SUCCESS && load<i32>(FAILURE_SITE) !== 0));
  if (created === 0) {
    const outputEnd = load<i32>(FRAME + FRAME_MEMORY_END) - load<i32>(FRAME + FRAME_OUTPUT_OFFSET);
    copyBytes(outputEnd, RETURN_END, min(load<i32>(RETURN_SIZE), load<i32>(FRAME + FRAME_OUTPUT_SIZE)));
    setWord(pushResult(), u64(status === SUCCESS));
  } else if (status === SUCCESS) {
    copyWord(pushResult(), created);
    store<i32>(RETURN_SIZE, 0);
  } else setWord(pushResult(), 0);
}

/** `initial` is how the top frame began: RUNNING, or already with its status. */
export function runFrames(initial: i32): i32 {
  const depth = load<i32>(FRAME + FRAME_DEPTH);
  let status = initial;
  while (true) {
    while (status === RUNNING) status = advance();
    const created = isCreation(load<i32>(FRAME + FRAME_KIND)) ? load<i32>(FRAME + FRAME_ACCOUNT) : 0;
    const gasGiven = load<i64>(FRAME + FRAME_GAS_LIMIT);
    const isAborting = (load<i32>(SIGNALS) & ABORTING) !== 0;
    const reported = leaveFrame(isAborting ? REVERT : status);
    if (load<i32>(FRAME + FRAME_DEPTH) < depth) {
      store<i32>(CREATED_ACCOUNT, created);
      return reported;
    }
    // An observer that turns a failed creation into a success names the address in its output.
    const isRenamed = created !== 0 && status !== SUCCESS && load<i32>(RETURN_SIZE) === WORD;
    resume(reported, isRenamed ? RETURN_END - WORD : created, gasGiven);
    status = isAborting ? REVERT : RUNNING;
  }
}
