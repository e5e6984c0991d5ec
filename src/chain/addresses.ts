/** Accounts that every chain has. */

import type { Address } from "../evm/index.ts";
import { concatBytes, fromHex, keccakWord, toAddress, wordToBytes } from "./bytes.ts";

export const ZERO_ADDRESS: Address = `0x${"0".repeat(40)}`;
export const CHEATCODE_ADDRESS: Address = "0x7109709ecfa91a80626ff3989d68f67f5b1dd12d";
export const CONSOLE_ADDRESS: Address = "0x000000000000000000636f6e736f6c652e6c6f67";
export const CREATE2_FACTORY: Address = "0x4e59b44847b379578588920ca78fbf26c0b4956c";
/** Foundry's. Deploying libraries from it leaves the user's nonces alone. */
export const LIBRARY_DEPLOYER: Address = "0x1f95d37f27ea0dea9c252fc09d5a6eaa97647353";
/** Holds the cheatcodes' lasting state. It spells "cupel.stash". */
export const STASH_ADDRESS: Address = "0x000000000000000000637570656c2e7374617368";

/** Calls to these use up no prank and meet no expectation. */
export function isToolAddress(address: Address): boolean {
  return address === CHEATCODE_ADDRESS || address === CONSOLE_ADDRESS;
}

/** The accounts that every chain has, and that are no part of the system under test. */
export function isServiceAddress(address: Address): boolean {
  return isToolAddress(address) || address === CREATE2_FACTORY || address === STASH_ADDRESS;
}

export function create2Address(deployer: Address, salt: bigint, codeHash: bigint): Address {
  return toAddress(
    keccakWord(concatBytes(fromHex(`ff${deployer.slice(2)}`), wordToBytes(salt), wordToBytes(codeHash))),
  );
}

export function lowerCase(address: Address): Address {
  return address.toLowerCase() as Address;
}
