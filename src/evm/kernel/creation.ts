/** Creating contracts. */

import {
  ACCOUNT_CREATED_IN,
  ACCOUNT_NONCE,
  ACCOUNT_REMOTE_STORAGE,
  CALL_INPUT_END,
  CALL_INPUT_SIZE,
  CALL_SALT,
  CALL_VALUE,
  CELL_VALUE,
  CODE_SIZE_LIMIT,
  CREATE,
  CREATE2,
  FAULT,
  FRAME,
  FRAME_ACCOUNT,
  FRAME_DEPTH,
  FRAME_GAS,
  FRAME_GAS_LIMIT,
  FRAME_INPUT_END,
  FRAME_INPUT_SIZE,
  FRAME_MEMORY_END,
  FRAME_PRANK_SENDER,
  FRAME_VALUE,
  HAS_METERED_CREATION_CODE,
  HAS_ONLY_NEW_CONTRACTS_DIE,
  HAS_RESERVED_CODE_PREFIX,
  LIMIT_CODE_SIZE,
  LIMIT_REBUILT_FORKED_CONTRACT,
  MAX_CODE_SIZE,
  MAX_DEPTH,
  MEMORY_FLOOR,
  NONCE_HAS_STORAGE,
  OUT_OF_GAS,
  RETURN_END,
  RETURN_SIZE,
  REVERT,
  SUCCESS,
  WORD,
} from "../layout";
import { adoptPrankOrigin, charge, forwardGas } from "./calls";
import { accountAt, codeOf, hardforkHas, hasFlag, nonceOf, read, warm } from "./cells";
import { codeRecordBytes, fillCode } from "./code";
import { announceFrame, placeMemory, pushFrame, RUNNING, runCode } from "./frames";
import { creationCodeCost } from "./gas";
import { passLimit } from "./host";
import { isStatic } from "./instructions";
import { beginIsolatedCall, isolatesChild, outermostStamp } from "./isolation";
import { setCode, setNonce, transfer } from "./journal";
import { keccak, keccakInto } from "./keccak";
import { payerFor, usePrank } from "./pranks";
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
export function pushCreation(kind: i32, creator: i32, payer: i32, forced: i32, gas: i64): bool {
  let account = forced;
  if (account === 0) account = accountAt(kind === CREATE2 ? addressBySalt(creator) : addressByNonce(creator));
  const nonce = nonceOf(creator);
  const canPay = isZero(CALL_VALUE) || !isLess(read(payer), CALL_VALUE);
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
  if (size > MAX_CODE_SIZE) passLimit(LIMIT_CODE_SIZE);
  if (code < MEMORY_FLOOR) return 0;
  placeMemory(code, load<i64>(FRAME + FRAME_GAS_LIMIT));
  return fillCode(code, load<i32>(FRAME + FRAME_INPUT_END), size);
}

export function beginCreation(allowed: bool, payer: i32): i32 {
  const observed = announceFrame();
  if (observed !== RUNNING) return observed;
  if (!allowed) return REVERT;
  const account = load<i32>(FRAME + FRAME_ACCOUNT);
  if (isOccupied(account)) return FAULT;
  // Slots that were never fetched would come back with the values that the destroyed contract had.
  const wasForked = hasFlag(account, ACCOUNT_REMOTE_STORAGE);
  if (wasForked && !hardforkHas(HAS_ONLY_NEW_CONTRACTS_DIE)) passLimit(LIMIT_REBUILT_FORKED_CONTRACT);
  store<i32>(account, outermostStamp(), ACCOUNT_CREATED_IN);
  setNonce(account, 1);
  if (!isZero(FRAME + FRAME_VALUE)) transfer(payer, account, FRAME + FRAME_VALUE);
  if (load<i32>(FRAME + FRAME_INPUT_SIZE) === 0) return SUCCESS;
  const code = placeCreationCode();
  store<i32>(FRAME + FRAME_INPUT_SIZE, 0);
  return code === 0 ? OUT_OF_GAS : runCode(code);
}

/** Carries out a creation instruction. Returns the status of whichever frame is then on top, or RUNNING. */
export function create(kind: i32): i32 {
  if (isStatic()) return FAULT;
  const available = charge(creationCodeCost());
  const isTooLong = load<i32>(CALL_INPUT_SIZE) > 2 * load<i32>(CODE_SIZE_LIMIT);
  if (available < 0 || (isTooLong && hardforkHas(HAS_METERED_CREATION_CODE))) return OUT_OF_GAS;
  const isPranked = usePrank() !== 0;
  const creator = load<i32>(FRAME + (isPranked ? FRAME_PRANK_SENDER : FRAME_ACCOUNT));
  const payer = payerFor(creator);
  const gas = forwardGas(available, u64.MAX_VALUE);
  const cost = kind === CREATE && isolatesChild() ? beginIsolatedCall(creator, true) : 0;
  const allowed = pushCreation(kind, creator, payer, 0, gas);
  if (isPranked) adoptPrankOrigin();
  store<i64>(FRAME + FRAME_GAS, max(0, gas - cost));
  return beginCreation(allowed, payer);
}

/** Makes the return data the new contract's code. The frame has paid for its memory. */
export function depositCode(gas: i64): i32 {
  const size = load<i32>(RETURN_SIZE);
  if (size > 0 && load<u8>(RETURN_END - 1) === 0xef && hardforkHas(HAS_RESERVED_CODE_PREFIX)) return FAULT;
  if (size > load<i32>(CODE_SIZE_LIMIT)) return FAULT;
  if (gas < depositCost()) return OUT_OF_GAS;
  if (size > MAX_CODE_SIZE) passLimit(LIMIT_CODE_SIZE);
  setCode(load<i32>(FRAME + FRAME_ACCOUNT), RETURN_END, size);
  return SUCCESS;
}

export function depositCost(): i64 {
  return i64(load<i32>(RETURN_SIZE)) * CODE_BYTE_COST;
}
