/** Generated code carries gas that has not paid for memory yet, and may overdraw it until something observes it. */

import { FRAME, FRAME_MEMORY_LIMIT, FRAME_MEMORY_SIZE, HALT_STATUS, OUT_OF_GAS } from "../layout";

/** The gas that the running frame really has. Negative means that it ran out some instructions ago. */
export function gasLeft(gas: i64): i64 {
  const size = i64(load<i32>(FRAME + FRAME_MEMORY_SIZE));
  const words = (size + 31) >> 5;
  return size > load<i64>(FRAME + FRAME_MEMORY_LIMIT) ? -1 : gas - 3 * words - ((words * words) >> 9);
}

/** Ends the frame: generated code stops when it is handed negative gas. */
export function halt(status: i32, gas: i64): i64 {
  store<i32>(HALT_STATUS, gasLeft(gas) < 0 ? OUT_OF_GAS : status);
  return -1;
}
