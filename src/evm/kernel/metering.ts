/**
 * Paused gas metering. While it lasts, code runs on borrowed gas, and each frame's own gas stays as it was when the
 * frame first ran under the pause. A transaction can borrow only so much, so an endless loop still ends.
 */

import {
  ACTION_HALT,
  CELL_VALUE,
  FRAME,
  FRAME_DEPTH,
  FRAME_GAS,
  FRAME_GAS_LIMIT,
  FRAME_MEMORY_SIZE,
  GAS_PAUSED,
  HALT_STATUS,
  MAX_DEPTH,
  OUT_OF_GAS,
} from "../layout";
import { spoilViews } from "./cells";
import { callingFrame } from "./frames";
import { gasLeft, memoryCost } from "./gas";
import { rare } from "./hints";
import { writeLimbs } from "./journal";

/** This is seconds of work, and sixteen times Foundry's default gas limit. */
const MAX_BORROWED_GAS: i64 = 1 << 34;
/** The gas that each frame keeps. The entries from `firstKept` up to `endKept` are in use. */
const KEPT = i32(memory.data(8 * (MAX_DEPTH + 2)));

let firstKept = 0;
let endKept = 0;
let credit: i64 = 0;
let isBorrowing = false;

export function renewGasCredit(): void {
  credit = MAX_BORROWED_GAS;
  endKept = 0;
  isBorrowing = false;
}

export function isGasPaused(): bool {
  return load<i32>(GAS_PAUSED + CELL_VALUE) !== 0;
}

export function runsOnBorrowedGas(): bool {
  return isBorrowing;
}

export function setGasPaused(paused: bool): void {
  if (paused === isGasPaused()) return;
  writeLimbs(GAS_PAUSED, u64(paused), 0, 0, 0);
  endKept = 0;
}

/** Gives the frame that called the running host contract all of its gas back. */
export function refillGas(): void {
  const caller = callingFrame();
  const unspent = load<i64>(caller, FRAME_GAS) + load<i64>(FRAME + FRAME_GAS_LIMIT);
  const spent = load<i64>(caller, FRAME_GAS_LIMIT) + memoryCost(load<i32>(caller, FRAME_MEMORY_SIZE)) - unspent;
  if (spent > credit) return;
  credit -= spent;
  store<i64>(caller, load<i64>(caller, FRAME_GAS) + spent, FRAME_GAS);
}

function keptGas(): i64 {
  return load<i64>(KEPT + 8 * load<i32>(FRAME + FRAME_DEPTH));
}

function setGasLeft(gas: i64): void {
  store<i64>(FRAME + FRAME_GAS, gas + memoryCost(load<i32>(FRAME + FRAME_MEMORY_SIZE)));
}

/** Comes before the running frame's code runs, or goes on. */
export function borrowGas(): void {
  const depth = load<i32>(FRAME + FRAME_DEPTH);
  if (depth < firstKept || depth >= endKept) store<i64>(KEPT + 8 * depth, gasLeft(load<i64>(FRAME + FRAME_GAS)));
  firstKept = endKept === 0 ? depth : min(firstKept, depth);
  endKept = depth + 1;
  // What a static call costs now is not what it would cost later.
  spoilViews();
  isBorrowing = credit > 0;
  if (isBorrowing) setGasLeft(credit);
}

/** Comes after that code has stopped with this action. A frame that halts has not told what it had left. */
export function returnGas(action: i32): void {
  isBorrowing = false;
  if (action !== ACTION_HALT) credit = gasLeft(load<i64>(FRAME + FRAME_GAS));
  else if (load<i32>(HALT_STATUS) === OUT_OF_GAS) credit >>= 1;
  if (credit >= 0) setGasLeft(keptGas());
}

/** What the GAS instruction gives. */
export function visibleGas(gas: i64): i64 {
  const left = gasLeft(gas);
  return rare(isBorrowing) ? (left < 0 ? left : keptGas()) : left;
}
