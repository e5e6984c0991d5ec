/** A template in the kernel's memory, as the compiler reads and marks it for one variant. */

import * as layout from "../layout.ts";
import type { Opcode, OpcodeTable } from "../opcodes.ts";
import { variantOffset } from "./machine.ts";

/** How far to follow a path in the hope that it ends the frame. */
const LOOKAHEAD = 200;

export class Template {
  readonly extent: number;
  readonly edgeBase: number;
  readonly sites: number;
  readonly #memory: DataView;
  readonly #opcodes: OpcodeTable;
  readonly #codeEnd: number;
  readonly #ownSites: number;
  readonly #depths = new Map<number, number>();

  constructor(memory: DataView, address: number, opcodes: OpcodeTable, variant: number) {
    this.#memory = memory;
    this.#opcodes = opcodes;
    this.extent = memory.getInt32(address + layout.TEMPLATE_EXTENT, true);
    this.edgeBase = memory.getInt32(address + layout.TEMPLATE_EDGE_BASE, true);
    this.sites = address + layout.TEMPLATE_HEADER;
    this.#codeEnd = memory.getInt32(address + layout.TEMPLATE_CODE_END, true);
    this.#ownSites = this.sites + variantOffset(variant);
  }

  #site(pc: number): number {
    return this.#ownSites + pc * layout.SITE_BYTES;
  }

  opcodeAt(pc: number): Opcode | undefined {
    return this.#opcodes[this.#memory.getUint8(this.#codeEnd - 1 - pc)];
  }

  /** What the PUSH at this pc pushes. */
  immediateAt(pc: number, size: number): bigint {
    const start = this.#codeEnd - 1 - pc - size;
    let value = 0n;
    for (let at = (size - 1) & ~7; at >= 0; at -= 8)
      value = (value << 64n) | this.#memory.getBigUint64(start + at, true);
    return BigInt.asUintN(8 * size, value);
  }

  hasFlag(pc: number, flag: number): boolean {
    return (this.#memory.getUint8(this.#site(pc) + layout.SITE_ENTRY) & flag) !== 0;
  }

  /** The value as a pc, if a jump to it is valid. */
  destination(value: bigint | undefined): number | undefined {
    const isValid = value !== undefined && value < this.extent && this.hasFlag(Number(value), layout.SITE_JUMPDEST);
    return isValid ? Number(value) : undefined;
  }

  hasTrace(pc: number): boolean {
    return this.#memory.getUint32(this.#site(pc) + layout.SITE_ENTRY, true) >>> layout.SITE_INDEX_SHIFT !== 0;
  }

  setTrace(pc: number, tableIndex: number): void {
    const entry = this.#site(pc) + layout.SITE_ENTRY;
    this.#memory.setUint32(entry, (tableIndex << layout.SITE_INDEX_SHIFT) | this.#memory.getUint8(entry), true);
  }

  heatAt(pc: number): number {
    return this.#memory.getUint16(this.#site(pc) + layout.SITE_HEAT, true);
  }

  cool(pc: number): void {
    this.#memory.setUint16(this.#site(pc) + layout.SITE_HEAT, 0, true);
  }

  branchCount(pc: number, taken: boolean): number {
    const counter = layout.SITE_BRANCH_COUNT + Number(taken) * layout.SITE_VARIANT_STRIDE;
    return this.#memory.getUint16(this.sites + pc * layout.SITE_BYTES + counter, true);
  }

  /** How many stack slots the path from this pc looks at, if it surely ends the frame, as a failed check does. */
  depthBeforeEnd(pc: number): number {
    let depth = this.#depths.get(pc);
    if (depth === undefined) {
      depth = this.#follow(pc);
      this.#depths.set(pc, depth);
    }
    return depth;
  }

  #follow(start: number): number {
    const stack: (number | undefined)[] = [];
    let depth = 0;
    let pc: number | undefined = start;
    for (let steps = 0; steps < LOOKAHEAD && pc !== undefined; steps++) {
      const opcode = this.opcodeAt(pc);
      if (opcode === undefined) return depth;
      for (; stack.length < opcode.pops; depth++) stack.unshift(undefined);
      if (opcode.final) return depth;
      const operands = stack.splice(stack.length - opcode.pops);
      const top = operands.at(-1);
      if (opcode.name === "JUMPI") break;
      if (opcode.name === "DUP") stack.push(...operands, operands[0]);
      else if (opcode.name === "SWAP") stack.push(top, ...operands.slice(1, -1), operands[0]);
      else if (opcode.name === "PUSH" && opcode.size <= 3)
        stack.push(this.destination(this.immediateAt(pc, opcode.size)));
      else if (opcode.pushes > 0) stack.push(undefined);
      pc = opcode.name === "JUMP" ? top : pc + opcode.length;
    }
    return Number.POSITIVE_INFINITY;
  }
}
