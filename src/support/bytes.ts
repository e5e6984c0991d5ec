/** Bytes, words and addresses, to and from hex and text. */

import { keccak_256 } from "@noble/hashes/sha3.js";

type Hex = `0x${string}`;

export const NO_BYTES: Uint8Array = new Uint8Array(0);

// Asking a short array for its `buffer` moves it off the heap, which costs more than copying it here.
const scratch = Buffer.alloc(64);
const scratchView = new DataView(scratch.buffer, scratch.byteOffset, scratch.length);

export function asBuffer(bytes: Uint8Array): Buffer {
  return Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
}

export function toHex(bytes: Uint8Array, start = 0, end: number = bytes.length): Hex {
  if (end - start > scratch.length) return `0x${asBuffer(bytes).toString("hex", start, end)}`;
  for (let index = start; index < end; index++) scratch[index - start] = bytes[index];
  return `0x${scratch.toString("hex", 0, end - start)}`;
}

/** With or without `0x`. */
export function fromHex(hex: string): Uint8Array {
  return new Uint8Array(Buffer.from(hex.startsWith("0x") ? hex.slice(2) : hex, "hex"));
}

export function toText(bytes: Uint8Array): string {
  return asBuffer(bytes).toString("utf8");
}

export function fromText(text: string): Uint8Array {
  return Buffer.from(text, "utf8");
}

/** The big-endian word at an offset. */
export function readWord(bytes: Uint8Array, offset = 0): bigint {
  const end = offset + 32;
  let first = offset;
  while (first < end && bytes[first] === 0) first++;
  if (end - first <= 6) {
    let small = 0;
    for (; first < end; first++) small = small * 256 + bytes[first];
    return BigInt(small);
  }
  for (let index = 0; index < 32; index++) scratch[index] = bytes[offset + index];
  let limb = (first - offset) & 24;
  let word = scratchView.getBigUint64(limb);
  for (limb += 8; limb < 32; limb += 8) word = (word << 64n) | scratchView.getBigUint64(limb);
  return word;
}

export function wordToHex(word: bigint): Hex {
  return `0x${word.toString(16).padStart(64, "0")}`;
}

export function wordToBytes(word: bigint): Uint8Array {
  return fromInteger(word);
}

/** Big-endian, of any length. */
export function toInteger(bytes: Uint8Array): bigint {
  return BigInt(`0x0${asBuffer(bytes).toString("hex")}`);
}

export function fromInteger(value: bigint, length: number = 32): Uint8Array {
  return fromHex(value.toString(16).padStart(2 * length, "0"));
}

/** From the low twenty bytes. */
export function toAddress(word: bigint): Hex {
  return `0x${BigInt.asUintN(160, word).toString(16).padStart(40, "0")}`;
}

export function keccak(data: Uint8Array | string): Uint8Array {
  return keccak_256(typeof data === "string" ? fromText(data) : data);
}

export function keccakWord(data: Uint8Array | string): bigint {
  return readWord(keccak(data));
}

export function concatBytes(...parts: Uint8Array[]): Uint8Array {
  return Buffer.concat(parts);
}

export function equalBytes(a: Uint8Array, b: Uint8Array): boolean {
  return Buffer.compare(a, b) === 0;
}
