/**
 * Turns a built function into bytes. What nothing uses is dropped, a value that is used once is computed there, and
 * the others get a local until their last use: V8's compile time grows with the number of locals.
 */

import { type Body, ByteWriter, I32, I64, V128 } from "./binary.ts";
import type { Builder } from "./builder.ts";
import { type Node, NodeRole, Op } from "./node.ts";

const NO_RESULT = 0x40;
const SIMD_PREFIX = 0xfd;
const SIMD_STORE = 0x0b;

function countUse(node: Node): void {
  if (node.role <= NodeRole.Parameter || node.uses++ > 0 || node.role === NodeRole.Effect) return;
  for (const operand of node.operands) countUse(operand);
}

function countUses(body: readonly Node[]): void {
  for (const node of body) {
    if (node.role !== NodeRole.Effect) continue;
    for (const operand of node.operands) countUse(operand);
    if (node.body !== undefined) countUses(node.body);
  }
}

class FunctionEncoder {
  readonly #out = new ByteWriter();
  /** A vector that is never set, and so stays zero. */
  readonly #zeros: number;
  readonly #localTypes: number[] = [V128];
  readonly #free32: number[] = [];
  readonly #free64: number[] = [];
  readonly #labels: Node[] = [];
  readonly #hints: Body["hints"] = [];

  constructor(parameterCount: number) {
    this.#zeros = parameterCount;
  }

  #push(node: Node): void {
    const out = this.#out;
    if (node.value !== undefined) {
      out.byte(node.op);
      if (node.bits < 32 || node.type === I32) out.signed(Number(node.value) | 0);
      else out.signedWide(BigInt.asIntN(64, node.value));
    } else if (node.role === NodeRole.Parameter) out.byte(Op.LocalGet).byte(node.immediate);
    else if (node.local < 0) this.#instruction(node);
    else {
      out.byte(Op.LocalGet).unsigned(node.local);
      if (--node.uses === 0) (node.type === I32 ? this.#free32 : this.#free64).push(node.local);
    }
  }

  #keep(node: Node): void {
    const free = (node.type === I32 ? this.#free32 : this.#free64).pop();
    node.local = free ?? this.#zeros + this.#localTypes.push(node.type === I32 ? I32 : I64) - 1;
    this.#out.byte(Op.LocalSet).unsigned(node.local);
  }

  #depthOf(label: Node): number {
    return this.#labels.length - 1 - this.#labels.lastIndexOf(label);
  }

  #hint({ likely }: Node): void {
    if (likely !== undefined) this.#hints.push({ offset: this.#out.length, likely });
  }

  #callUnless(node: Node): void {
    this.#push(node.operands[0]);
    this.#hint(node);
    this.#out.byte(Op.If).byte(I32);
    this.#push(node.operands[1]);
    this.#out.byte(Op.Else);
    this.#push(node.operands[2]);
    this.#out.byte(Op.Call).unsigned(node.immediate).byte(Op.End);
  }

  #instruction(node: Node): void {
    const out = this.#out;
    const op = node.op;
    if (op === Op.CallUnless) {
      this.#callUnless(node);
      return;
    }
    for (const operand of node.operands) this.#push(operand);
    this.#hint(node);
    if (op < Op.Identity) out.byte(op);
    if (op >= Op.Load32 && op <= Op.Store16) out.byte(0).unsigned(node.immediate);
    else if (node.role === NodeRole.Effect) this.#immediates(node);
  }

  #immediates(node: Node): void {
    const out = this.#out;
    switch (node.op) {
      case Op.Block:
      case Op.Loop:
      case Op.If:
        out.byte(NO_RESULT);
        this.#labels.push(node);
        this.statements(node.body ?? []);
        this.#labels.pop();
        out.byte(Op.End);
        break;
      case Op.Call:
      case Op.TailCall:
        out.unsigned(node.immediate);
        break;
      case Op.CallIndirect:
      case Op.TailCallIndirect:
        out.byte(0).byte(0);
        break;
      case Op.StoreZeros:
        out.byte(Op.LocalGet).byte(this.#zeros).byte(SIMD_PREFIX).byte(SIMD_STORE).byte(0).unsigned(node.immediate);
        break;
      case Op.SetParameters:
        for (let index = node.operands.length - 1; index >= 0; index--) out.byte(Op.LocalSet).byte(index);
        break;
      default:
        if (node.op === Op.BranchTable) out.unsigned(node.targets.length - 1);
        for (const label of node.targets) out.unsigned(this.#depthOf(label));
    }
  }

  statements(body: readonly Node[]): void {
    for (const node of body) {
      if (node.role !== NodeRole.Effect && node.uses < (node.role === NodeRole.Load ? 1 : 2)) continue;
      this.#instruction(node);
      if (node.uses > 0) this.#keep(node);
      else if (node.type !== undefined) this.#out.byte(Op.Drop);
    }
  }

  finish(): Body {
    const whole = new ByteWriter().unsigned(this.#localTypes.length);
    for (const type of this.#localTypes) whole.byte(1).byte(type);
    for (const hint of this.#hints) hint.offset += whole.length;
    return { bytes: whole.bytes(this.#out.view()).byte(Op.End).view(), hints: this.#hints };
  }
}

export function encodeFunction(builder: Builder): Body {
  countUses(builder.body);
  const encoder = new FunctionEncoder(builder.parameters.length);
  encoder.statements(builder.body);
  return encoder.finish();
}
