/** A template in the kernel's memory, as the compiler reads and marks it for one variant. */

import { hash } from "node:crypto";
import * as layout from "../layout.ts";
import type { Opcode, OpcodeTable } from "../opcodes.ts";
import { depthBeforeEnd } from "./lookahead.ts";
import { variantOffset } from "./machine.ts";

export class Template {
  readonly extent: number;
  readonly edgeBase: number;
  readonly #memory: DataView;
  readonly #opcodes: OpcodeTable;
  readonly #codeEnd: number;
  readonly #maskEnd: number;
  readonly #sites: number;
  readonly #ownSites: number;
  readonly #depths = new Map<number, number>();
  #fingerprint: string | undefined;

  constructor(memory: DataView, address: number, opcodes: OpcodeTable, variant: number) {
    this.#memory = memory;
    this.#opcodes = opcodes;
    this.extent = memory.getInt32(address + layout.TEMPLATE_EXTENT, true);
    this.edgeBase = memory.getInt32(address + layout.TEMPLATE_EDGE_BASE, true);
    this.#sites = address + layout.TEMPLATE_HEADER;
    this.#codeEnd = memory.getInt32(address + layout.TEMPLATE_CODE_END, true);
    this.#maskEnd = memory.getInt32(address + layout.TEMPLATE_MASK_END, true);
    this.#ownSites = this.#sites + variantOffset(variant);
  }

  /** It stands for all that a trace folds of the template, and is the same in any engine. */
  get fingerprint(): string {
    if (this.#fingerprint !== undefined) return this.#fingerprint;
    const bytesBelow = (end: number): Uint8Array => new Uint8Array(this.#memory.buffer, end - this.extent, this.extent);
    const bytes = Buffer.concat([bytesBelow(this.#codeEnd), bytesBelow(this.#maskEnd)]);
    // The mask is zero where the template's codes differ, and traces read such bytes from the running code.
    for (let at = bytes.indexOf(0, this.extent); at >= 0; at = bytes.indexOf(0, at + 1)) bytes[at - this.extent] = 0;
    this.#fingerprint = `${this.edgeBase} ${hash("sha256", bytes, "base64")}`;
    return this.#fingerprint;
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
    return this.#memory.getUint16(this.#sites + pc * layout.SITE_BYTES + counter, true);
  }

  surelyEnds(pc: number): boolean {
    return this.depthBeforeEnd(pc) < Number.POSITIVE_INFINITY;
  }

  depthBeforeEnd(pc: number): number {
    let depth = this.#depths.get(pc);
    if (depth === undefined) {
      depth = depthBeforeEnd(this, pc);
      this.#depths.set(pc, depth);
    }
    return depth;
  }
}
