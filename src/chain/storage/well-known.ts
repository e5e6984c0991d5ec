/** The slots of ERC-1967, which no layout lists. */

import type { StorageValue } from "./types.ts";

export const IMPLEMENTATION_SLOT = 0x360894a13ba1a3210667c828492db98dca3e2076cc3735a920a3ca505d382bbcn;
export const BEACON_SLOT = 0xa3f0ad74e5423aebfd80d3ef4346578335a9a72aeaee59ff6cb3582b35133d50n;
const ADMIN_SLOT = 0xb53127684a568b3173ae13b9f8a6016e243e63b6e8ee1178d6a717850b5d6103n;

function addressAt(slot: bigint, variable: string): [bigint, StorageValue] {
  return [slot, { variable, baseSlot: slot, path: [], type: "address", slot, offset: 0, size: 20 }];
}

export const WELL_KNOWN_SLOTS: ReadonlyMap<bigint, StorageValue> = new Map([
  addressAt(IMPLEMENTATION_SLOT, "eip1967.proxy.implementation"),
  addressAt(BEACON_SLOT, "eip1967.proxy.beacon"),
  addressAt(ADMIN_SLOT, "eip1967.proxy.admin"),
]);
