/** One WebAssembly instruction, with the instructions that give its operands. */

import { I32, I64, type ValueType } from "./binary.ts";

/** A value is computed where it is needed; a load stays in its place unless it is unused; an effect always stays. */
export const NodeRole = { Constant: 0, Parameter: 1, Value: 2, Load: 3, Effect: 4 } as const;
export type NodeRole = (typeof NodeRole)[keyof typeof NodeRole];

export const Op = {
  Block: 0x02,
  Loop: 0x03,
  If: 0x04,
  Else: 0x05,
  End: 0x0b,
  Branch: 0x0c,
  BranchIf: 0x0d,
  BranchTable: 0x0e,
  Return: 0x0f,
  Call: 0x10,
  CallIndirect: 0x11,
  TailCall: 0x12,
  TailCallIndirect: 0x13,
  Drop: 0x1a,
  Select: 0x1b,
  LocalGet: 0x20,
  LocalSet: 0x21,
  Load32: 0x28,
  Load64: 0x29,
  Load8: 0x2d,
  Load16: 0x2f,
  Store32: 0x36,
  Store64: 0x37,
  Store8: 0x3a,
  Store16: 0x3b,
  Constant32: 0x41,
  Constant64: 0x42,
  IsZero32: 0x45,
  IsZero64: 0x50,
  Below32: 0x49,
  Below64: 0x54,
  Equal32: 0x46,
  Equal64: 0x51,
  Less64: 0x53,
  Add32: 0x6a,
  Add64: 0x7c,
  Wrap: 0xa7,
  Extend: 0xad,
  // Not single instructions.
  Identity: 0x100,
  StoreZeros: 0x101,
  SetParameters: 0x102,
  CallUnless: 0x103,
} as const;

const NO_OPERANDS: readonly Node[] = [];

export class Node {
  readonly role: NodeRole;
  readonly op: number;
  readonly type: ValueType | undefined;
  readonly operands: readonly Node[];
  /** An offset, a function or a parameter. */
  immediate = 0;
  /** A constant's value, unsigned. */
  value: bigint | undefined = undefined;
  /** The value is below 2 to this power. */
  bits: number;
  /** As a memory offset, it lies past Solidity's free memory pointer. */
  pastFreePointer = false;
  /** Whether a branch's condition nearly always holds, or nearly never. */
  likely: boolean | undefined = undefined;
  body: Node[] | undefined = undefined;
  targets: readonly Node[] = NO_OPERANDS;
  uses = 0;
  local = -1;

  constructor(role: NodeRole, op: number, type: ValueType | undefined, operands: readonly Node[] = NO_OPERANDS) {
    this.role = role;
    this.op = op;
    this.type = type;
    this.operands = operands;
    this.bits = widthOf(type);
  }
}

export function widthOf(type: ValueType | undefined): number {
  return type === I32 ? 32 : 64;
}

export function constant(type: ValueType | undefined, value: bigint): Node {
  const node = new Node(NodeRole.Constant, type === I32 ? Op.Constant32 : Op.Constant64, type);
  node.value = BigInt.asUintN(widthOf(type), value);
  const high = Number(node.value >> 32n);
  node.bits = high === 0 ? 32 - Math.clz32(Number(node.value)) : 64 - Math.clz32(high);
  return node;
}

const MAX_KNOWN_CONSTANTS = 1 << 14;

/** The same few addresses and offsets come up all the time, and a bigint is slow to make. */
function constantsOf(type: ValueType): (value: number) => Node {
  const known = new Map<number, Node>();
  return (value) => {
    let node = known.get(value);
    if (node === undefined) {
      if (known.size === MAX_KNOWN_CONSTANTS) known.clear();
      node = constant(type, BigInt(value));
      known.set(value, node);
    }
    return node;
  };
}

export const i32 = constantsOf(I32);
export const i64 = constantsOf(I64);

/** A sum of a value and a constant, taken apart. */
export function splitSum(node: Node): [base: Node, offset: bigint] {
  const offset = node.op === Op.Add32 || node.op === Op.Add64 ? node.operands[1].value : undefined;
  return offset === undefined ? [node, 0n] : [node.operands[0], offset];
}
