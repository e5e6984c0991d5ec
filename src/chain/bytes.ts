/** Bytes, words, addresses and selectors in the forms that the engine and the ABI use. */

import type { Hex } from "../evm/index.ts";

export { checksum } from "ox/Address";
export * from "../support/bytes.ts";

/** The first four bytes as a number; 0 when there are fewer. */
export function selectorOf(data: Uint8Array): number {
  return data.length < 4 ? 0 : ((data[0] << 24) | (data[1] << 16) | (data[2] << 8) | data[3]) >>> 0;
}

export function selectorToHex(selector: number): Hex {
  return `0x${selector.toString(16).padStart(8, "0")}`;
}
