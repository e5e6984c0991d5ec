/**
 * Solves one comparison for one variable. The contract is a black box: each tactic guesses a kind of function from a
 * few samples, proposes the value that would fit, and is told what came of it.
 */

import { clamp } from "../codec.ts";
import type { Random } from "../random.ts";
import { type ComparisonReading, magnitude } from "./reading.ts";

export interface Sample {
  readonly x: bigint;
  readonly reading: ComparisonReading;
}

export interface Unknown {
  readonly min: bigint;
  readonly max: bigint;
  readonly start: Sample;
  readonly random: Random;
}

/** Yields values to try, and gets `undefined` if the comparison was not reached. A repair may have moved the value. */
export type Proposals<Result = void> = Generator<bigint, Result, Sample | undefined>;

/** The caller stops as soon as the comparison is met. `thorough` adds the tactics that need many samples. */
export function* propose(unknown: Unknown, thorough: boolean): Proposals {
  const { min, max, start, random } = unknown;
  const { a, b, wanted, equality } = start.reading;
  if (max - min < 8n) {
    for (let x = min; x <= max; x++) if (x !== start.x) yield x;
    return;
  }
  if (a === start.x && inRange(unknown, b + wanted)) yield b + wanted;
  else if (b === start.x && inRange(unknown, a - wanted)) yield a - wanted;

  const near = yield* nudge(unknown);
  const samples = near ? [start, near] : [start];
  if (near) {
    yield* secant(unknown, samples, thorough ? 4 : 2);
    if (equality || thorough || random.chance(0.5)) yield* congruent(unknown, near, 1n << BigInt(bitLength(max - min)));
  }
  // Products, quotients and sums that wrap give way at the ends of the range.
  const ends = [0n, 1n, max, max - random.wide(6), random.wide(6), anySize(unknown)];
  for (const x of thorough && !equality ? ends : [random.pick(ends)]) {
    const sample = yield* sampleAt(unknown, x);
    if (sample) samples.push(sample);
  }
  if (!thorough || !near) return;
  yield* modular(unknown, near);
  if (equality) yield* bitwise(unknown);
  yield* bisect(unknown, samples);
}

/** Long inputs are slow and hard to steer, so a length only moves to where a line says that it must. */
export function* proposeLength(unknown: Unknown): Proposals {
  const { start } = unknown;
  for (const step of [1n, -1n, 32n]) {
    const near = yield* sampleAt(unknown, start.x + step);
    const x = near && intercept(start, near);
    if (x === undefined) continue;
    if (inRange(unknown, x)) yield x;
    return;
  }
}

function inRange({ min, max }: Unknown, x: bigint): boolean {
  return x >= min && x <= max;
}

function bitLength(value: bigint): number {
  return magnitude(value).toString(2).length;
}

function anySize({ min, max, random }: Unknown): bigint {
  const x = random.wide(1 + random.index(bitLength(max)));
  return min < 0n && random.chance(0.5) ? -x : x;
}

function* sampleAt(unknown: Unknown, wish: bigint): Proposals<Sample | undefined> {
  const x = clamp(wish, unknown.min, unknown.max);
  if (x === unknown.start.x) return unknown.start;
  return yield x;
}

/** The nearest sample that moves the operands. Division and shifts hide small steps, so the steps grow. */
function* nudge(unknown: Unknown): Proposals<Sample | undefined> {
  const { start, max, random } = unknown;
  const bits = bitLength(max);
  let direction = random.chance(0.5) ? 1n : -1n;
  let blocked = 0;
  for (let size = 0; size < bits && blocked < 3; ) {
    const step = size === 0 ? 1n : (1n << BigInt(size)) + random.wide(size);
    if (!inRange(unknown, start.x + direction * step)) direction = -direction;
    const sample = yield* sampleAt(unknown, start.x + direction * step);
    if (sample && sample.reading.error !== start.reading.error) return sample;
    if (!sample) {
      direction = -direction;
      if (++blocked === 1) continue;
    }
    if (size === bits - 1) break;
    size = Math.min(bits - 1, size + 6 + random.index(4 + size));
  }
  return undefined;
}

/** Where the line through two samples has no error, rounded away from the second. */
function intercept(first: Sample, second: Sample): bigint | undefined {
  const rise = second.reading.error - first.reading.error;
  if (rise === 0n) return undefined;
  const run = -second.reading.error * (second.x - first.x);
  const away = run % rise === 0n ? 0n : run < 0n === rise < 0n ? 1n : -1n;
  return second.x + run / rise + away;
}

/** Exact for a linear function in one step, and quick for a scaled or gently curved one. */
function* secant(unknown: Unknown, samples: Sample[], steps: number): Proposals {
  for (let step = 0; step < steps; step++) {
    const [first, second] = samples.slice(-2);
    const x = intercept(first, second);
    if (x === undefined || samples.some((sample) => sample.x === x)) return;
    const sample = yield* sampleAt(unknown, x);
    if (!sample || samples.some((earlier) => earlier.x === sample.x)) return;
    samples.push(sample);
  }
}

/** Closes in on a change of sign, by turns along the line and by halves. It solves any monotonic function. */
function* bisect(unknown: Unknown, samples: Sample[]): Proposals {
  const below = (sample: Sample): boolean => sample.reading.error < 0n;
  for (let tries = 0; tries < 4 && samples.every((sample) => below(sample) === below(samples[0])); tries++) {
    const sample = yield* sampleAt(unknown, anySize(unknown));
    if (sample) samples.push(sample);
  }
  samples.sort((one, other) => (one.x < other.x ? -1 : 1));
  const crossing = samples.findIndex((sample) => below(sample) !== below(samples[0]));
  if (crossing < 0) return;
  let [low, high] = [samples[crossing - 1], samples[crossing]];
  for (let step = 0; high.x - low.x > 1n; step++) {
    const spread = low.x >= 0n ? bitLength(high.x) - bitLength(low.x) : 0;
    let x = spread > 2 ? high.x >> BigInt(spread >> 1) : step % 2 === 0 ? intercept(low, high) : undefined;
    if (x === undefined || x <= low.x || x >= high.x) x = (low.x + high.x) >> 1n;
    const sample = yield* sampleAt(unknown, x);
    if (!sample) return;
    // An error beyond both ends shows that the function wraps, and the crossing is likely a mere jump.
    const { error } = sample.reading;
    if (error > low.reading.error === error > high.reading.error && error !== low.reading.error) {
      if (error !== high.reading.error) return;
    }
    if (below(sample) === below(low)) low = sample;
    else high = sample;
  }
}

/** For `(k * x + c) % m`: distant samples miss the line by multiples of m, and so give m away. */
function* findModulus(unknown: Unknown, near: Sample): Proposals<bigint | undefined> {
  const { start } = unknown;
  if (magnitude(near.x - start.x) !== 1n) return undefined;
  const slope = slopeTo(unknown, near);
  let modulus = 0n;
  for (let tries = 0, misses = 0; tries < 8 && misses < 4; tries++) {
    const sample = yield* sampleAt(unknown, anySize(unknown));
    const miss = sample ? start.reading.error + slope * (sample.x - start.x) - sample.reading.error : 0n;
    if (miss !== 0n) misses++;
    modulus = euclid(modulus, magnitude(miss)).divisor;
    if (modulus === 1n) return undefined;
  }
  return modulus === 0n ? 1n << 256n : modulus;
}

function* modular(unknown: Unknown, near: Sample): Proposals {
  const modulus = yield* findModulus(unknown, near);
  if (modulus !== undefined) yield* congruent(unknown, near, modulus);
}

/** After how many steps the operands are as they were, if they wrap around. */
export function* periodOf(unknown: Unknown): Proposals<bigint | undefined> {
  const near = yield* sampleAt(unknown, unknown.start.x + (unknown.start.x < unknown.max ? 1n : -1n));
  const modulus = near && (yield* findModulus(unknown, near));
  return modulus && modulus / euclid(remainder(slopeTo(unknown, near), modulus), modulus).divisor;
}

function slopeTo({ start }: Unknown, near: Sample): bigint {
  return (near.reading.error - start.reading.error) / (near.x - start.x);
}

/** Where the line has no error if it wraps around at the modulus. */
function* congruent(unknown: Unknown, near: Sample, modulus: bigint): Proposals {
  const { start, random } = unknown;
  if (magnitude(near.x - start.x) !== 1n) return;
  const { divisor, factor } = euclid(remainder(slopeTo(unknown, near), modulus), modulus);
  const { error, equality } = start.reading;
  if (equality && error % divisor !== 0n) return;
  // An inequality is met just as well a little beyond its boundary.
  const beyond = equality ? 0n : (error < 0n ? -1n : 1n) * (1n + random.wide(random.index(6)));
  const period = modulus / divisor;
  const least = remainder(start.x - (error / divisor + beyond) * factor, period);
  const nearby = start.x + remainder(least - start.x, period);
  for (const x of new Set([nearby, least, least - period])) if (inRange(unknown, x)) yield x;
}

function remainder(value: bigint, modulus: bigint): bigint {
  return ((value % modulus) + modulus) % modulus;
}

/** The greatest common divisor, and a factor with `factor * a ≡ divisor (mod b)`. */
function euclid(a: bigint, b: bigint): { divisor: bigint; factor: bigint } {
  let [divisor, next, factor, nextFactor] = [a, b, 1n, 0n];
  while (next !== 0n) {
    const quotient = divisor / next;
    [divisor, next, factor, nextFactor] = [next, divisor - quotient * next, nextFactor, factor - quotient * nextFactor];
  }
  return { divisor, factor };
}

/** For shifts, rotations, masks and XOR with constants: finds how far flipped bits travel, then flips the wrong ones. */
function* bitwise(unknown: Unknown): Proposals {
  const { start, min, max, random } = unknown;
  const bits = bitLength(max - min);
  const flipped = (mask: bigint): bigint => (min < 0n ? BigInt.asIntN : BigInt.asUintN)(bits, start.x ^ mask);
  const wrong = start.reading.a ^ start.reading.b;
  const effects: [cause: bigint, effect: bigint][] = [];
  const first = random.wide(bits);
  // The first two are complements, so together they flip every bit that gets through.
  for (const cause of [first, BigInt.asUintN(bits, ~first), random.wide(bits)]) {
    const sample = yield* sampleAt(unknown, flipped(cause));
    if (!sample) break;
    effects.push([sample.x ^ start.x, sample.reading.a ^ sample.reading.b ^ wrong]);
  }
  if (effects.length < 3) {
    yield* bitwiseByOneBit(unknown, bits, flipped);
    return;
  }
  const mask = effects[0][1] | effects[1][1];
  for (let shift = BigInt(1 - bits), tries = 0; shift < 256n && tries < 3 && mask !== 0n; shift++) {
    if (!effects.every(([cause, effect]) => ((cause << shift) & mask) === effect)) continue;
    tries++;
    yield* sampleAt(unknown, flipped(wrong >> shift));
  }
  const width = BigInt(bits);
  const rotated = (word: bigint, by: bigint): bigint => BigInt.asUintN(bits, (word << by) | (word >> (width - by)));
  for (let by = 1n; by < width && mask !== 0n; by++) {
    if (!effects.every(([cause, effect]) => (rotated(cause, by) & mask) === effect)) continue;
    yield* sampleAt(unknown, flipped(rotated(BigInt.asUintN(bits, wrong), width - by)));
    return;
  }
}

/** The same, when other bits of the variable are guarded: one bit that gets through alone shows the shift. */
function* bitwiseByOneBit(unknown: Unknown, bits: number, flipped: (mask: bigint) => bigint): Proposals {
  const wrong = unknown.start.reading.a ^ unknown.start.reading.b;
  for (let bit = unknown.random.index(8); bit < bits; bit += 8) {
    const sample = yield* sampleAt(unknown, flipped(1n << BigInt(bit)));
    const effect = sample ? sample.reading.a ^ sample.reading.b ^ wrong : 0n;
    if (effect === 0n) continue;
    if ((effect & (effect - 1n)) === 0n)
      yield* sampleAt(unknown, flipped(wrong >> BigInt(bitLength(effect) - 1 - bit)));
    return;
  }
}
