/** The parts of instructions that generated code calls out for. Those that take gas return what is left of it. */

import {
  ACCOUNT_CODE,
  ANSWER_SWITCHES,
  CELL_ORIGINAL,
  CELL_VALUE,
  CELL_WRITTEN_IN,
  COLD_SLOT_SURCHARGE,
  FAULT,
  FRAME,
  FRAME_ACCOUNT,
  FRAME_INPUT_END,
  FRAME_INPUT_SIZE,
  FRAME_STATIC,
  HAS_SMALLER_REFUNDS,
  INSPECTING,
  KIND_STORAGE,
  NUMBER,
  OBSERVE_STORAGE,
  OPERANDS,
  OUT_OF_GAS,
  RECORD_ACCESSES,
  RECORD_PREIMAGES,
  REFUND,
  RETURN_END,
  RETURN_SIZE,
  SWITCH_OFFSET,
  TRANSACTION,
  WARM_COST,
  WORD,
} from "../layout";
import {
  accessCost,
  accountAt,
  cellOf,
  codeOf,
  findCell,
  hardforkHas,
  hasOption,
  isEmpty,
  read,
  slotAt,
  spoilViews,
  transientSlotAt,
  warm,
} from "./cells";
import { codeEnd, codeHash, codeSize } from "./code";
import { gasLeft, halt } from "./gas";
import { rare } from "./hints";
import { lookUpBlobHash, lookUpBlockHash } from "./host";
import { overwrite } from "./journal";
import { keccak } from "./keccak";
import { appendLog, recordPreimage, reportAccess } from "./recording";
import { askSwitch, isSwitchHash } from "./switches";
import { copyPadded, copyWord, equals, fitsLimb, isLess, isZero, setWord, subtractWords } from "./words";

const ZERO = i32(memory.data(WORD));
const CALL_STIPEND = 2300;

export function isStatic(): bool {
  return load<i32>(FRAME + FRAME_STATIC) !== 0;
}

/** Returns the address of the value, plus 1 if the slot was cold. */
export function loadSlot(l0: u64, l1: u64, l2: u64, l3: u64): i32 {
  const cell = cellOf(KIND_STORAGE, load<i32>(FRAME + FRAME_ACCOUNT), l0, l1, l2, l3);
  if (rare(hasOption(OBSERVE_STORAGE | RECORD_ACCESSES))) reportAccess(cell, false);
  return i32(warm(cell)) + read(cell);
}

/** Prices a store that changes a slot, and adjusts the refund. */
function changeCost(original: i32, current: i32, value: i32): i64 {
  const wasSet = !isZero(original);
  let refund = 0;
  let cost: i64 = WARM_COST;
  if (equals(original, current)) cost = wasSet ? 2900 : 20000;
  else if (equals(original, value)) refund = wasSet ? 2800 : 19900;
  const clearingRefund = hardforkHas(HAS_SMALLER_REFUNDS) ? 4800 : 15000;
  if (wasSet && isZero(current)) refund -= clearingRefund;
  if (wasSet && isZero(value)) refund += clearingRefund;
  store<i64>(REFUND, load<i64>(REFUND) + refund);
  return cost;
}

/** The key and the value are in OPERANDS. */
export function storeSlot(site: i32, gas: i64): i64 {
  if (rare(isStatic())) return halt(FAULT, gas);
  if (rare(gasLeft(gas) <= CALL_STIPEND)) return halt(OUT_OF_GAS, gas);
  const cell = slotAt(load<i32>(FRAME + FRAME_ACCOUNT), OPERANDS);
  const value = OPERANDS + WORD;
  const left = warm(cell) ? gas - WARM_COST - COLD_SLOT_SURCHARGE : gas;
  let cost: i64 = WARM_COST;
  if (!equals(read(cell), value)) {
    if (load<i32>(cell, CELL_WRITTEN_IN) !== load<i32>(TRANSACTION)) {
      store<i32>(cell, load<i32>(TRANSACTION), CELL_WRITTEN_IN);
      copyWord(cell + CELL_ORIGINAL, cell + CELL_VALUE);
    }
    cost = changeCost(cell + CELL_ORIGINAL, cell + CELL_VALUE, value);
    overwrite(cell, value, site | 1);
  }
  if (rare(hasOption(OBSERVE_STORAGE | RECORD_ACCESSES))) reportAccess(cell, true);
  return left - (hasOption(INSPECTING) ? WARM_COST : cost);
}

/** A transient cell holds something only in the transaction that wrote it. */
export function loadTransient(l0: u64, l1: u64, l2: u64, l3: u64): i32 {
  spoilViews();
  const cell = findCell(load<i32>(FRAME + FRAME_ACCOUNT) + 1, l0, l1, l2, l3);
  return cell !== 0 && load<i32>(cell, CELL_WRITTEN_IN) === load<i32>(TRANSACTION) ? cell + CELL_VALUE : ZERO;
}

export function storeTransient(gas: i64): i64 {
  if (rare(isStatic())) return halt(FAULT, gas);
  if (rare(gas < 0)) return halt(OUT_OF_GAS, gas);
  const cell = transientSlotAt(load<i32>(FRAME + FRAME_ACCOUNT), OPERANDS);
  if (load<i32>(cell, CELL_WRITTEN_IN) !== load<i32>(TRANSACTION)) {
    store<i32>(cell, load<i32>(TRANSACTION), CELL_WRITTEN_IN);
    setWord(cell + CELL_VALUE, 0);
  }
  overwrite(cell, OPERANDS + WORD, 0);
  return gas;
}

/** Returns the account at the first operand, plus 1 if it was cold. */
export function accessAccount(): i32 {
  const account = accountAt(OPERANDS);
  // Reading the code tells a static call that is being remembered that it accessed this account.
  codeOf(account);
  return account + i32(accessCost(account) !== WARM_COST);
}

/** Returns twice the size of the code at the first operand, plus 1 if its account was cold. */
export function accountCodeSize(): i32 {
  const account = accountAt(OPERANDS);
  return 2 * codeSize(codeOf(account)) + i32(accessCost(account) !== WARM_COST);
}

export function accountCodeHash(account: i32): i32 {
  if (isEmpty(account)) return ZERO;
  const code = load<i32>(account + ACCOUNT_CODE, CELL_VALUE);
  return code === 0 ? keccak(ZERO, 0) : codeHash(code);
}

export function copyAccountCode(toEnd: i32, size: i32, account: i32, offset: i32): void {
  const code = codeOf(account);
  copyPadded(toEnd, size, codeEnd(code), codeSize(code), offset);
}

export function copyReturnData(toEnd: i32, size: i32, offset: i32, gas: i64): i64 {
  if (i64(offset) + size > i64(load<i32>(RETURN_SIZE))) return halt(FAULT, gas);
  copyPadded(toEnd, size, RETURN_END, load<i32>(RETURN_SIZE), offset);
  return gas;
}

export function copyMemory(toEnd: i32, fromEnd: i32, size: i32): void {
  memory.copy(toEnd - size, fromEnd - size, size);
}

/** A word of calldata that reaches past its end. */
export function loadPaddedInput(offset: i32): i32 {
  if (offset >= SWITCH_OFFSET && hasOption(ANSWER_SWITCHES)) return askSwitch(offset);
  setWord(OPERANDS, 0);
  const size = load<i32>(FRAME + FRAME_INPUT_SIZE);
  copyPadded(OPERANDS + WORD, max(0, size - offset), load<i32>(FRAME + FRAME_INPUT_END), size, offset);
  return OPERANDS;
}

export function hashMemory(end: i32, size: i32, gas: i64): i32 {
  const hash = keccak(end, size);
  if (rare(hasOption(RECORD_PREIMAGES | ANSWER_SWITCHES))) {
    if (hasOption(ANSWER_SWITCHES) && isSwitchHash(end, size)) return askSwitch(load<i32>(end - WORD));
    if (hasOption(RECORD_PREIMAGES) && gasLeft(gas) >= 0) recordPreimage(hash, end, size);
  }
  return hash;
}

export function emitLog(topics: i32, dataEnd: i32, size: i32, gas: i64): i64 {
  if (rare(isStatic())) return halt(FAULT, gas);
  if (rare(gasLeft(gas) < 0)) return halt(OUT_OF_GAS, gas);
  appendLog(topics, dataEnd, size);
  return gas;
}

export function blockHash(): i32 {
  const age = OPERANDS + WORD;
  subtractWords(age, read(NUMBER), OPERANDS);
  if (!isLess(OPERANDS, read(NUMBER)) || !fitsLimb(age) || load<u64>(age) > 256) return ZERO;
  spoilViews();
  lookUpBlockHash();
  return OPERANDS;
}

export function blobHash(): i32 {
  spoilViews();
  lookUpBlobHash();
  return OPERANDS;
}
