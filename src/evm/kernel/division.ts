/** Long multiplication and division (Knuth's algorithm D) on numbers of 32-bit digits. */

import { setWord } from "./words";

export const QUOTIENT = i32(memory.data(72));
export const REMAINDER = i32(memory.data(32));
const DIVIDEND = i32(memory.data(80));
const DIVISOR = i32(memory.data(40));
const DIGIT_MASK: u64 = 0xffffffff;

function digit(number: i32, index: i32): u64 {
  return u64(load<u32>(number + 4 * index));
}

function setDigit(number: i32, index: i32, value: u64): void {
  store<u32>(number + 4 * index, u32(value));
}

function significantDigits(number: i32, digits: i32): i32 {
  let count = digits;
  while (count > 0 && digit(number, count - 1) === 0) count--;
  return count;
}

/** Writes the 512-bit product of two words. */
export function multiplyWide(product: i32, a: i32, b: i32): void {
  setWord(product, 0);
  setWord(product + 32, 0);
  const aDigits = significantDigits(a, 8);
  const bDigits = significantDigits(b, 8);
  for (let i = 0; i < aDigits; i++) {
    const factor = digit(a, i);
    let carry: u64 = 0;
    for (let j = 0; j < bDigits; j++) {
      carry += factor * digit(b, j) + digit(product, i + j);
      setDigit(product, i + j, carry);
      carry >>= 32;
    }
    setDigit(product, i + bDigits, carry);
  }
}

/** Writes one digit more than it reads. */
function shiftDigitsLeft(to: i32, from: i32, digits: i32, shift: u64): void {
  let carry: u64 = 0;
  for (let i = 0; i < digits; i++) {
    carry |= digit(from, i) << shift;
    setDigit(to, i, carry);
    carry >>= 32;
  }
  setDigit(to, digits, carry);
}

function divideByDigit(dividend: i32, digits: i32, divisor: u64): void {
  let rest: u64 = 0;
  for (let i = digits - 1; i >= 0; i--) {
    const part = (rest << 32) | digit(dividend, i);
    const quotient = part / divisor;
    setDigit(QUOTIENT, i, quotient);
    rest = part - quotient * divisor;
  }
  setWord(REMAINDER, rest);
}

/** Takes `estimate` times the divisor from the dividend's digits at `window`, and corrects an estimate one too high. */
function subtractMultiple(window: i32, size: i32, estimate: u64): u64 {
  let borrow: u64 = 0;
  for (let i = 0; i < size; i++) {
    const product = estimate * digit(DIVISOR, i) + borrow;
    const difference = digit(window, i) - (product & DIGIT_MASK);
    setDigit(window, i, difference);
    borrow = (product >> 32) + (difference >> 63);
  }
  if (digit(window, size) >= borrow) return estimate;
  let carry: u64 = 0;
  for (let i = 0; i < size; i++) {
    carry += digit(window, i) + digit(DIVISOR, i);
    setDigit(window, i, carry);
    carry >>= 32;
  }
  return estimate - 1;
}

/** Divides a number of up to 16 digits by a word, into QUOTIENT and REMAINDER. Dividing by zero gives zeros. */
export function divideDigits(dividend: i32, digits: i32, divisor: i32): void {
  setWord(QUOTIENT, 0);
  setWord(REMAINDER, 0);
  const size = significantDigits(divisor, 8);
  const length = significantDigits(dividend, digits);
  if (size === 0) return;
  if (length < size) {
    for (let i = 0; i < length; i++) setDigit(REMAINDER, i, digit(dividend, i));
    return;
  }
  if (size === 1) {
    divideByDigit(dividend, length, digit(divisor, 0));
    return;
  }
  const shift = clz(digit(divisor, size - 1)) - 32;
  shiftDigitsLeft(DIVISOR, divisor, size, shift);
  shiftDigitsLeft(DIVIDEND, dividend, length, shift);
  const top = digit(DIVISOR, size - 1);
  const second = digit(DIVISOR, size - 2);
  for (let at = length - size; at >= 0; at--) {
    const window = DIVIDEND + 4 * at;
    const part = (digit(window, size) << 32) | digit(window, size - 1);
    let estimate = part / top;
    let rest = part - estimate * top;
    while (
      rest <= DIGIT_MASK &&
      (estimate > DIGIT_MASK || estimate * second > ((rest << 32) | digit(window, size - 2)))
    ) {
      estimate--;
      rest += top;
    }
    setDigit(QUOTIENT, at, estimate === 0 ? 0 : subtractMultiple(window, size, estimate));
  }
  setDigit(DIVIDEND, size, 0);
  for (let i = 0; i < size; i++) setDigit(REMAINDER, i, ((digit(DIVIDEND, i + 1) << 32) | digit(DIVIDEND, i)) >> shift);
}
