/** The 256-bit operations too long to inline. Each reads OPERANDS and returns the address of its result. */

import { OPERANDS, WORD } from "../layout";
import { divideLong, multiplyHigh, multiplyWide, QUOTIENT, REMAINDER } from "./division";
import {
  addWords,
  bitLength,
  copyWord,
  equals,
  fitsLimb,
  GOLDEN_RATIO,
  isNegative,
  setLimbs,
  setWord,
  subtractWords,
} from "./words";

const A = OPERANDS;
const B = OPERANDS + WORD;
const C = OPERANDS + 2 * WORD;
const ZERO = i32(memory.data(WORD));
const WIDE = i32(memory.data(2 * WORD + 8));

function multiplyInto(to: i32, a: i32, b: i32): void {
  const a0 = load<u64>(a);
  const a1 = load<u64>(a, 8);
  const b0 = load<u64>(b);
  const b1 = load<u64>(b, 8);
  let l1 = multiplyHigh(a0, b0);
  if (fitsLimb(a) && fitsLimb(b)) {
    setLimbs(to, a0 * b0, l1, 0, 0);
    return;
  }
  const a2 = load<u64>(a, 16);
  const b2 = load<u64>(b, 16);
  l1 += a0 * b1;
  let l2 = u64(l1 < a0 * b1) + multiplyHigh(a0, b1);
  l1 += a1 * b0;
  const upper = u64(l1 < a1 * b0) + multiplyHigh(a1, b0);
  l2 += upper;
  let l3 = u64(l2 < upper);
  l2 += a1 * b1;
  l3 += u64(l2 < a1 * b1) + multiplyHigh(a1, b1) + a0 * load<u64>(b, 24) + load<u64>(a, 24) * b0;
  if ((a2 | b2) !== 0) {
    l2 += a0 * b2;
    l3 += u64(l2 < a0 * b2) + multiplyHigh(a0, b2) + a1 * b2;
    l2 += a2 * b0;
    l3 += u64(l2 < a2 * b0) + multiplyHigh(a2, b0) + a2 * b1;
  }
  setLimbs(to, a0 * b0, l1, l2, l3);
}

/** Returns the address of the product, plus 1 if it may have overflowed. */
export function multiply(): i32 {
  const areNarrow = (load<u64>(A, 16) | load<u64>(A, 24) | load<u64>(B, 16) | load<u64>(B, 24)) === 0;
  const mayOverflow = !areNarrow && bitLength(A) + bitLength(B) > 256;
  multiplyInto(A, A, B);
  return A + i32(mayOverflow);
}

function divideOperands(): void {
  const divisor = load<u64>(B);
  if (fitsLimb(A) && fitsLimb(B) && divisor !== 0) {
    const quotient = load<u64>(A) / divisor;
    setWord(QUOTIENT, quotient);
    setWord(REMAINDER, load<u64>(A) - quotient * divisor);
  } else divideLong(A, false, B);
}

/** Dividend, divisor and quotient. An empty slot is right too, as 0 / 0 is 0. */
const KNOWN_QUOTIENTS = i32(memory.data(256 * 3 * WORD));

/** Fixed-point code works out the same rates and overflow bounds several times in a transaction. */
export function divide(): i32 {
  if (fitsLimb(A)) {
    divideOperands();
    return QUOTIENT;
  }
  const hash = (load<u64>(A) + load<u64>(A, 8) + rotl(load<u64>(B), 29)) * GOLDEN_RATIO;
  const known = KNOWN_QUOTIENTS + 3 * WORD * i32(hash >> 56);
  if (!equals(known, A) || !equals(known + WORD, B)) {
    divideLong(A, false, B);
    copyWord(known, A);
    copyWord(known + WORD, B);
    copyWord(known + 2 * WORD, QUOTIENT);
  }
  return known + 2 * WORD;
}

export function modulo(): i32 {
  divideOperands();
  return REMAINDER;
}

function negateIf(word: i32, condition: bool): i32 {
  if (condition) subtractWords(word, ZERO, word);
  return word;
}

function divideMagnitudes(): void {
  negateIf(A, isNegative(A));
  negateIf(B, isNegative(B));
  divideOperands();
}

export function signedDivide(): i32 {
  const negative = isNegative(A) !== isNegative(B);
  divideMagnitudes();
  return negateIf(QUOTIENT, negative);
}

export function signedModulo(): i32 {
  const negative = isNegative(A);
  divideMagnitudes();
  return negateIf(REMAINDER, negative);
}

export function addModulo(): i32 {
  setWord(WIDE + WORD, u64(addWords(WIDE, A, B)));
  divideLong(WIDE, true, C);
  return REMAINDER;
}

function isAllOnes(word: i32): bool {
  return (load<i64>(word) & load<i64>(word, 8) & load<i64>(word, 16) & load<i64>(word, 24)) === -1;
}

export function multiplyModulo(): i32 {
  // Every full-precision mulDiv reduces by 2^256 - 1, which leaves a product of one word nearly always as it is.
  if (isAllOnes(C) && bitLength(A) + bitLength(B) < 256) return multiply();
  multiplyWide(WIDE, A, B);
  divideLong(WIDE, true, C);
  return REMAINDER;
}

export function exponentiate(): i32 {
  setWord(C, 1);
  for (let bit = bitLength(B) - 1; bit >= 0; bit--) {
    multiplyInto(C, C, C);
    if ((load<u8>(B + (bit >> 3)) >> u8(bit & 7)) & 1) multiplyInto(C, C, A);
  }
  return C;
}

/** The first operand, or `limit` if that is smaller. */
function amount(limit: i32): i32 {
  return fitsLimb(A) && load<u64>(A) < u64(limit) ? i32(load<u64>(A)) : limit;
}

/** Takes the word that starts `bits` into WIDE. */
function extract(bits: i32): i32 {
  const from = WIDE + (bits >> 6) * 8;
  const shift = u64(bits & 63);
  for (let at = 0; at < WORD; at += 8) {
    store<u64>(A + at, (load<u64>(from + at) >> shift) | ((load<u64>(from + at, 8) << 1) << (63 - shift)));
  }
  return A;
}

export function shiftLeft(): i32 {
  setWord(WIDE, 0);
  copyWord(WIDE + WORD, B);
  return extract(256 - amount(256));
}

function shiftInFromLeft(fill: u64): i32 {
  copyWord(WIDE, B);
  setLimbs(WIDE + WORD, fill, fill, fill, fill);
  return extract(amount(256));
}

export function shiftRight(): i32 {
  return shiftInFromLeft(0);
}

export function shiftRightSigned(): i32 {
  return shiftInFromLeft(u64(load<i64>(B, 24) >> 63));
}

export function selectByte(): i32 {
  const index = amount(WORD);
  setWord(A, index < WORD ? u64(load<u8>(B + 31 - index)) : 0);
  return A;
}

export function signExtend(): i32 {
  const last = amount(31);
  const fill = load<i8>(B + last) >> 7;
  for (let at = last + 1; at < WORD; at++) store<i8>(B + at, fill);
  return B;
}

/** The bit length of the second operand, which is the exponent of EXP. */
export function operandBits(): i32 {
  return bitLength(B);
}
