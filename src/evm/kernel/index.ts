/** The kernel, in AssemblyScript: state, frames and the long instructions. These are its exports. */

import {
  CELL_BYTES,
  CELL_KIND,
  CELLS,
  CELLS_TOP,
  ENVIRONMENT,
  ENVIRONMENT_END,
  FRAME,
  FRAME_DEPTH,
  FRAME_MEMORY_END,
  FRAME_STACK_TOP,
  HALT_STATUS,
  JOURNAL,
  JOURNAL_SETTLED,
  JOURNAL_TOP,
  KIND_ENVIRONMENT,
  KIND_TRANSIENT,
  MARKER,
  MEMORY_END,
  OUT_OF_GAS,
  STACK,
} from "../layout";
import { deriveRoundConstants } from "./permutation";
import { resetRecordings } from "./recording";

export {
  addModulo,
  divide,
  exponentiate,
  modulo,
  multiply,
  multiplyModulo,
  operandBits,
  selectByte,
  shiftLeft,
  shiftRight,
  shiftRightSigned,
  signExtend,
  signedDivide,
  signedModulo,
} from "./arithmetic";
export { accountAt, accountIn, enablePartitions, nextCell, partitionOf, pinCells, read, slotAt, warm } from "./cells";
export { allocateCode } from "./code";
export { addFeature, coverEdge } from "./coverage";
export { applyDelta, writeDelta } from "./delta";
export { divideByConstant } from "./division";
export { closeCall, openCall } from "./driver";
export { savedFrame } from "./frames";
export {
  accessAccount,
  accountCodeHash,
  accountCodeSize,
  blobHash,
  blockHash,
  copyAccountCode,
  copyMemory,
  copyReturnData,
  emitLog,
  hashMemory,
  loadPaddedInput,
  loadSlot,
  loadTransient,
  storeSlot,
  storeTransient,
} from "./instructions";
export { restore, setCode, settle, travel, write } from "./journal";
export { keccak } from "./keccak";
export { refillGas, setGasPaused, visibleGas } from "./metering";
export { setPrank } from "./pranks";
export { abandonFrames, advanceBlock, clampLaneValue, execute, executeLane } from "./requests";
export { setShortcut } from "./shortcuts";
export { findTemplate, separateTemplate, templateOf } from "./templates";
export { copyPadded } from "./words";

export function initialize(): void {
  deriveRoundConstants();
  resetRecordings();
  store<i32>(FRAME + FRAME_DEPTH, -1);
  store<i32>(FRAME + FRAME_MEMORY_END, MEMORY_END);
  store<i32>(FRAME + FRAME_STACK_TOP, STACK);
  store<i32>(HALT_STATUS, OUT_OF_GAS);
  store<i32>(JOURNAL_TOP, JOURNAL);
  store<i32>(JOURNAL_SETTLED, JOURNAL);
  store<i32>(CELLS_TOP, CELLS);
  store<i32>(MARKER, KIND_TRANSIENT, CELL_KIND);
  for (let cell = ENVIRONMENT; cell < ENVIRONMENT_END; cell += CELL_BYTES)
    store<i32>(cell, KIND_ENVIRONMENT, CELL_KIND);
}
