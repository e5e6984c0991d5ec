/** The facts about each opcode. Both tiers take their gas and stack checks from here. */

import { type Hardfork, type HardforkChange, hardforkHas, LATEST_HARDFORK } from "./hardforks.ts";

interface Facts {
  code: number;
  pops: number;
  pushes: number;
  /** The part that does not depend on operands or state. */
  gas: number;
  needs?: HardforkChange;
  /** Nothing after it runs in this frame. */
  final?: true;
}

const SINGLES = {
  STOP: { code: 0x00, pops: 0, pushes: 0, gas: 0, final: true },
  ADD: { code: 0x01, pops: 2, pushes: 1, gas: 3 },
  MUL: { code: 0x02, pops: 2, pushes: 1, gas: 5 },
  SUB: { code: 0x03, pops: 2, pushes: 1, gas: 3 },
  DIV: { code: 0x04, pops: 2, pushes: 1, gas: 5 },
  SDIV: { code: 0x05, pops: 2, pushes: 1, gas: 5 },
  MOD: { code: 0x06, pops: 2, pushes: 1, gas: 5 },
  SMOD: { code: 0x07, pops: 2, pushes: 1, gas: 5 },
  ADDMOD: { code: 0x08, pops: 3, pushes: 1, gas: 8 },
  MULMOD: { code: 0x09, pops: 3, pushes: 1, gas: 8 },
  EXP: { code: 0x0a, pops: 2, pushes: 1, gas: 10 },
  SIGNEXTEND: { code: 0x0b, pops: 2, pushes: 1, gas: 5 },
  LT: { code: 0x10, pops: 2, pushes: 1, gas: 3 },
  GT: { code: 0x11, pops: 2, pushes: 1, gas: 3 },
  SLT: { code: 0x12, pops: 2, pushes: 1, gas: 3 },
  SGT: { code: 0x13, pops: 2, pushes: 1, gas: 3 },
  EQ: { code: 0x14, pops: 2, pushes: 1, gas: 3 },
  ISZERO: { code: 0x15, pops: 1, pushes: 1, gas: 3 },
  AND: { code: 0x16, pops: 2, pushes: 1, gas: 3 },
  OR: { code: 0x17, pops: 2, pushes: 1, gas: 3 },
  XOR: { code: 0x18, pops: 2, pushes: 1, gas: 3 },
  NOT: { code: 0x19, pops: 1, pushes: 1, gas: 3 },
  BYTE: { code: 0x1a, pops: 2, pushes: 1, gas: 3 },
  SHL: { code: 0x1b, pops: 2, pushes: 1, gas: 3 },
  SHR: { code: 0x1c, pops: 2, pushes: 1, gas: 3 },
  SAR: { code: 0x1d, pops: 2, pushes: 1, gas: 3 },
  CLZ: { code: 0x1e, pops: 1, pushes: 1, gas: 5, needs: "leadingZeros" },
  KECCAK256: { code: 0x20, pops: 2, pushes: 1, gas: 30 },
  ADDRESS: { code: 0x30, pops: 0, pushes: 1, gas: 2 },
  BALANCE: { code: 0x31, pops: 1, pushes: 1, gas: 100 },
  ORIGIN: { code: 0x32, pops: 0, pushes: 1, gas: 2 },
  CALLER: { code: 0x33, pops: 0, pushes: 1, gas: 2 },
  CALLVALUE: { code: 0x34, pops: 0, pushes: 1, gas: 2 },
  CALLDATALOAD: { code: 0x35, pops: 1, pushes: 1, gas: 3 },
  CALLDATASIZE: { code: 0x36, pops: 0, pushes: 1, gas: 2 },
  CALLDATACOPY: { code: 0x37, pops: 3, pushes: 0, gas: 3 },
  CODESIZE: { code: 0x38, pops: 0, pushes: 1, gas: 2 },
  CODECOPY: { code: 0x39, pops: 3, pushes: 0, gas: 3 },
  GASPRICE: { code: 0x3a, pops: 0, pushes: 1, gas: 2 },
  EXTCODESIZE: { code: 0x3b, pops: 1, pushes: 1, gas: 100 },
  EXTCODECOPY: { code: 0x3c, pops: 4, pushes: 0, gas: 100 },
  RETURNDATASIZE: { code: 0x3d, pops: 0, pushes: 1, gas: 2 },
  RETURNDATACOPY: { code: 0x3e, pops: 3, pushes: 0, gas: 3 },
  EXTCODEHASH: { code: 0x3f, pops: 1, pushes: 1, gas: 100 },
  BLOCKHASH: { code: 0x40, pops: 1, pushes: 1, gas: 20 },
  COINBASE: { code: 0x41, pops: 0, pushes: 1, gas: 2 },
  TIMESTAMP: { code: 0x42, pops: 0, pushes: 1, gas: 2 },
  NUMBER: { code: 0x43, pops: 0, pushes: 1, gas: 2 },
  PREVRANDAO: { code: 0x44, pops: 0, pushes: 1, gas: 2 },
  GASLIMIT: { code: 0x45, pops: 0, pushes: 1, gas: 2 },
  CHAINID: { code: 0x46, pops: 0, pushes: 1, gas: 2 },
  SELFBALANCE: { code: 0x47, pops: 0, pushes: 1, gas: 5 },
  BASEFEE: { code: 0x48, pops: 0, pushes: 1, gas: 2, needs: "baseFee" },
  BLOBHASH: { code: 0x49, pops: 1, pushes: 1, gas: 3, needs: "blobs" },
  BLOBBASEFEE: { code: 0x4a, pops: 0, pushes: 1, gas: 2, needs: "blobs" },
  POP: { code: 0x50, pops: 1, pushes: 0, gas: 2 },
  MLOAD: { code: 0x51, pops: 1, pushes: 1, gas: 3 },
  MSTORE: { code: 0x52, pops: 2, pushes: 0, gas: 3 },
  MSTORE8: { code: 0x53, pops: 2, pushes: 0, gas: 3 },
  SLOAD: { code: 0x54, pops: 1, pushes: 1, gas: 100 },
  SSTORE: { code: 0x55, pops: 2, pushes: 0, gas: 0 },
  JUMP: { code: 0x56, pops: 1, pushes: 0, gas: 8 },
  JUMPI: { code: 0x57, pops: 2, pushes: 0, gas: 10 },
  PC: { code: 0x58, pops: 0, pushes: 1, gas: 2 },
  MSIZE: { code: 0x59, pops: 0, pushes: 1, gas: 2 },
  GAS: { code: 0x5a, pops: 0, pushes: 1, gas: 2 },
  JUMPDEST: { code: 0x5b, pops: 0, pushes: 0, gas: 1 },
  TLOAD: { code: 0x5c, pops: 1, pushes: 1, gas: 100, needs: "transientStorage" },
  TSTORE: { code: 0x5d, pops: 2, pushes: 0, gas: 100, needs: "transientStorage" },
  MCOPY: { code: 0x5e, pops: 3, pushes: 0, gas: 3, needs: "memoryCopy" },
  PUSH0: { code: 0x5f, pops: 0, pushes: 1, gas: 2, needs: "push0" },
  CREATE: { code: 0xf0, pops: 3, pushes: 1, gas: 32000 },
  CALL: { code: 0xf1, pops: 7, pushes: 1, gas: 0 },
  CALLCODE: { code: 0xf2, pops: 7, pushes: 1, gas: 0 },
  RETURN: { code: 0xf3, pops: 2, pushes: 0, gas: 0, final: true },
  DELEGATECALL: { code: 0xf4, pops: 6, pushes: 1, gas: 0 },
  CREATE2: { code: 0xf5, pops: 4, pushes: 1, gas: 32000 },
  STATICCALL: { code: 0xfa, pops: 6, pushes: 1, gas: 0 },
  REVERT: { code: 0xfd, pops: 2, pushes: 0, gas: 0, final: true },
  INVALID: { code: 0xfe, pops: 0, pushes: 0, gas: 0, final: true },
  SELFDESTRUCT: { code: 0xff, pops: 1, pushes: 0, gas: 5000, final: true },
} satisfies Record<string, Facts>;

/** The number in a name such as PUSH2 or LOG3 is the opcode's `size`. */
const FAMILIES = {
  PUSH: { first: 1, last: 32, facts: (n: number): Facts => ({ code: 0x5f + n, pops: 0, pushes: 1, gas: 3 }) },
  DUP: { first: 1, last: 16, facts: (n: number): Facts => ({ code: 0x7f + n, pops: n, pushes: n + 1, gas: 3 }) },
  SWAP: { first: 1, last: 16, facts: (n: number): Facts => ({ code: 0x8f + n, pops: n + 1, pushes: n + 1, gas: 3 }) },
  LOG: {
    first: 0,
    last: 4,
    facts: (n: number): Facts => ({ code: 0xa0 + n, pops: n + 2, pushes: 0, gas: 375 * (n + 1) }),
  },
};

export type OpcodeName = keyof typeof SINGLES | keyof typeof FAMILIES;

export interface Opcode extends Facts {
  name: OpcodeName;
  size: number;
  /** In bytes, with what it pushes. */
  length: number;
}

/** Indexed by byte; `undefined` where the hardfork defines nothing. */
export type OpcodeTable = readonly (Opcode | undefined)[];

export function opcodesOf(hardfork: Hardfork = LATEST_HARDFORK): OpcodeTable {
  const table: (Opcode | undefined)[] = new Array(256).fill(undefined);
  const define = (name: string, { code, pops, pushes, gas, needs, final }: Facts, size: number): void => {
    if (needs !== undefined && !hardforkHas(hardfork, needs)) return;
    const length = name === "PUSH" ? 1 + size : 1;
    table[code] = { name: name as OpcodeName, code, pops, pushes, gas, needs, final, size, length };
  };
  for (const [name, facts] of Object.entries(SINGLES)) define(name, facts, 0);
  for (const [name, { first, last, facts }] of Object.entries(FAMILIES)) {
    for (let size = first; size <= last; size++) define(name, facts(size), size);
  }
  return table;
}

type Digit = 0 | 1 | 2 | 3 | 4 | 5 | 6 | 7 | 8 | 9;
type UpTo16 = Exclude<Digit, 0> | `1${0 | 1 | 2 | 3 | 4 | 5 | 6}`;
type UpTo32 = UpTo16 | 17 | 18 | 19 | `2${Digit}` | 30 | 31 | 32;
type Mnemonic = keyof typeof SINGLES | `PUSH${UpTo32}` | `${"DUP" | "SWAP"}${UpTo16}` | `LOG${0 | 1 | 2 | 3 | 4}`;

/** Each opcode's byte by its mnemonic, for code that reads or writes bytecode: `OP.JUMPDEST`, `OP.PUSH32`. */
export const OP = Object.fromEntries(
  opcodesOf().flatMap((opcode) => {
    if (opcode === undefined) return [];
    return [[opcode.name in FAMILIES ? `${opcode.name}${opcode.size}` : opcode.name, opcode.code]];
  }),
) as Readonly<Record<Mnemonic, number>>;

/** How many bytes follow this one as its operand. */
export function pushSize(byte: number): number {
  return byte >= OP.PUSH1 && byte <= OP.PUSH32 ? byte - OP.PUSH0 : 0;
}
