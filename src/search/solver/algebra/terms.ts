/** Guesses the formula behind an operand from the values that it had for several inputs. */

/** `factor * (x operator y) + offset`, wrapped to `bits`. Variables are indexes, and -1 stands for none. */
export interface Term {
  readonly x: number;
  readonly operator: "+" | "-" | "*" | undefined;
  readonly y: number;
  readonly factor: bigint;
  readonly offset: bigint;
  readonly bits: number;
}

export interface Observation {
  readonly inputs: readonly bigint[];
  readonly value: bigint;
}

/** A value below this matches a formula by chance, and a factor or offset above it would explain any one sample. */
const MAX_SMALL = 1n << 16n;

export function evaluate({ x, operator, y, factor, offset, bits }: Term, inputs: readonly bigint[]): bigint {
  if (x < 0) return offset;
  let value = inputs[x];
  if (operator === "+") value += inputs[y];
  else if (operator === "*") value *= inputs[y];
  else if (operator === "-") value -= inputs[y];
  else if (factor === 1n && offset === 0n) return value;
  return BigInt.asUintN(bits, factor * value + offset);
}

export function isBareVariable({ x, operator, factor, offset }: Term): boolean {
  return x >= 0 && operator === undefined && factor === 1n && offset === 0n;
}

/** The least `x` for which `factor * x` wraps to `product`, and the step between such. Undefined if there is none. */
export function divide(product: bigint, factor: bigint, bits: number): { least: bigint; step: bigint } | undefined {
  const power = BigInt.asUintN(bits, factor & -factor);
  if (power === 0n || product % power !== 0n) return undefined;
  const odd = factor / power;
  // Newton's method doubles the correct bits of the inverse in each round.
  let inverse = odd;
  for (let correct = 3; correct < bits; correct *= 2) inverse = BigInt.asUintN(bits, inverse * (2n - odd * inverse));
  const step = (1n << BigInt(bits)) / power;
  return { least: BigInt.asUintN(bits, (product / power) * inverse) % step, step };
}

/** The simplest term that gives every observed value, if any does. `widths` are the variables' sizes in bits. */
export function fitTerm(observations: readonly Observation[], widths: readonly number[]): Term | undefined {
  const [first] = observations;
  const constant: Term = { x: -1, operator: undefined, y: -1, factor: 0n, offset: first.value, bits: 256 };
  const isConstant = observations.every(({ value }) => value === first.value);
  if (isConstant && first.value < MAX_SMALL) return constant;
  for (const term of guesses(observations, widths)) {
    if (observations.every(({ inputs, value }) => evaluate(term, inputs) === value)) return term;
  }
  return isConstant ? constant : undefined;
}

function* guesses(observations: readonly Observation[], widths: readonly number[]): Generator<Term> {
  const [first] = observations;
  const plain = { operator: undefined, y: -1, factor: 1n, offset: 0n };
  const sizes = (x: number): Set<number> => new Set([widths[x], 256]);
  for (const [x, bits] of widths.entries()) yield { ...plain, x, bits };
  for (const x of widths.keys()) {
    for (const y of widths.keys()) {
      for (const bits of sizes(x)) {
        if (x <= y) yield* (["+", "*"] as const).map((operator) => ({ ...plain, x, operator, y, bits }));
        if (x !== y) yield { ...plain, x, operator: "-", y, bits };
      }
    }
  }
  for (const x of widths.keys()) {
    const other = observations.find(({ inputs }) => inputs[x] !== first.inputs[x]);
    const isProven = (number: bigint, bits: number): boolean =>
      other !== undefined || BigInt.asUintN(bits, number + MAX_SMALL) < 2n * MAX_SMALL;
    for (const bits of sizes(x)) {
      const offset = first.value - first.inputs[x];
      if (isProven(offset, bits)) yield { ...plain, x, offset, bits };
      const factor = divide(first.value, first.inputs[x], bits)?.least;
      if (factor && isProven(factor, bits)) yield { ...plain, x, factor, bits };
      // Two samples lie on some line whatever the formula is, so a line needs a third value to confirm it.
      if (other === undefined || new Set(observations.map(({ inputs }) => inputs[x])).size < 3) continue;
      const slope = divide(other.value - first.value, other.inputs[x] - first.inputs[x], bits)?.least;
      if (slope) yield { ...plain, x, factor: slope, offset: first.value - slope * first.inputs[x], bits };
    }
  }
}
