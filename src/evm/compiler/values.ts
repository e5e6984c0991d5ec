/** Builds 32- and 64-bit expressions, folding constants and whatever the known widths make certain. */

import { I32, I64, type ValueType } from "./binary.ts";
import { constant, i32, i64, Node, NodeRole, Op, splitSum, widthOf } from "./node.ts";

// Distances from the opcode of addition, which are the same for both types.
const Arithmetic = { Add: 0, Sub: 1, Mul: 2, Div: 4, Rem: 6, And: 7, Or: 8, Xor: 9, Shl: 10, Sar: 11, Shr: 12 };

function like(node: Node, value: number): Node {
  return node.type === I32 ? i32(value) : i64(value);
}

function operand(a: Node, b: Node | number): Node {
  return typeof b === "number" ? like(a, b) : b;
}

function isAllOnes(node: Node, bits: number): boolean {
  return node.value !== undefined && node.bits >= bits && BigInt.asUintN(bits, ~node.value) === 0n;
}

export class LimbValues {
  /** The instructions of the block being built. */
  protected current: Node[] = [];

  protected append(role: NodeRole, op: number, type: ValueType | undefined, operands?: readonly Node[]): Node {
    const node = new Node(role, op, type, operands);
    this.current.push(node);
    return node;
  }

  #value(op: number, type: ValueType | undefined, operands: readonly Node[], bits: number): Node {
    const node = this.append(NodeRole.Value, op, type, operands);
    node.bits = Math.min(bits, node.bits);
    return node;
  }

  #arithmetic(operation: number, a: Node, b: Node, bits: number): Node {
    return this.#value((a.type === I32 ? Op.Add32 : Op.Add64) + operation, a.type, [a, b], bits);
  }

  /** The same value, hidden from folding. */
  opaque(a: Node): Node {
    return this.#value(Op.Identity, a.type, [a], a.bits);
  }

  add(a: Node, other: Node | number): Node {
    const b = operand(a, other);
    if (b.bits === 0) return a;
    if (a.value !== undefined) return b.value === undefined ? this.add(b, a) : constant(a.type, a.value + b.value);
    if (b.value !== undefined) {
      const [base, offset] = splitSum(a);
      // A guard may have taught more about the sum than is known of its base.
      if (base !== a && (a.bits > base.bits || a.type === I32))
        return this.add(base, constant(a.type, offset + b.value));
    }
    const sum = this.#arithmetic(Arithmetic.Add, a, b, Math.max(a.bits, b.bits) + 1);
    sum.pastFreePointer = sum.bits < 64 && (a.pastFreePointer || b.pastFreePointer);
    return sum;
  }

  subtract(a: Node, other: Node | number): Node {
    const b = operand(a, other);
    if (b.value !== undefined) return this.add(a, constant(a.type, -b.value));
    const [aBase, aOffset] = splitSum(a);
    const [bBase, bOffset] = splitSum(b);
    if (aBase === bBase) return constant(a.type, aOffset - bOffset);
    if (a.type === I64) return this.#arithmetic(Arithmetic.Sub, a, b, 64);
    // Constants move outward, where loads and stores take them as offsets.
    return this.add(this.#arithmetic(Arithmetic.Sub, aBase, bBase, 32), constant(I32, aOffset - bOffset));
  }

  multiply(a: Node, other: Node | number): Node {
    const b = operand(a, other);
    if (a.value !== undefined && b.value !== undefined) return constant(a.type, a.value * b.value);
    if (b.value === 1n) return a;
    return a.bits === 0 || b.bits === 0 ? like(a, 0) : this.#arithmetic(Arithmetic.Mul, a, b, a.bits + b.bits);
  }

  /** The divisor must not be zero. */
  divide(a: Node, b: Node): Node {
    return this.#arithmetic(Arithmetic.Div, a, b, a.bits);
  }

  remainder(a: Node, b: Node): Node {
    return this.#arithmetic(Arithmetic.Rem, a, b, Math.min(a.bits, b.bits));
  }

  and(a: Node, other: Node | number): Node {
    const b = operand(a, other);
    if (a.value !== undefined && b.value !== undefined) return constant(a.type, a.value & b.value);
    if (a.bits === 0 || b.bits === 0) return like(a, 0);
    if (a === b || isAllOnes(b, a.bits)) return a;
    return isAllOnes(a, b.bits) ? b : this.#arithmetic(Arithmetic.And, a, b, Math.min(a.bits, b.bits));
  }

  or(a: Node, b: Node): Node {
    if (a.bits === 0 || a === b) return b;
    if (b.bits === 0) return a;
    if (a.value !== undefined && b.value !== undefined) return constant(a.type, a.value | b.value);
    return this.#arithmetic(Arithmetic.Or, a, b, Math.max(a.bits, b.bits));
  }

  xor(a: Node, other: Node | number): Node {
    const b = operand(a, other);
    if (a.bits === 0) return b;
    if (b.bits === 0) return a;
    if (a === b) return like(a, 0);
    if (a.value !== undefined && b.value !== undefined) return constant(a.type, a.value ^ b.value);
    return this.#arithmetic(Arithmetic.Xor, a, b, Math.max(a.bits, b.bits));
  }

  shiftLeft(a: Node, count: number): Node {
    if (count >= widthOf(a.type)) return like(a, 0);
    if (count === 0 || a.bits === 0) return a;
    if (a.value !== undefined) return constant(a.type, a.value << BigInt(count));
    return this.#arithmetic(Arithmetic.Shl, a, like(a, count), a.bits + count);
  }

  shiftRight(a: Node, count: number): Node {
    if (count >= a.bits) return like(a, 0);
    if (count === 0) return a;
    if (a.value !== undefined) return constant(a.type, a.value >> BigInt(count));
    return this.#arithmetic(Arithmetic.Shr, a, like(a, count), a.bits - count);
  }

  shiftRightSigned(a: Node, count: number): Node {
    if (a.bits < 64 || count === 0) return this.shiftRight(a, count);
    if (a.value !== undefined) return constant(I64, BigInt.asIntN(64, a.value) >> BigInt(count));
    return this.#arithmetic(Arithmetic.Sar, a, i64(count), 64);
  }

  isZero(a: Node): Node {
    if (a.value !== undefined) return i32(Number(a.bits === 0));
    if (a.op === Op.Extend) return this.isZero(a.operands[0]);
    if (a.op === Op.IsZero32 && a.operands[0].bits === 1) return a.operands[0];
    return this.#value(a.type === I32 ? Op.IsZero32 : Op.IsZero64, I32, [a], 1);
  }

  isNonzero(a: Node): Node {
    return this.isZero(this.isZero(a));
  }

  equal(a: Node, other: Node | number): Node {
    const b = operand(a, other);
    if (a === b) return i32(1);
    if (a.bits === 0 || b.bits === 0) return this.isZero(this.or(a, b));
    if (a.value !== undefined && b.value !== undefined) return i32(Number(a.value === b.value));
    return this.#value(a.type === I32 ? Op.Equal32 : Op.Equal64, I32, [a, b], 1);
  }

  /** Unsigned less-than. */
  below(a: Node, other: Node | number): Node {
    const b = operand(a, other);
    if (b.bits === 0 || a === b) return i32(0);
    if (a.bits === 0) return this.isNonzero(b);
    if (a.value !== undefined && b.value !== undefined) return i32(Number(a.value < b.value));
    if (b.value !== undefined && b.bits > a.bits) return i32(1);
    if (a.value !== undefined && (a.bits > b.bits || isAllOnes(a, b.bits))) return i32(0);
    const [aBase, aOffset] = splitSum(a);
    const [bBase, bOffset] = splitSum(b);
    const cannotWrap = a.type === I64 && aBase.bits < 63 && (aOffset | bOffset) >> 62n === 0n;
    if (aBase === bBase && cannotWrap) return i32(Number(aOffset < bOffset));
    return this.#value(a.type === I32 ? Op.Below32 : Op.Below64, I32, [a, b], 1);
  }

  /** Signed less-than, of 64-bit values. */
  less(a: Node, other: Node | number): Node {
    const b = operand(a, other);
    if (a.bits < 64 && b.bits < 64) return this.below(a, b);
    if (a.value === undefined || b.value === undefined) return this.#value(Op.Less64, I32, [a, b], 1);
    return i32(Number(BigInt.asIntN(64, a.value) < BigInt.asIntN(64, b.value)));
  }

  select(condition: Node, a: Node, b: Node): Node {
    if (condition.value !== undefined) return condition.bits === 0 ? b : a;
    if (a === b || (a.value !== undefined && a.value === b.value)) return a;
    return this.#value(Op.Select, a.type, [a, b, condition], Math.max(a.bits, b.bits));
  }

  extend(a: Node): Node {
    return a.value === undefined ? this.#value(Op.Extend, I64, [a], a.bits) : constant(I64, a.value);
  }

  wrap(a: Node): Node {
    if (a.value !== undefined) return constant(I32, a.value);
    if (a.op === Op.Extend) return a.operands[0];
    const [base, offset] = splitSum(a);
    return base === a ? this.#value(Op.Wrap, I32, [a], a.bits) : this.add(this.wrap(base), constant(I32, offset));
  }
}
