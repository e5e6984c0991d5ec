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

interface Observation {
  readonly inputs: readonly bigint[];
  readonly value: bigint;
}

/** A value below this matches a formula by chance, and a factor or offset above it would explain any one sample. */
const MAX_SMALL = 1n << 16n;

const REFIT_INTERVAL = 4;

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

/** One side of a comparison, with the values that it was seen to have. */
export class Operand {
  private readonly observations: Observation[] = [];
  private guess: Term | undefined;
  private isRefuted = true;

  add(observation: Observation): void {
    this.observations.unshift(observation);
    // Where no term fitted, a better sample may yet reveal one, but fitting is too slow to try after each.
    const { guess } = this;
    this.isRefuted ||= guess
      ? evaluate(guess, observation.inputs) !== observation.value
      : this.observations.length % REFIT_INTERVAL === 0;
  }

  /** It has had one value, but perhaps only because some variable has had one too. */
  get isUnproven(): boolean {
    const { observations } = this;
    return isConstant(observations) && !haveAllVaried(observations);
  }

  /** `widths` are the variables' sizes in bits. Returns undefined if no term fits. */
  term(widths: readonly number[]): Term | undefined {
    if (this.isRefuted) this.guess = fitTerm(this.observations, widths);
    this.isRefuted = false;
    return this.guess;
  }
}

function isConstant(observations: readonly Observation[]): boolean {
  return observations.every(({ value }) => value === observations[0].value);
}

function haveAllVaried(observations: readonly Observation[]): boolean {
  return observations[0].inputs.every((first, x) => observations.some(({ inputs }) => inputs[x] !== first));
}

/** The simplest term that gives every observed value, if any does. */
function fitTerm(observations: readonly Observation[], widths: readonly number[]): Term | undefined {
  const [first] = observations;
  const constant: Term = { x: -1, operator: undefined, y: -1, factor: 0n, offset: first.value, bits: 256 };
  if (isConstant(observations) && (first.value < MAX_SMALL || haveAllVaried(observations))) return constant;
  for (const term of guesses(observations, widths)) {
    if (observations.every(({ inputs, value }) => evaluate(term, inputs) === value)) return term;
  }
  return isConstant(observations) ? constant : undefined;
}

function* guesses(observations: readonly Observation[], widths: readonly number[]): Generator<Term> {
  const [first] = observations;
  const plain = { operator: undefined, y: -1, factor: 1n, offset: 0n };
  const sizes = (x: number): Set<number> => new Set([widths[x], 256]);
  for (const [x, bits] of widths.entries()) yield { ...plain, x, bits };
  for (const [x, left] of first.inputs.entries()) {
    for (const [y, right] of first.inputs.entries()) {
      const fits = (value: bigint): boolean => BigInt.asUintN(widths[x], value - first.value) === 0n;
      const operators = x <= y && fits(left + right) ? ["+"] : [];
      if (x <= y && fits(left * right)) operators.push("*");
      if (x !== y && fits(left - right)) operators.push("-");
      for (const operator of operators as Term["operator"][])
        for (const bits of sizes(x)) yield { ...plain, x, operator, y, bits };
    }
  }
  for (const x of widths.keys()) {
    // Dividing by an even number loses high bits, so the sample whose input is the least even tells the most.
    const base = leastEven(observations, ({ inputs }) => inputs[x]);
    const other = leastEven(observations, ({ inputs }) => inputs[x] - base.inputs[x]);
    const distinct = new Set(observations.map(({ inputs }) => inputs[x])).size;
    const isProven = (number: bigint, bits: number): boolean =>
      distinct > 1 || BigInt.asUintN(bits, number + MAX_SMALL) < 2n * MAX_SMALL;
    for (const bits of sizes(x)) {
      const offset = base.value - base.inputs[x];
      if (isProven(offset, bits)) yield { ...plain, x, offset, bits };
      const factor = divide(base.value, base.inputs[x], bits)?.least;
      if (factor && isProven(factor, bits)) yield { ...plain, x, factor, bits };
      // Two samples lie on some line whatever the formula is, so a line needs a third to confirm it.
      const slope = distinct > 2 && divide(other.value - base.value, other.inputs[x] - base.inputs[x], bits)?.least;
      if (slope) yield { ...plain, x, factor: slope, offset: base.value - slope * base.inputs[x], bits };
    }
  }
}

function leastEven(observations: readonly Observation[], numberOf: (observation: Observation) => bigint): Observation {
  const lowestBit = (observation: Observation): bigint => numberOf(observation) & -numberOf(observation) || 1n << 256n;
  return observations.reduce((best, next) => (lowestBit(next) < lowestBit(best) ? next : best));
}
