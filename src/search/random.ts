/** SplitMix64 (Steele, Lea and Flood, 2014) on 32-bit halves, so that a draw allocates nothing. */

const GAMMA_HIGH = 0x9e3779b9 | 0;
const GAMMA_LOW = 0x7f4a7c15;
const MIX_A_HIGH = 0xbf58476d | 0;
const MIX_A_LOW = 0x1ce4e5b9;
const MIX_B_HIGH = 0x94d049bb | 0;
const MIX_B_LOW = 0x133111eb;
const TWO_TO_MINUS_32 = 2 ** -32;

/** The high half of `low * factor`, given the low half. Rounding removes the error of the product as a double. */
function carryOf(low: number, factor: number, productLow: number): number {
  return (((low >>> 0) * factor - (productLow >>> 0)) * TWO_TO_MINUS_32 + 0.5) | 0;
}

export class Random {
  private high = 0;
  private low = 0;
  /** The low half of the last output: 32 more bits for free. */
  rest = 0;

  constructor(seed: bigint = 0n) {
    this.high = Number(BigInt.asIntN(32, seed >> 32n));
    this.low = Number(BigInt.asIntN(32, seed));
  }

  /** The seed from which the rest of this stream follows. */
  get seed(): bigint {
    return (BigInt(this.high >>> 0) << 32n) | BigInt(this.low >>> 0);
  }

  /** The top 32 bits of the next output, as a signed integer. */
  bits(): number {
    let low = (this.low + GAMMA_LOW) | 0;
    let high = (this.high + GAMMA_HIGH + (low >>> 0 < GAMMA_LOW ? 1 : 0)) | 0;
    this.low = low;
    this.high = high;
    low ^= (low >>> 30) | (high << 2);
    high ^= high >>> 30;
    let product = Math.imul(low, MIX_A_LOW);
    high = (carryOf(low, MIX_A_LOW, product) + Math.imul(low, MIX_A_HIGH) + Math.imul(high, MIX_A_LOW)) | 0;
    low = product ^ ((product >>> 27) | (high << 5));
    high ^= high >>> 27;
    product = Math.imul(low, MIX_B_LOW);
    high = (carryOf(low, MIX_B_LOW, product) + Math.imul(low, MIX_B_HIGH) + Math.imul(high, MIX_B_LOW)) | 0;
    this.rest = product ^ ((product >>> 31) | (high << 1));
    return high ^ (high >>> 31);
  }

  next(): bigint {
    return (BigInt(this.bits() >>> 0) << 32n) | BigInt(this.rest >>> 0);
  }

  /** Exactly uniform, by Lemire's method, for a bound of at most 2^64. */
  below(bound: bigint): bigint {
    const threshold = (1n << 64n) % bound;
    for (;;) {
      const product = this.next() * bound;
      if (BigInt.asUintN(64, product) >= threshold) return product >> 64n;
    }
  }

  /** An index below `count`, from 32 bits. */
  index(count: number): number {
    return ((this.bits() >>> 0) * TWO_TO_MINUS_32 * count) >>> 0;
  }

  /** In [0, 1), from the top 53 bits. */
  fraction(): number {
    return ((this.bits() >>> 0) + (this.rest >>> 11) * 2 ** -21) * TWO_TO_MINUS_32;
  }

  chance(probability: number): boolean {
    return this.fraction() < probability;
  }

  pick<T>(items: ArrayLike<T>): T {
    return items[this.index(items.length)];
  }

  /** A number of at most `bits` bits. */
  wide(bits: number): bigint {
    let value = 0n;
    for (let drawn = 0; drawn < bits; drawn += 64) value = (value << 64n) | this.next();
    return BigInt.asUintN(bits, value);
  }

  shuffle<T>(items: T[]): T[] {
    for (let last = items.length - 1; last > 0; last--) {
      const other = this.index(last + 1);
      [items[last], items[other]] = [items[other], items[last]];
    }
    return items;
  }

  /** An independent stream for a number or a label. This stream is left as it is. */
  child(key: number | bigint | string): Random {
    const number = typeof key === "string" ? hashLabel(key) : BigInt(key);
    const child = new Random();
    child.becomeChild(this, Number(BigInt.asIntN(32, number)), Number(BigInt.asIntN(32, number >> 32n)));
    return child;
  }

  /** `child` without allocation, for the key with these two halves. */
  becomeChild(parent: Random, keyLow: number, keyHigh: number): void {
    this.high = parent.high ^ GAMMA_HIGH;
    this.low = parent.low ^ GAMMA_LOW;
    const firstHigh = this.bits();
    const firstLow = this.rest;
    const stepLow = Math.imul(keyLow, MIX_A_LOW);
    const stepHigh =
      carryOf(keyLow, MIX_A_LOW, stepLow) + Math.imul(keyLow, MIX_A_HIGH) + Math.imul(keyHigh, MIX_A_LOW);
    this.low = (this.low + stepLow) | 0;
    this.high = (this.high + stepHigh + (this.low >>> 0 < stepLow >>> 0 ? 1 : 0)) | 0;
    const secondHigh = this.bits();
    this.high = firstHigh ^ secondHigh;
    this.low = firstLow ^ this.rest;
  }
}

/** Like FNV-1a, but the multiplier is 0x1000000001b3. */
function hashLabel(label: string): bigint {
  let hash = 0xcbf29ce484222325n;
  for (const byte of Buffer.from(label)) hash = BigInt.asUintN(64, (hash ^ BigInt(byte)) * 0x1000000001b3n);
  return hash;
}
