/**
 * Finds where a function begins by running the dispatcher with its selector. Compilers lay dispatchers out in many
 * ways, so nothing here matches a pattern: the run goes on for as long as the selector alone decides each jump.
 */

import { type DisassembledName, opcodeOf, pushedAt } from "./disassemble.ts";

/** A number, the first word of calldata, the size of calldata, or something unknown. */
type Operand = bigint | "head" | "size" | undefined;

export interface DispatchEntry {
  pc: number;
  /** The numbers on the stack there. The code that follows may jump to them, or store them. */
  constants: bigint[];
}

const MAX_STEPS = 10_000;
const SELECTOR_SHIFT = 224n;
const SELECTOR_BYTES = 4n;

const FOLDS: Partial<Record<DisassembledName, (a: bigint, b: bigint) => bigint | boolean | undefined>> = {
  EQ: (a, b) => a === b,
  LT: (a, b) => a < b,
  GT: (a, b) => a > b,
  ISZERO: (a) => a === 0n,
  AND: (a, b) => a & b,
  XOR: (a, b) => a ^ b,
  ADD: (a, b) => a + b,
  SUB: (a, b) => a - b,
  NOT: (a) => ~a,
  SHL: (bits, a) => (bits < 256n ? a << bits : 0n),
  EXP: (base, power) => (base <= 256n && power <= 256n ? base ** power : undefined),
};

function evaluate(name: DisassembledName, operands: Operand[], selector: bigint): Operand {
  const [a, b] = operands;
  if (name === "CALLDATASIZE") return "size";
  if (name === "CALLDATALOAD") return a === 0n ? "head" : undefined;
  if (name === "SHR" && a === SELECTOR_SHIFT && b === "head") return selector;
  if (name === "DIV" && a === "head" && b === 1n << SELECTOR_SHIFT) return selector;
  if (name === "LT" || name === "GT") {
    const [low, high] = name === "LT" ? [a, b] : [b, a];
    if (low === "size" && typeof high === "bigint" && high <= SELECTOR_BYTES) return 0n;
    if (high === "size" && typeof low === "bigint" && low < SELECTOR_BYTES) return 1n;
  }
  // Only functions that take no ether are asked about.
  if (name === "CALLVALUE") return 0n;
  if (!operands.every((operand) => typeof operand === "bigint")) return undefined;
  const result = FOLDS[name]?.(operands[0], operands[1]);
  return result === undefined ? undefined : BigInt.asUintN(256, BigInt(result));
}

/** The first instruction that is more than dispatching. All that the function does can be reached from there. */
export function entryOf(code: Uint8Array, selector: number): DispatchEntry {
  const stack: Operand[] = [];
  let pc = 0;
  for (let steps = 0; steps < MAX_STEPS && pc < code.length; steps++) {
    const { name, size, pops, pushes, length } = opcodeOf(code[pc]);
    const top = stack.length - 1;
    if (stack.length < pops) break;
    if (name === "JUMP" || name === "JUMPI") {
      const [target, condition] = [stack[top], name === "JUMP" ? 1n : stack[top - 1]];
      if (typeof target !== "bigint" || typeof condition !== "bigint") break;
      stack.length -= pops;
      pc = condition === 0n ? pc + 1 : Number(target);
      continue;
    }
    if (name === "DUP") stack.push(stack[top + 1 - size]);
    else if (name === "SWAP") [stack[top], stack[top - size]] = [stack[top - size], stack[top]];
    else if (name === "PUSH" || name === "PUSH0") stack.push(pushedAt(code, pc));
    // The one store of a dispatcher sets the free memory pointer.
    else if (name === "MSTORE" ? stack[top] !== 64n : !DISPATCHING.has(name)) break;
    else {
      const operands = stack.splice(stack.length - pops).reverse();
      if (pushes > 0) stack.push(evaluate(name, operands, BigInt(selector)));
    }
    pc += length;
  }
  return { pc, constants: stack.filter((operand) => typeof operand === "bigint") };
}

const DISPATCHING = new Set([
  ...Object.keys(FOLDS),
  ...["JUMPDEST", "POP", "SHR", "DIV", "CALLVALUE", "CALLDATASIZE", "CALLDATALOAD"],
]);
