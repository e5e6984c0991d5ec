/** Reads bytecode without running it. */

import { CALL, CALLCODE, DELEGATECALL, STATICCALL } from "../layout";
import { mix } from "./words";

export const STOP = 0x00;
const SUB = 0x03;
const LT = 0x10;
const ISZERO = 0x15;
const XOR = 0x18;
const CALLVALUE = 0x34;
const JUMP = 0x56;
const JUMPI = 0x57;
const GAS = 0x5a;
export const JUMPDEST = 0x5b;
const PUSH0 = 0x5f;
export const RETURN = 0xf3;
export const REVERT_OPCODE = 0xfd;
export const INVALID_OPCODE = 0xfe;
export const SELFDESTRUCT = 0xff;

export function opcodeAt(end: i32, pc: i32): i32 {
  return load<u8>(end - 1 - pc);
}

export function pushSize(opcode: i32): i32 {
  return u32(opcode - PUSH0) <= 32 ? opcode - PUSH0 : 0;
}

function isTerminator(opcode: i32): bool {
  return opcode === STOP || opcode === JUMP || opcode === RETURN || opcode >= REVERT_OPCODE;
}

// The results of `scanCode`.
export let scannedExtent = 0;
export let scannedHash: u64 = 0;
/** Execution cannot run or, as far as can be seen, jump past the extent. */
export let scannedClosed = false;

/**
 * Finds where the instructions end: after a terminator that no JUMPDEST follows and no earlier direct jump passes.
 * The guess may be wrong, since a frame that does jump further is given the whole code.
 */
export function scanCode(end: i32, size: i32, whole: bool): void {
  let hash = u64(whole);
  let furthest: u64 = 0;
  let closed = false;
  let pc = 0;
  while (pc < size && !(closed && opcodeAt(end, pc) !== JUMPDEST)) {
    const opcode = opcodeAt(end, pc);
    const operandSize = pushSize(opcode);
    hash = mix(hash, opcode);
    pc += 1 + operandSize;
    if (operandSize > 0 && operandSize <= 4) {
      const operand = load<u64>(end - pc) & ((u64(1) << (8 * operandSize)) - 1);
      hash = mix(hash, operand);
      if ((opcodeAt(end, pc) | 1) === JUMPI) furthest = max(furthest, operand);
    } else if (operandSize !== 20 && operandSize !== 32) {
      for (let at = pc - operandSize; at < pc; at++) hash = mix(hash, opcodeAt(end, at));
    }
    closed = !whole && isTerminator(opcode) && furthest < u64(pc);
  }
  scannedExtent = min(pc, size);
  scannedHash = hash;
  scannedClosed = closed;
}

/** Whether testing this opcode's result tells the search nothing that it does not have. */
function isSelfEvident(opcode: i32): bool {
  if (opcode >= LT && opcode <= ISZERO) return true;
  if (opcode === SUB || opcode === XOR || opcode === CALLVALUE) return true;
  return isCall(opcode);
}

function isCall(opcode: i32): bool {
  return opcode === CALL || opcode === CALLCODE || opcode === DELEGATECALL || opcode === STATICCALL;
}

/** Compilers test equality with SUB and XOR, and test for zero with a bare ISZERO or JUMPI. */
export function isDecisive(end: i32, pc: i32, previous: i32, beforePrevious: i32): bool {
  const opcode = opcodeAt(end, pc);
  if (opcode === GAS) return !isCall(opcodeAt(end, pc + 1));
  if (opcode === ISZERO) return !isSelfEvident(previous);
  if (opcode === JUMPI) return pushSize(previous) === 0 || !isSelfEvident(beforePrevious);
  if (opcode !== SUB && opcode !== XOR) return false;
  const next = opcodeAt(end, pc + 1);
  return next === ISZERO || (pushSize(next) > 0 && opcodeAt(end, pc + 2 + pushSize(next)) === JUMPI);
}
