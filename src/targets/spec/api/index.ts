/** All that a spec can import from "cupel". */

import type { Address, Hex } from "./contracts.ts";

export type { Adapter, AdapterOptions, Adapters, Connected } from "../adapters/api.ts";
export { adapter, refuse } from "../adapters/api.ts";
export type * from "../assertions/api.ts";
export type * from "../controls/api.ts";
export { ANY, equal } from "../core/compare.ts";
export { arbitrary, arrayOf, range, tuple } from "../core/pools.ts";
export type * from "../hostile/api.ts";
export { encode, encodeCall, keccak256 } from "../onchain/encoding.ts";
export type * from "../secrets/api.ts";
export type * from "../tampering/api.ts";
export type * from "./abi.ts";
export type * from "./contracts.ts";
export type * from "./handler.ts";
export * from "./spec.ts";
export type * from "./values.ts";

export const ZERO_ADDRESS: Address = `0x${"0".repeat(40)}`;
export const ZERO_HASH: Hex = `0x${"0".repeat(64)}`;
export const MAX_UINT256: bigint = (1n << 256n) - 1n;
