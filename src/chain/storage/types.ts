/** Storage by the names that the source gives it. */

import type { Address } from "../../evm/index.ts";

export type PathStep =
  /** A mapping key, decoded as the ABI would be; `encoded` is what was hashed in front of the slot. */
  | { kind: "key"; type: string; value: unknown; encoded: Uint8Array }
  | { kind: "field"; name: string }
  | { kind: "index"; index: bigint }
  /** The length of a dynamic array. */
  | { kind: "length" };

/** A value that lies in a slot. */
export interface StorageValue {
  /** The state variable, or the field of an ERC-7201 namespace. */
  variable: string;
  /** The slot at which that variable is declared. */
  baseSlot: bigint;
  path: readonly PathStep[];
  /** As Solidity writes it. */
  type: string;
  /** For a string or bytes, the slot of its length, whichever of its slots was asked for. */
  slot: bigint;
  /** In bytes, from the low end of the slot. */
  offset: number;
  size: number;
}

export interface VariableChange extends Omit<StorageValue, "variable"> {
  address: Address;
  /** Undefined for a slot that no layout explains; then `path` is empty and the values are whole words. */
  variable: string | undefined;
  /** Decoded as the ABI would be: bigint, boolean, lower-case address, hex or string. */
  before: unknown;
  after: unknown;
}
