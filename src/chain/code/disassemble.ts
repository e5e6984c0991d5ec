/** Bytecode as instructions, by the names of the engine's opcode table. */

import { LATEST_HARDFORK, OP, type Opcode, opcodesOf } from "../../evm/index.ts";
import { toInteger } from "../bytes.ts";

export type DisassembledName = Opcode["name"];

const OPCODES = opcodesOf(LATEST_HARDFORK);
/** A byte that is no opcode ends the frame, as INVALID does. */
const UNDEFINED = OPCODES[OP.INVALID] as Opcode;

export function opcodeOf(byte: number): Opcode {
  return OPCODES[byte] ?? UNDEFINED;
}

/** What the instruction at `pc` pushes, if it is a PUSH. */
export function pushedAt(code: Uint8Array, pc: number): bigint | undefined {
  const { name, size } = opcodeOf(code[pc]);
  if (name === "PUSH0") return 0n;
  return name === "PUSH" ? toInteger(code.subarray(pc + 1, pc + 1 + size)) : undefined;
}

/** The pc of every instruction. Data after the code is read as instructions too. */
export function instructionsOf(code: Uint8Array): number[] {
  const pcs: number[] = [];
  for (let pc = 0; pc < code.length; pc += opcodeOf(code[pc]).length) pcs.push(pc);
  return pcs;
}

export function pushedConstants(code: Uint8Array): bigint[] {
  return instructionsOf(code).flatMap((pc) => pushedAt(code, pc) ?? []);
}
