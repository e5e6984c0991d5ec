/** A 256-bit word at compile time: four 64-bit limbs, least significant first, each a constant or a value. */

import { I64 } from "./binary.ts";
import type { Builder, CodePlace } from "./builder.ts";
import { constant, i32, i64, type Node } from "./node.ts";

/** A guard may replace limbs with what it has proved, which every copy of the word then knows. */
export type Word = Node[];

export const ZERO = i64(0);
const ALL_ONES = i64(-1);

export function mapLimbs(limb: (index: number) => Node): Word {
  return [limb(0), limb(1), limb(2), limb(3)];
}

export function narrowWord(limb: Node): Word {
  return [limb, ZERO, ZERO, ZERO];
}

export function constantWord(value: bigint): Word {
  if (value >= 0n && value <= 0xffffffffn) return narrowWord(i64(Number(value)));
  return mapLimbs((index) => constant(I64, value >> BigInt(64 * index)));
}

export function bitsOf(word: Word): number {
  for (let index = 3; index > 0; index--) if (word[index].bits > 0) return 64 * index + word[index].bits;
  return word[0].bits;
}

export function constantOf(word: Word): bigint | undefined {
  let value = 0n;
  for (let index = 3; index >= 0; index--) {
    const limb = word[index].value;
    if (limb === undefined) return undefined;
    value = value === 0n ? limb : (value << 64n) | limb;
  }
  return value;
}

export function loadWord(code: Builder, place: CodePlace, offset = 0): Word {
  return mapLimbs((index) => code.load64(place, offset + 8 * index));
}

export function storeWord(code: Builder, place: CodePlace, word: Word, offset = 0): void {
  for (let index = 0; index < 4; index++) {
    if (index % 2 === 0 && word[index].bits + word[index + 1].bits === 0) code.storeZeros(place, offset + 8 * index++);
    else code.store(place, word[index], offset + 8 * index);
  }
}

/** Zero exactly when the word fits its lowest limb. */
export function upperLimbs(code: Builder, word: Word): Node {
  return code.or(code.or(word[1], word[2]), word[3]);
}

/** The lowest limb if the word is below the limit, and otherwise the limit. */
export function clamp(code: Builder, word: Word, limit: Node): Node {
  return code.select(code.and(code.isZero(upperLimbs(code, word)), code.below(word[0], limit)), word[0], limit);
}

export function isZero(code: Builder, word: Word): Node {
  return code.isZero(code.or(word[0], upperLimbs(code, word)));
}

export function isEqual(code: Builder, a: Word, b: Word): Node {
  if (bitsOf(a) <= 64 && bitsOf(b) <= 64) return code.equal(a[0], b[0]);
  const difference = mapLimbs((index) => code.xor(a[index], b[index]));
  return isZero(code, difference);
}

/** Compares the lowest `count` limbs, by picking the highest pair that differs. */
function isBelow(code: Builder, a: Word, b: Word, count: number): Node {
  const aUpper = a.slice(1, count).reduce((all, limb) => code.or(all, limb));
  const bUpper = b.slice(1, count).reduce((all, limb) => code.or(all, limb));
  if (bUpper.bits === 0) return code.and(code.isZero(aUpper), code.below(a[0], b[0]));
  if (aUpper.bits === 0) return code.or(code.isNonzero(bUpper), code.below(a[0], b[0]));
  let left = a[0];
  let right = b[0];
  for (let index = 1; index < count; index++) {
    left = code.select(code.equal(a[index], b[index]), left, a[index]);
    right = code.select(code.equal(a[index], b[index]), right, b[index]);
  }
  return code.below(left, right);
}

export function isLess(code: Builder, a: Word, b: Word): Node {
  return isBelow(code, a, b, 4);
}

export function isSignedLess(code: Builder, a: Word, b: Word): Node {
  if (a[3].bits < 64 && b[3].bits < 64) return isBelow(code, a, b, 4);
  return code.select(code.equal(a[3], b[3]), isBelow(code, a, b, 3), code.less(a[3], b[3]));
}

function carryOf(code: Builder, sum: Node, a: Node, b: Node): Node {
  if (a.bits === 0 || b.bits === 0 || Math.max(a.bits, b.bits) < 64) return i32(0);
  return code.below(sum, b.value === undefined ? a : b);
}

export function add(code: Builder, a: Word, b: Word): Word {
  let carry = ZERO;
  return mapLimbs((index) => {
    const partial = code.add(a[index], b[index]);
    const sum = code.add(partial, carry);
    carry = code.extend(code.or(carryOf(code, partial, a[index], b[index]), carryOf(code, sum, partial, carry)));
    return sum;
  });
}

export function subtract(code: Builder, a: Word, b: Word): Word {
  let borrow = ZERO;
  return mapLimbs((index) => {
    const partial = code.subtract(a[index], b[index]);
    const difference = code.subtract(partial, borrow);
    borrow = code.extend(code.or(code.below(a[index], b[index]), code.below(partial, borrow)));
    return difference;
  });
}

export function not(code: Builder, word: Word): Word {
  return mapLimbs((index) => code.xor(word[index], ALL_ONES));
}

export function and(code: Builder, a: Word, b: Word): Word {
  return mapLimbs((index) => code.and(a[index], b[index]));
}

export function lowBits(code: Builder, word: Word, count: number): Word {
  return and(code, word, constantWord((1n << BigInt(count)) - 1n));
}

/** Shifts right by a count that may be negative. `fill` is what lies above the word. */
export function shift(code: Builder, word: Word, count: number, fill: Node = ZERO): Word {
  const limb = (index: number): Node => (index < 0 ? ZERO : (word[index] ?? fill));
  const [whole, part] = [count >> 6, count & 63];
  return mapLimbs((index) => {
    if (index + whole > 3) return fill;
    return code.or(code.shiftRight(limb(index + whole), part), code.shiftLeft(limb(index + whole + 1), 64 - part));
  });
}

export function signOf(code: Builder, limb: Node): Node {
  return code.shiftRightSigned(limb, 63);
}

/** Extends the sign of the lowest `bits` bits. */
export function extendSign(code: Builder, word: Word, bits: number): Word {
  if (bitsOf(word) < bits) return word;
  const last = (bits - 1) >> 6;
  const spare = 64 * (last + 1) - bits;
  const top = code.shiftRightSigned(code.shiftLeft(word[last], spare), spare);
  const fill = signOf(code, top);
  return mapLimbs((index) => (index < last ? word[index] : index === last ? top : fill));
}
