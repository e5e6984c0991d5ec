/** Modular exponentiation, priced by EIP-2565 until Osaka and then by EIP-7883, within the limit of EIP-7823. */

import { fromInteger, toInteger } from "../../support/bytes.ts";
import { type Precompile, padded } from "./precompile.ts";

const HEADER = 96;
const OSAKA_LONGEST = 1024;
/** Longer operands cost over 10^12 gas, and would not fit in a `bigint` for long. */
const AFFORDABLE = 2 ** 24;

interface Sizes {
  base: number;
  exponent: number;
  modulus: number;
}

function sizesOf(input: Uint8Array): Sizes {
  const size = (index: number): number => Number(toInteger(padded(input, 32 * index, 32)));
  return { base: size(0), exponent: size(1), modulus: size(2) };
}

function iterations(input: Uint8Array, sizes: Sizes, perExtraByte: number): number {
  const head = toInteger(padded(input, HEADER + sizes.base, Math.min(sizes.exponent, 32)));
  return Math.max(1, perExtraByte * Math.max(0, sizes.exponent - 32) + head.toString(2).length - 1);
}

function power(input: Uint8Array, sizes: Sizes): Uint8Array {
  const exponentAt = HEADER + sizes.base;
  const modulusAt = exponentAt + sizes.exponent;
  const modulus = toInteger(padded(input, modulusAt, sizes.modulus));
  // From here on the input reaches the modulus, so the base and the exponent are really there.
  if (modulus <= 1n) return new Uint8Array(sizes.modulus);
  const base = toInteger(input.subarray(HEADER, exponentAt)) % modulus;
  const powers = [1n];
  let result = 1n;
  for (const byte of input.subarray(exponentAt, modulusAt)) {
    for (const digit of [byte >> 4, byte & 15]) {
      for (let bit = 0; bit < 4 && result > 1n; bit++) result = (result * result) % modulus;
      while (powers.length <= digit) powers.push((powers[powers.length - 1] * base) % modulus);
      if (digit > 0) result = (result * powers[digit]) % modulus;
    }
  }
  return fromInteger(result, sizes.modulus);
}

export const berlinModexp: Precompile = {
  price(input: Uint8Array): number {
    const sizes = sizesOf(input);
    const longest = Math.max(sizes.base, sizes.modulus);
    if (longest > AFFORDABLE) return Number.POSITIVE_INFINITY;
    return Math.max(200, Math.floor((Math.ceil(longest / 8) ** 2 * iterations(input, sizes, 8)) / 3));
  },
  run: (input) => power(input, sizesOf(input)),
};

export const osakaModexp: Precompile = {
  price(input: Uint8Array): number {
    const sizes = sizesOf(input);
    const longest = Math.max(sizes.base, sizes.modulus);
    if (Math.max(longest, sizes.exponent) > OSAKA_LONGEST) return Number.POSITIVE_INFINITY;
    const complexity = longest > 32 ? 2 * Math.ceil(longest / 8) ** 2 : 16;
    return Math.max(500, complexity * iterations(input, sizes, 16));
  },
  run: berlinModexp.run,
};
