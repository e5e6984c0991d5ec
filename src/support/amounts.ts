/** Long numbers in forms that a person can take in. */

import { grouped } from "./numbers.ts";

const SHOWN_DECIMALS = 6;
/** A number with fewer digits is read at a glance, or is a timestamp. */
const MIN_LONG_DIGITS = 11;
const SHOWN_DIGITS = 4;
/** A number this close to a power of two is told by its distance from it. */
const NEAR_POWER = 1000n;

export interface AssetUnits {
  symbol: string;
  decimals: number;
}

export const ETHER: AssetUnits = { symbol: "ETH", decimals: 18 };

/** `1.5e18`, `≈1.234e21` or `2^256-1`; undefined for a number that is short enough as it is. */
export function shortForm(value: bigint): string | undefined {
  if (value < 0n)
    return shortForm(-value)?.replace(
      /^(≈?)(.*)/,
      (_, about, rest) => `${about}-${rest.includes("^") ? `(${rest})` : rest}`,
    );
  const digits = String(value);
  if (digits.length < MIN_LONG_DIGITS) return undefined;
  const bits = BigInt((value + NEAR_POWER).toString(2).length - 1);
  const beyond = value - (1n << bits);
  if (beyond <= NEAR_POWER) return `2^${bits}${beyond > 0n ? "+" : ""}${beyond === 0n ? "" : beyond}`;
  const isExact = !/[1-9]/.test(digits.slice(SHOWN_DIGITS));
  const rounded = Number(digits).toExponential(SHOWN_DIGITS - 1);
  return `${isExact ? "" : "≈"}${rounded.replace(/\.?0*e\+/, "e")}`;
}

/** As in `1,250.5 USDC` or `3 wei`. It takes an amount that is not negative, in the asset's smallest unit. */
export function assetAmount(amount: bigint, { symbol, decimals }: AssetUnits): string {
  const unit = 10n ** BigInt(decimals);
  if (amount > 0n && amount * 10n ** BigInt(SHOWN_DECIMALS) < unit) {
    return `${grouped(String(amount))} wei${symbol === ETHER.symbol ? "" : ` of ${symbol}`}`;
  }
  const whole = amount / unit;
  if (whole >= 10n ** 15n) return `${shortForm(whole)} ${symbol}`;
  const fraction = decimals === 0 ? "" : String(amount % unit).padStart(decimals, "0");
  const shown = fraction.slice(0, SHOWN_DECIMALS).replace(/0+$/, "");
  const isExact = !/[1-9]/.test(fraction.slice(SHOWN_DECIMALS));
  return `${isExact ? "" : "≈"}${grouped(String(whole))}${shown && `.${shown}`} ${symbol}`;
}

/** As in `+5 USDC` or `≈-1.234567 ETH`. */
export function assetChange(amount: bigint, units: AssetUnits): string {
  return assetAmount(amount < 0n ? -amount : amount, units).replace(/^≈?/, `$&${amount < 0n ? "-" : "+"}`);
}
