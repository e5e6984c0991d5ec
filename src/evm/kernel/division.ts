/**
 * Long multiplication and division on 64-bit limbs. Division is Knuth's algorithm D with each quotient limb found by
 * a reciprocal (Möller and Granlund, "Improved division by invariant integers"), as WebAssembly cannot divide 128 bits.
 */

import { OPERANDS } from "../layout";
import { copyWord, GOLDEN_RATIO, setLimbs, setWord } from "./words";

export const QUOTIENT = i32(memory.data(72));
export const REMAINDER = i32(memory.data(32));
const DIVIDEND = i32(memory.data(80));
const DIVISOR = i32(memory.data(40));
const RECIPROCALS = i32(memory.data(64 * 16));
const HALF_MASK: u64 = 0xffffffff;

export function multiplyHigh(a: u64, b: u64): u64 {
  const middle = (a >> 32) * (b & HALF_MASK) + (((a & HALF_MASK) * (b & HALF_MASK)) >> 32);
  const cross = (a & HALF_MASK) * (b >> 32) + (middle & HALF_MASK);
  return (a >> 32) * (b >> 32) + (middle >> 32) + (cross >> 32);
}

function limb(number: i32, index: i32): u64 {
  return load<u64>(number + 8 * index);
}

function setLimb(number: i32, index: i32, value: u64): void {
  store<u64>(number + 8 * index, value);
}

function significantLimbs(word: i32): i32 {
  const lower = limb(word, 1) !== 0 ? 2 : i32(limb(word, 0) !== 0);
  return limb(word, 3) !== 0 ? 4 : limb(word, 2) !== 0 ? 3 : lower;
}

/** Writes the 512-bit product of two words. */
export function multiplyWide(product: i32, a: i32, b: i32): void {
  setWord(product, 0);
  setWord(product + 32, 0);
  const aLimbs = significantLimbs(a);
  const bLimbs = significantLimbs(b);
  for (let i = 0; i < aLimbs; i++) {
    let carry: u64 = 0;
    for (let j = 0; j < bLimbs; j++) {
      const low = limb(a, i) * limb(b, j) + carry;
      const sum = low + limb(product, i + j);
      carry = multiplyHigh(limb(a, i), limb(b, j)) + u64(low < carry) + u64(sum < low);
      setLimb(product, i + j, sum);
    }
    setLimb(product, i + bLimbs, carry);
  }
}

/** Half a limb of the quotient of `high` and 32 more bits by a divisor whose top bit is set. */
function divideHalf(high: u64, low: u64, divisor: u64): u64 {
  const estimate = high / (divisor >> 32);
  const rest = ((high - estimate * (divisor >> 32)) << 32) | low;
  const needed = estimate * (divisor & HALF_MASK);
  return estimate - u64(needed > rest) - u64(needed > rest && needed - rest > divisor);
}

/** floor((2^128 - 1) / divisor) - 2^64, for a divisor whose top bit is set. */
function computeReciprocal(divisor: u64): u64 {
  const upper = divideHalf(~divisor, HALF_MASK, divisor);
  const rest = ((~divisor << 32) | HALF_MASK) - upper * divisor;
  return (upper << 32) | divideHalf(rest, HALF_MASK, divisor);
}

/** Contracts divide by the same few constants. */
function reciprocalOf(divisor: u64): u64 {
  const known = RECIPROCALS + 16 * i32((divisor * GOLDEN_RATIO) >> 58);
  if (load<u64>(known) !== divisor) {
    store<u64>(known, divisor);
    store<u64>(known, computeReciprocal(divisor), 8);
  }
  return load<u64>(known, 8);
}

/** The quotient of two limbs by one that is larger than the higher. */
function divideTwoLimbs(high: u64, low: u64, divisor: u64, reciprocal: u64): u64 {
  const fraction = reciprocal * high + low;
  let quotient = multiplyHigh(reciprocal, high) + high + u64(fraction < low) + 1;
  quotient -= u64(low - quotient * divisor > fraction);
  return quotient + u64(low - quotient * divisor >= divisor);
}

function shiftedLeft(high: u64, low: u64, shift: u64): u64 {
  return (high << shift) | ((low >> 1) >> (63 - shift));
}

function shiftedRight(high: u64, low: u64, shift: u64): u64 {
  return (low >> shift) | ((high << 1) << (63 - shift));
}

/** Writes five limbs. `below` is the limb under the word. */
function shiftWordLeft(to: i32, word: i32, below: u64, shift: u64): void {
  setLimb(to, 0, shiftedLeft(limb(word, 0), below, shift));
  setLimb(to, 1, shiftedLeft(limb(word, 1), limb(word, 0), shift));
  setLimb(to, 2, shiftedLeft(limb(word, 2), limb(word, 1), shift));
  setLimb(to, 3, shiftedLeft(limb(word, 3), limb(word, 2), shift));
  setLimb(to, 4, shiftedLeft(0, limb(word, 3), shift));
}

function divideByLimb(length: i32, divisor: u64, shift: u64): void {
  const reciprocal = reciprocalOf(divisor);
  let rest = limb(DIVIDEND, length);
  for (let at = length - 1; at >= 0; at--) {
    const quotient = divideTwoLimbs(rest, limb(DIVIDEND, at), divisor, reciprocal);
    rest = limb(DIVIDEND, at) - quotient * divisor;
    setLimb(QUOTIENT, at, quotient);
  }
  setWord(REMAINDER, rest >> shift);
}

/** Adds the divisor back to the dividend's limbs at `window`, and gives the carry. */
function addDivisor(window: i32, size: i32): u64 {
  let carry: u64 = 0;
  for (let i = 0; i < size; i++) {
    const partial = limb(window, i) + carry;
    setLimb(window, i, partial + limb(DIVISOR, i));
    carry = u64(partial < carry) | u64(limb(window, i) < partial);
  }
  return carry;
}

/** Takes `estimate` times the divisor from the limbs at `window`, and corrects an estimate that is too high. */
function subtractMultiple(window: i32, size: i32, estimate: u64): u64 {
  let borrow: u64 = 0;
  for (let i = 0; i < size; i++) {
    const product = estimate * limb(DIVISOR, i) + borrow;
    borrow = multiplyHigh(estimate, limb(DIVISOR, i)) + u64(product < borrow) + u64(limb(window, i) < product);
    setLimb(window, i, limb(window, i) - product);
  }
  let quotient = estimate;
  for (let top = limb(window, size) - borrow; top !== 0; quotient--) top += addDivisor(window, size);
  setLimb(window, size, 0);
  return quotient;
}

function divideByLimbs(length: i32, size: i32, shift: u64): void {
  const top = limb(DIVISOR, size - 1);
  const reciprocal = reciprocalOf(top);
  for (let at = length - size; at >= 0; at--) {
    const window = DIVIDEND + 8 * at;
    const high = limb(window, size);
    const estimate = high === top ? u64.MAX_VALUE : divideTwoLimbs(high, limb(window, size - 1), top, reciprocal);
    if (estimate !== 0) setLimb(QUOTIENT, at, subtractMultiple(window, size, estimate));
  }
  setLimbs(
    REMAINDER,
    shiftedRight(limb(DIVIDEND, 1), limb(DIVIDEND, 0), shift),
    shiftedRight(limb(DIVIDEND, 2), limb(DIVIDEND, 1), shift),
    shiftedRight(limb(DIVIDEND, 3), limb(DIVIDEND, 2), shift),
    limb(DIVIDEND, 3) >> shift,
  );
}

/** Divides a word, or with `wide` two, by a word, into QUOTIENT and REMAINDER. Dividing by zero gives zeros. */
export function divideLong(dividend: i32, wide: bool, divisor: i32): void {
  const size = significantLimbs(divisor);
  const upperLength = wide ? significantLimbs(dividend + 32) : 0;
  const length = upperLength > 0 ? 4 + upperLength : significantLimbs(dividend);
  setWord(QUOTIENT, 0);
  if (size === 0 || length < size) {
    copyWord(REMAINDER, size === 0 ? divisor : dividend);
    return;
  }
  const shift = clz(limb(divisor, size - 1));
  shiftWordLeft(DIVIDEND, dividend, 0, shift);
  if (upperLength > 0) shiftWordLeft(DIVIDEND + 32, dividend + 32, limb(dividend, 3), shift);
  if (size === 1) {
    divideByLimb(length, limb(divisor, 0) << shift, shift);
    return;
  }
  shiftWordLeft(DIVISOR, divisor, 0, shift);
  divideByLimbs(length, size, shift);
}

/**
 * Divides the first operand by a constant of one limb. The compiler has shifted that until its top bit is set, and
 * worked out its reciprocal.
 */
export function divideByConstant(divisor: u64, reciprocal: u64, shift: u64): i32 {
  const l0 = limb(OPERANDS, 0);
  const l1 = limb(OPERANDS, 1);
  const l2 = limb(OPERANDS, 2);
  const l3 = limb(OPERANDS, 3);
  let rest = shiftedLeft(l2, l1, shift);
  let q3: u64 = 0;
  let q2: u64 = 0;
  if (l3 !== 0 || l2 >= divisor >> shift) {
    const top = shiftedLeft(l3, l2, shift);
    q3 = divideTwoLimbs(shiftedLeft(0, l3, shift), top, divisor, reciprocal);
    q2 = divideTwoLimbs(top - q3 * divisor, rest, divisor, reciprocal);
    rest -= q2 * divisor;
  }
  const middle = shiftedLeft(l1, l0, shift);
  const q1 = divideTwoLimbs(rest, middle, divisor, reciprocal);
  setLimbs(QUOTIENT, divideTwoLimbs(middle - q1 * divisor, l0 << shift, divisor, reciprocal), q1, q2, q3);
  return QUOTIENT;
}
