/** Generated code carries gas that has not paid for memory yet, and may overdraw it until something observes it. */

import {
  CALL_INPUT_SIZE,
  FRAME,
  FRAME_MEMORY_LIMIT,
  FRAME_MEMORY_SIZE,
  HALT_STATUS,
  HAS_METERED_CREATION_CODE,
  OUT_OF_GAS,
} from "../layout";
import { hardforkHas } from "./cells";

export function memoryCost(size: i64): i64 {
  const words = (size + 31) >> 5;
  return 3 * words + ((words * words) >> 9);
}

/** The gas that the running frame really has. Negative means that it ran out some instructions ago. */
export function gasLeft(gas: i64): i64 {
  const size = i64(load<i32>(FRAME + FRAME_MEMORY_SIZE));
  return size > load<i64>(FRAME + FRAME_MEMORY_LIMIT) ? -1 : gas - memoryCost(size);
}

/** Ends the frame: generated code stops when it is handed negative gas. */
export function halt(status: i32, gas: i64): i64 {
  store<i32>(HALT_STATUS, gasLeft(gas) < 0 ? OUT_OF_GAS : status);
  return -1;
}

/** What the pending creation pays for the length of its code. */
export function creationCodeCost(): i64 {
  return hardforkHas(HAS_METERED_CREATION_CODE) ? 2 * i64((load<i32>(CALL_INPUT_SIZE) + 31) >> 5) : 0;
}
