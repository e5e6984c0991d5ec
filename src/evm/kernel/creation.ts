/** Creating and destroying contracts. */

import {
  ACCOUNT_CODE,
  ACCOUNT_CREATED_IN,
  ACCOUNT_NONCE,
  CALL_ADDRESS,
  CALL_INPUT_END,
  CALL_INPUT_SIZE,
  CALL_SALT,
  CALL_VALUE,
  CELL_KIND,
  CELL_OWNER,
  CELL_VALUE,
  CHANGED_CODE,
  CODE_SIZE_LIMIT,
  COLD_ACCOUNT_SURCHARGE,
  CREATE2,
  FAULT,
  FRAME,
  FRAME_ACCOUNT,
  FRAME_CALLER,
  FRAME_DEPTH,
  FRAME_GAS_LIMIT,
  FRAME_INPUT_END,
  FRAME_INPUT_SIZE,
  FRAME_MEMORY_END,
  FRAME_PRANK_SENDER,
  FRAME_VALUE,
  JOURNAL_TOP,
  KIND_NONCE,
  KIND_STORAGE,
  MAX_CODE_SIZE,
  MAX_DEPTH,
  MEMORY_FLOOR,
  NONCE_DESTROYED,
  NONCE_HAS_STORAGE,
  OUT_OF_GAS,
  RETURN_END,
  RETURN_SIZE,
  REVERT,
  SUCCESS,
  TRANSACTION,
  WARM_COST,
  WORD,
  WRITE_BYTES,
  WRITE_CELL,
} from "../layout";
import { adoptPrankOrigin, charge, forwardGas, NEW_ACCOUNT_COST } from "./calls";
import { accessCost, accountAt, codeOf, isEmpty, nonceOf, read, warm } from "./cells";
import { codeRecordBytes, fillCode } from "./code";
import { announceFrame, placeMemory, pushFrame, RUNNING, runCode } from "./frames";
import { isStatic, outgrewLimits } from "./instructions";
import { setCode, setNonce, signal, transfer, writeLimbs } from "./journal";
import { keccak, keccakInto } from "./keccak";
import { usePrank } from "./pranks";
import { copyBytes, copyWord, isLess, isZero } from "./words";

const CODE_BYTE_COST = 200;
const SCRATCH_END = i32(memory.data(128)) + 128;

function addressByNonce(creator: i32): i32 {
  // The RLP list of the creator's address and nonce.
  const nonce = nonceOf(creator);
  const nonceBytes = nonce < 0x80 ? 0 : (71 - i32(clz(nonce))) >> 3;
  const size = 23 + nonceBytes;
  store<u64>(SCRATCH_END - size, nonce);
  store<u8>(SCRATCH_END - 23, nonce > 0 && nonce < 0x80 ? i32(nonce) : 0x80 + nonceBytes);
  copyBytes(SCRATCH_END - 2, creator + 20, 20);
  store<u8>(SCRATCH_END - 2, 0x80 + 20);
  store<u8>(SCRATCH_END - 1, 0xc0 + size - 1);
  return keccak(SCRATCH_END, size);
}

function addressBySalt(creator: i32): i32 {
  store<u8>(SCRATCH_END - 1, 0xff);
  copyBytes(SCRATCH_END - 1, creator + 20, 20);
  copyWord(SCRATCH_END - 53, CALL_SALT);
  keccakInto(SCRATCH_END - 85, load<i32>(CALL_INPUT_END), load<i32>(CALL_INPUT_SIZE));
  return keccak(SCRATCH_END, 85);
}

function isOccupied(account: i32): bool {
  if (codeOf(account) !== 0 || nonceOf(account) !== 0) return true;
  return load<u64>(account + ACCOUNT_NONCE + CELL_VALUE, NONCE_HAS_STORAGE) !== 0;
}

/** Pushes the frame of the pending creation, and tells whether it can go ahead. `forced` is an account, or 0. */
export function pushCreation(kind: i32, creator: i32, forced: i32, gas: i64): bool {
  let account = forced;
  if (account === 0) account = accountAt(kind === CREATE2 ? addressBySalt(creator) : addressByNonce(creator));
  const nonce = nonceOf(creator);
  const canPay = isZero(CALL_VALUE) || !isLess(read(creator), CALL_VALUE);
  const allowed = canPay && nonce !== u64.MAX_VALUE && load<i32>(FRAME + FRAME_DEPTH) < MAX_DEPTH;
  if (allowed) {
    // Only a forced address can be the creator's own, and that must not look like a collision.
    if (account !== creator) setNonce(creator, nonce + 1);
    warm(account);
  }
  pushFrame(kind, creator, account, account, gas);
  copyWord(FRAME + FRAME_VALUE, CALL_VALUE);
  return allowed;
}

/** Creation code gets a record just above its frame's memory. Returns 0 if there is no room. */
function placeCreationCode(): i32 {
  const size = load<i32>(FRAME + FRAME_INPUT_SIZE);
  const code = (load<i32>(FRAME + FRAME_MEMORY_END) - codeRecordBytes(size)) & -WORD;
  if (code < MEMORY_FLOOR || size > MAX_CODE_SIZE) return 0;
  placeMemory(code, load<i64>(FRAME + FRAME_GAS_LIMIT));
  return fillCode(code, load<i32>(FRAME + FRAME_INPUT_END), size);
}

export function beginCreation(allowed: bool): i32 {
  const observed = announceFrame();
  if (observed !== RUNNING) return observed;
  if (!allowed) return REVERT;
  const account = load<i32>(FRAME + FRAME_ACCOUNT);
  if (isOccupied(account)) return FAULT;
  store<i32>(account, load<i32>(TRANSACTION), ACCOUNT_CREATED_IN);
  setNonce(account, 1);
  if (!isZero(FRAME + FRAME_VALUE)) transfer(load<i32>(FRAME + FRAME_CALLER), account, FRAME + FRAME_VALUE);
  if (load<i32>(FRAME + FRAME_INPUT_SIZE) === 0) return SUCCESS;
  const code = placeCreationCode();
  store<i32>(FRAME + FRAME_INPUT_SIZE, 0);
  return code === 0 ? OUT_OF_GAS : runCode(code);
}

/** Carries out a creation instruction. Returns the status of whichever frame is then on top, or RUNNING. */
export function create(kind: i32): i32 {
  if (isStatic()) return FAULT;
  const available = charge(0);
  if (load<i32>(CALL_INPUT_SIZE) > 2 * load<i32>(CODE_SIZE_LIMIT) || outgrewLimits()) return OUT_OF_GAS;
  const isPranked = usePrank() !== 0;
  const creator = load<i32>(FRAME + (isPranked ? FRAME_PRANK_SENDER : FRAME_ACCOUNT));
  const allowed = pushCreation(kind, creator, 0, forwardGas(available, u64.MAX_VALUE));
  if (isPranked) adoptPrankOrigin();
  return beginCreation(allowed);
}

/** Makes the return data the new contract's code. The frame has paid for its memory. */
export function depositCode(gas: i64): i32 {
  const size = load<i32>(RETURN_SIZE);
  if (size > 0 && load<u8>(RETURN_END - 1) === 0xef) return FAULT;
  if (size > load<i32>(CODE_SIZE_LIMIT)) return FAULT;
  if (gas < depositCost()) return OUT_OF_GAS;
  setCode(load<i32>(FRAME + FRAME_ACCOUNT), RETURN_END, size);
  return SUCCESS;
}

export function depositCost(): i64 {
  return i64(load<i32>(RETURN_SIZE)) * CODE_BYTE_COST;
}

let destroyedAny = false;

export function selfDestruct(): i32 {
  if (isStatic()) return FAULT;
  const account = load<i32>(FRAME + FRAME_ACCOUNT);
  const heir = accountAt(CALL_ADDRESS);
  const hasBalance = !isZero(read(account));
  const coldCost: i64 = accessCost(heir) > WARM_COST ? WARM_COST + COLD_ACCOUNT_SURCHARGE : 0;
  if (charge(hasBalance && isEmpty(heir) ? coldCost + NEW_ACCOUNT_COST : coldCost) < 0) return OUT_OF_GAS;
  copyWord(CALL_VALUE, read(account));
  if (hasBalance) transfer(account, heir, CALL_VALUE);
  if (load<i32>(account, ACCOUNT_CREATED_IN) === load<i32>(TRANSACTION)) {
    writeLimbs(account, 0, 0, 0, 0);
    writeLimbs(account + ACCOUNT_NONCE, nonceOf(account), 0, 1, 0);
    destroyedAny = true;
  }
  return SUCCESS;
}

function isDestroyed(account: i32): bool {
  return load<u64>(account + ACCOUNT_NONCE + CELL_VALUE, NONCE_DESTROYED) !== 0;
}

/** Erases the contracts that destroyed themselves. Each was made since `since`, so all its storage was written since. */
export function removeDestroyed(since: i32): void {
  if (!destroyedAny) return;
  destroyedAny = false;
  const end = load<i32>(JOURNAL_TOP);
  for (let entry = since; entry < end; entry += WRITE_BYTES) {
    const cell = load<i32>(entry, WRITE_CELL);
    if (load<i32>(cell, CELL_KIND) === KIND_STORAGE && isDestroyed(load<i32>(cell, CELL_OWNER))) {
      writeLimbs(cell, 0, 0, 0, 0);
    }
  }
  for (let entry = since; entry < end; entry += WRITE_BYTES) {
    const cell = load<i32>(entry, WRITE_CELL);
    const account = load<i32>(cell, CELL_OWNER);
    if (load<i32>(cell, CELL_KIND) !== KIND_NONCE || !isDestroyed(account)) continue;
    writeLimbs(account, 0, 0, 0, 0);
    writeLimbs(cell, 0, 0, 0, 0);
    writeLimbs(account + ACCOUNT_CODE, 0, 0, 0, 0);
    signal(CHANGED_CODE);
  }
}
