/** Values as storage holds them. */

import type { AbiParameter } from "abitype";
import { concatBytes, keccakWord, toAddress, toHex, toText, wordToBytes } from "../bytes.ts";
import { memoize } from "../memo.ts";
import type { StorageValue } from "./types.ts";

/** Longer than gas could pay for: such a length comes from a stray write. */
const LONGEST_BYTES = 2n ** 22n;

/** The ABI's view of a type in a storage layout. A layout does not say what a user-defined value type wraps. */
export const parameterOf = memoize((label: string): AbiParameter => {
  if (/^(?:address|contract )/.test(label)) return { type: "address" };
  if (/^(?:u?int\d+|bytes\d*|bool|string)$/.test(label)) return { type: label };
  return { type: "uint256", internalType: label };
});

export function isBytes(type: string): boolean {
  return type === "string" || type === "bytes";
}

export function bitsOf({ offset, size }: Pick<StorageValue, "offset" | "size">, word: bigint): bigint {
  return size === 32 ? word : BigInt.asUintN(8 * size, word >> BigInt(8 * offset));
}

export function decodeBits({ type: label, size }: StorageValue, bits: bigint): unknown {
  const { type } = parameterOf(label);
  if (type.startsWith("uint")) return bits;
  if (type === "address") return toAddress(bits);
  if (type === "bool") return bits !== 0n;
  if (type.startsWith("int")) return BigInt.asIntN(8 * size, bits);
  return `0x${bits.toString(16).padStart(2 * size, "0")}`;
}

export const dataSlotOf = memoize((slot: bigint): bigint => keccakWord(wordToBytes(slot)));

export function readValue(value: StorageValue, load: (slot: bigint) => bigint): unknown {
  const word = load(value.slot);
  if (!isBytes(value.type)) return decodeBits(value, bitsOf(value, word));
  const isLong = (word & 1n) === 1n;
  const length = isLong ? word >> 1n : (word & 0xffn) >> 1n;
  if (length > (isLong ? LONGEST_BYTES : 31n)) return toHex(wordToBytes(word));
  const words = isLong
    ? Array.from({ length: Math.ceil(Number(length) / 32) }, (_, index) => load(dataSlotOf(value.slot) + BigInt(index)))
    : [word];
  const content = concatBytes(...words.map(wordToBytes)).subarray(0, Number(length));
  return value.type === "string" ? toText(content) : toHex(content);
}
