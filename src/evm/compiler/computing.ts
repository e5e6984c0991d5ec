/** Instructions that only compute. Narrow or constant operands are inlined, and the kernel does the general case. */

import { COMPARE_EQUAL, COMPARE_LESS, COMPARE_SIGNED_LESS, OPERANDS } from "../layout.ts";
import { I64 } from "./binary.ts";
import type { ImportName } from "./imports.ts";
import type { Machine } from "./machine.ts";
import { constant, i64, type Node } from "./node.ts";
import * as words from "./word.ts";
import { bitsOf, constantOf, constantWord, mapLimbs, narrowWord, type Word, ZERO } from "./word.ts";

/** Gets the operands from the top of the stack down, and returns what is pushed. */
export type InstructionWriter = (machine: Machine, operands: Word[], size: number) => Word | undefined;

function powerOfTwo(word: Word): number | undefined {
  const value = constantOf(word);
  return value !== undefined && value !== 0n && (value & (value - 1n)) === 0n ? bitsOf(word) - 1 : undefined;
}

/** Tells later instructions what the kernel's result cannot exceed. */
function limitedTo(bits: number, result: Word): Word {
  return mapLimbs((index) => {
    if (bits <= 64 * index) return ZERO;
    result[index].bits = Math.min(64, bits - 64 * index);
    return result[index];
  });
}

const products = new WeakMap<Word, { factors: Word[]; mayOverflow: Node }>();

function multiply(machine: Machine, [a, b]: Word[]): Word {
  const { code } = machine;
  const [left, right] = [constantOf(a), constantOf(b)];
  if (left !== undefined && right !== undefined) return constantWord(left * right);
  if (left !== undefined) return multiply(machine, [b, a]);
  const exponent = powerOfTwo(b);
  if (exponent !== undefined) return words.shift(code, a, -exponent);
  if (bitsOf(a) + bitsOf(b) <= 64) return narrowWord(code.multiply(a[0], b[0]));
  // Hand-optimised code selects by multiplying with a boolean.
  const [flag, value] = bitsOf(a) <= 1 ? [a, b] : [b, a];
  if (bitsOf(flag) <= 1) return mapLimbs((index) => code.select(code.wrap(flag[0]), value[index], ZERO));
  machine.passOperands([a, b]);
  const answer = code.call("multiply");
  const product = limitedTo(bitsOf(a) + bitsOf(b), words.loadWord(code, OPERANDS));
  products.set(product, { factors: [a, b], mayOverflow: code.and(answer, 1) });
  return product;
}

/** The factor that is not the divisor, if the dividend is a product of the two. */
function otherFactor(dividend: Word, divisor: Word): Word | undefined {
  const pair = products.get(dividend)?.factors ?? [];
  const index = pair.findIndex((factor) => factor === divisor || (constantOf(factor) ?? -1n) === constantOf(divisor));
  return index < 0 ? undefined : pair[1 - index];
}

/**
 * Solidity divides a product by one factor to see whether it overflowed. That gives the other factor, unless this
 * condition holds. A trace must leave before such a DIV if it does.
 */
export function overflowBeforeDivision(dividend: Word, divisor: Word): Node | undefined {
  return otherFactor(dividend, divisor) && products.get(dividend)?.mayOverflow;
}

/** For a divisor that is one limb times a power of two, as 1e18 and 1e27 are. */
function divideByConstant(machine: Machine, dividend: Word, divisor: Word): Word | undefined {
  const value = constantOf(divisor);
  const excess = Math.max(0, bitsOf(divisor) - 64);
  if (!value || BigInt.asUintN(excess, value) !== 0n) return undefined;
  const shift = 64 + excess - bitsOf(divisor);
  const normal = (value >> BigInt(excess)) << BigInt(shift);
  const reciprocal = ((1n << 128n) - 1n) / normal;
  const { code } = machine;
  machine.passOperands([words.shift(code, dividend, excess)]);
  const quotient = code.call("divideByConstant", constant(I64, normal), constant(I64, reciprocal), i64(shift));
  return limitedTo(bitsOf(dividend) - bitsOf(divisor) + 1, words.loadWord(code, quotient));
}

const SMALL_MODULUS_BITS = 28;

/** Sums each half limb times its place value, which has been reduced in advance. Eight such terms fit in a limb. */
function smallRemainder({ code }: Machine, word: Word, modulus: bigint): Node {
  const halves = word.flatMap((limb) => [code.and(limb, 0xffffffff), code.shiftRight(limb, 32)]);
  const terms = halves.map((half, index) => code.multiply(half, Number((1n << BigInt(32 * index)) % modulus)));
  return code.remainder(
    terms.reduce((sum, term) => code.add(sum, term)),
    i64(Number(modulus)),
  );
}

function division(name: "divide" | "modulo"): InstructionWriter {
  return (machine, [a, b]) => {
    const { code } = machine;
    const isQuotient = name === "divide";
    const exponent = powerOfTwo(b);
    if (exponent !== undefined) return isQuotient ? words.shift(code, a, exponent) : words.lowBits(code, a, exponent);
    const small = bitsOf(b) <= SMALL_MODULUS_BITS ? constantOf(b) : undefined;
    if (!isQuotient && small && bitsOf(a) > 64) return narrowWord(smallRemainder(machine, a, small));
    const factor = isQuotient ? otherFactor(a, b) : undefined;
    if (factor !== undefined) {
      const byZero = words.isZero(code, b);
      return mapLimbs((index) => code.select(byZero, ZERO, factor[index]));
    }
    if (bitsOf(a) > 64 || bitsOf(b) > 64) {
      const quotient = isQuotient ? divideByConstant(machine, a, b) : undefined;
      if (quotient !== undefined) return quotient;
      return limitedTo(isQuotient ? bitsOf(a) : Math.min(bitsOf(a), bitsOf(b)), machine.compute(name, a, b));
    }
    // Dividing by zero gives zero, where WebAssembly would trap.
    const byZero = code.isZero(b[0]);
    const divisor = code.select(byZero, i64(1), b[0]);
    return narrowWord(
      code.select(byZero, ZERO, isQuotient ? code.divide(a[0], divisor) : code.remainder(a[0], divisor)),
    );
  };
}

const EXPONENT_BYTE_COST = 50;

function exponentiate(machine: Machine, [a, b]: Word[]): Word {
  const { code } = machine;
  const [base, exponent] = [constantOf(a), constantOf(b)];
  if (base !== undefined && exponent !== undefined && exponent <= 256n) {
    machine.charge(EXPONENT_BYTE_COST * Math.ceil(bitsOf(b) / 8));
    return constantWord(base ** exponent);
  }
  machine.passOperands([a, b]);
  machine.charge(
    code.extend(code.multiply(code.shiftRight(code.add(code.call("operandBits"), 7), 3), EXPONENT_BYTE_COST)),
  );
  return machine.compute("exponentiate");
}

/** An instruction whose first operand is a count, of which all from `limit` up act alike. */
function counted(
  name: ImportName,
  limit: number,
  inline: (machine: Machine, word: Word, count: number) => Word,
): InstructionWriter {
  return (machine, [count, word]) => {
    const known = constantOf(count);
    if (known === undefined) return machine.compute(name, count, word);
    return inline(machine, word, known < limit ? Number(known) : limit);
  };
}

function truth(machine: Machine, condition: Node): Word {
  return narrowWord(machine.code.extend(condition));
}

function less(machine: Machine, a: Word, b: Word): Word {
  return truth(machine, machine.compared(COMPARE_LESS, a, b, words.isLess(machine.code, a, b)));
}

function signedLess(machine: Machine, a: Word, b: Word): Word {
  return truth(machine, machine.compared(COMPARE_SIGNED_LESS, a, b, words.isSignedLess(machine.code, a, b)));
}

function equal(machine: Machine, a: Word, b: Word): Node {
  return machine.compared(COMPARE_EQUAL, a, b, words.isEqual(machine.code, a, b));
}

export function testForZero(machine: Machine, word: Word): Node {
  machine.whenTested(() => equal(machine, word, narrowWord(ZERO)));
  return words.isZero(machine.code, word);
}

export const COMPUTING = {
  ADD: ({ code }, [a, b]) => words.add(code, a, b),
  MUL: multiply,
  SUB: (machine, [a, b]) => {
    machine.whenTested(() => equal(machine, a, b));
    return words.subtract(machine.code, a, b);
  },
  DIV: division("divide"),
  MOD: division("modulo"),
  SDIV: (machine, operands) => machine.compute("signedDivide", ...operands),
  SMOD: (machine, operands) => machine.compute("signedModulo", ...operands),
  ADDMOD: (machine, operands) => machine.compute("addModulo", ...operands),
  MULMOD: (machine, operands) => machine.compute("multiplyModulo", ...operands),
  EXP: exponentiate,
  SIGNEXTEND: counted("signExtend", 31, ({ code }, word, last) => words.extendSign(code, word, 8 * last + 8)),
  LT: (machine, [a, b]) => less(machine, a, b),
  GT: (machine, [a, b]) => less(machine, b, a),
  SLT: (machine, [a, b]) => signedLess(machine, a, b),
  SGT: (machine, [a, b]) => signedLess(machine, b, a),
  EQ: (machine, [a, b]) => truth(machine, equal(machine, a, b)),
  ISZERO: (machine, [a]) => truth(machine, testForZero(machine, a)),
  AND: ({ code }, [a, b]) => words.and(code, a, b),
  OR: ({ code }, [a, b]) => mapLimbs((index) => code.or(a[index], b[index])),
  XOR: (machine, [a, b]) => {
    machine.whenTested(() => equal(machine, a, b));
    return mapLimbs((index) => machine.code.xor(a[index], b[index]));
  },
  NOT: ({ code }, [a]) => words.not(code, a),
  BYTE: counted("selectByte", 32, ({ code }, word, index) =>
    words.lowBits(code, words.shift(code, word, 248 - 8 * index), 8),
  ),
  SHL: counted("shiftLeft", 256, ({ code }, word, count) => words.shift(code, word, -count)),
  SHR: counted("shiftRight", 256, ({ code }, word, count) => words.shift(code, word, count)),
  SAR: counted("shiftRightSigned", 256, ({ code }, word, count) =>
    words.shift(code, word, count, words.signOf(code, word[3])),
  ),
  CLZ: (machine, [a]) => {
    const { code } = machine;
    machine.passOperands([a, a]);
    return narrowWord(code.subtract(i64(256), code.extend(code.call("operandBits"))));
  },
} satisfies Record<string, InstructionWriter>;
