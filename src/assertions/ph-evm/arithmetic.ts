/** Arithmetic whose intermediate values may be wider than a word. */

import { type HostFunctions, PrecompileRefusal } from "../host-table.ts";

export const BPS = 10_000n;

function word(value: bigint): bigint {
  if (value >> 256n) throw new PrecompileRefusal("the result does not fit in 256 bits");
  return value;
}

function divisor(value: bigint): bigint {
  if (value === 0n) throw new PrecompileRefusal("division by zero");
  return value;
}

export const ARITHMETIC_FUNCTIONS: HostFunctions<unknown> = {
  "mulDivDown(uint256, uint256, uint256) returns (uint256)": (_, x: bigint, y: bigint, d: bigint) =>
    word((x * y) / divisor(d)),
  "mulDivUp(uint256, uint256, uint256) returns (uint256)": (_, x: bigint, y: bigint, d: bigint) =>
    word((x * y + d - 1n) / divisor(d)),
  "normalizeDecimals(uint256, uint8, uint8) returns (uint256)": (_, amount: bigint, from: bigint, to: bigint) =>
    word((amount * 10n ** to) / 10n ** from),
  "ratioGe(uint256, uint256, uint256, uint256, uint256) returns (bool)": (
    _,
    n1: bigint,
    d1: bigint,
    n2: bigint,
    d2: bigint,
    bps: bigint,
  ) => n1 * divisor(d2) * BPS >= n2 * divisor(d1) * (BPS - bps),
};
