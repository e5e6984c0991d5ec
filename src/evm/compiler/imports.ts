/** The functions that generated code calls. All but the last three are the kernel's. */

import { I32, I64, type Signature } from "./binary.ts";

const ON_OPERANDS: Signature = { params: [], result: I32 };
const ON_POINTER: Signature = { params: [I32], result: I32 };
const ON_KEY: Signature = { params: [I64, I64, I64, I64], result: I32 };
const ON_GAS: Signature = { params: [I64], result: I64 };
const ON_RANGE_AND_GAS: Signature = { params: [I32, I32, I32, I64], result: I64 };

/** Traces and the interpreter take the stack pointer, gas and pc, and give an action for the kernel. */
export const ENTRY: Signature = { params: [I32, I64, I32], result: I32 };
/** The same, and the edge by which a trace was left. */
export const SIDE_EXIT: Signature = { params: [I32, I64, I32, I32], result: I32 };

export const IMPORTS = {
  multiply: ON_OPERANDS,
  divide: ON_OPERANDS,
  divideByConstant: { params: [I64, I64, I64], result: I32 },
  modulo: ON_OPERANDS,
  signedDivide: ON_OPERANDS,
  signedModulo: ON_OPERANDS,
  addModulo: ON_OPERANDS,
  multiplyModulo: ON_OPERANDS,
  exponentiate: ON_OPERANDS,
  operandBits: ON_OPERANDS,
  signExtend: ON_OPERANDS,
  selectByte: ON_OPERANDS,
  shiftLeft: ON_OPERANDS,
  shiftRight: ON_OPERANDS,
  shiftRightSigned: ON_OPERANDS,
  blockHash: ON_OPERANDS,
  blobHash: ON_OPERANDS,
  accessAccount: ON_OPERANDS,
  read: ON_POINTER,
  openCall: ON_POINTER,
  closeCall: ON_POINTER,
  accountCodeSize: ON_OPERANDS,
  accountCodeHash: ON_POINTER,
  loadPaddedInput: ON_POINTER,
  loadSlot: ON_KEY,
  loadTransient: ON_KEY,
  visibleGas: ON_GAS,
  storeTransient: ON_GAS,
  storeSlot: { params: [I32, I64], result: I64 },
  emitLog: ON_RANGE_AND_GAS,
  copyReturnData: ON_RANGE_AND_GAS,
  hashMemory: { params: [I32, I32, I64], result: I32 },
  copyMemory: { params: [I32, I32, I32] },
  copyAccountCode: { params: [I32, I32, I32, I32] },
  copyPadded: { params: [I32, I32, I32, I32, I32] },
  coverEdge: { params: [I32, I64] },
  onJump: { params: [I32, I32] },
  onInstruction: { params: [I32, I32] },
  sideExit: SIDE_EXIT,
} satisfies Record<string, Signature>;

export type ImportName = keyof typeof IMPORTS;

/** In the order of their function indices. */
export const IMPORT_LIST = Object.entries<Signature>(IMPORTS).map(([name, signature]) => ({ name, signature }));

const INDICES = new Map(IMPORT_LIST.map(({ name }, index) => [name, index]));

export function importIndex(name: ImportName): number {
  return INDICES.get(name) as number;
}
