/** Numbers as a person would write them. */

const NEAR = 1000n;
const UNITS: [string, bigint][] = [
  ["days", 86_400n],
  ["hours", 3600n],
  ["minutes", 60n],
];

/** Decimal digits, since the compiler takes about 40 hex digits for an address. */
export function numberLiteral(value: bigint): string {
  if (value < 0n) return `-${digitsOf(-value)}`;
  const bits = value.toString(2).length;
  const width = BigInt(Math.round(bits / 8) * 8);
  const distance = 2n ** width - 1n - value;
  if (bits >= 32 && distance === 0n) return `type(uint${width}).max`;
  if (bits >= 64 && distance > 0n && distance < NEAR) return `type(uint${width}).max - ${distance}`;
  if (bits > 32 && (value & (value - 1n)) === 0n) return `2 ** ${bits - 1}`;
  return digitsOf(value);
}

function digitsOf(value: bigint): string {
  const digits = String(value);
  const significant = digits.replace(/0+$/, "");
  const zeros = digits.length - significant.length;
  // Whole tokens usually have 18 decimals.
  if (zeros >= 18 && digits.length <= 27) return `${grouped(digits.slice(0, -18))}e18`;
  if (zeros >= 6 && (significant === "1" || digits.length > 12)) return `${significant}e${zeros}`;
  return grouped(digits);
}

function grouped(digits: string): string {
  return digits.length > 4 && digits.length <= 30 ? digits.replace(/\B(?=(\d{3})+$)/g, "_") : digits;
}

export function durationLiteral(seconds: bigint): string {
  const unit = UNITS.find(([, length]) => seconds % length === 0n);
  return unit ? `${digitsOf(seconds / unit[1])} ${unit[0]}` : digitsOf(seconds);
}
