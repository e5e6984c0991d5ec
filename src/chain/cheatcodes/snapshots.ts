/**
 * Every worker runs set-up itself, so a snapshot taken there can be a position in its journal. A later one may be
 * reverted to on another worker, and one from an inner frame may outlive that frame's part of the journal, so these
 * list their differences from a position that lasts.
 */

import type { Address, EnvironmentKey, Snapshot, State, Write } from "../../evm/index.ts";
import { STASH_ADDRESS } from "../addresses.ts";
import { fromHex, toHex } from "../bytes.ts";
import type { Chain } from "../chain.ts";
import { type CheatCall, type Family, sameFor } from "./cheat.ts";

type Setting = [kind: Write["kind"], owner: string, slot: string, value: string];
type Saved = { position: Snapshot; settings: Setting[] };

const NEXT_ID = "next snapshot";
/** Snapshots with lower ids are deleted. */
const FIRST_ID = "first snapshot";

/** Mocks, labels and the snapshots themselves outlive a revert to a snapshot. */
function settingsSince({ evm }: Chain, position: Snapshot, side: "before" | "after"): Setting[] {
  return evm.state
    .changes(position)
    .filter((write) => write.kind === "environment" || write.address !== STASH_ADDRESS)
    .map((write): Setting => {
      const value = write[side];
      const owner = write.kind === "environment" ? write.key : write.address;
      const slot = write.kind === "storage" ? write.slot.toString(16) : "";
      return [write.kind, owner, slot, typeof value === "bigint" ? `0x${value.toString(16)}` : toHex(value)];
    });
}

function apply(state: State, [kind, owner, slot, value]: Setting): void {
  const address = owner as Address;
  if (kind === "storage") state.setStorage(address, BigInt(`0x${slot}`), BigInt(value));
  else if (kind === "balance") state.setBalance(address, BigInt(value));
  else if (kind === "nonce") state.setNonce(address, BigInt(value));
  else if (kind === "code") state.setCode(address, fromHex(value));
  else state.setEnvironment(owner as EnvironmentKey, BigInt(value));
}

function snapshot({ chain, message }: CheatCall): bigint {
  const id = chain.stash.word(NEXT_ID);
  const position = chain.setUp ?? (message.depth > 1 ? chain.genesis : chain.evm.state.snapshot());
  const saved: Saved = { position, settings: settingsSince(chain, position, "after") };
  chain.stash.set(`snapshot ${id}`, saved);
  chain.stash.setWord(NEXT_ID, id + 1n);
  return id;
}

function find({ stash }: Chain, id: bigint): Saved | undefined {
  return id < stash.word(FIRST_ID) ? undefined : stash.get<Saved>(`snapshot ${id}`);
}

function revert({ chain }: CheatCall, id: bigint): boolean {
  const saved = find(chain, id);
  if (!saved) return false;
  const failed = chain.cheats.failedFlag;
  const settings = [...settingsSince(chain, saved.position, "before"), ...saved.settings];
  for (const setting of settings) apply(chain.evm.state, setting);
  // A failed assertion must not be forgotten.
  if (failed) chain.cheats.failedFlag = true;
  return true;
}

function remove({ chain }: CheatCall, id: bigint): boolean {
  if (!find(chain, id)) return false;
  chain.stash.set(`snapshot ${id}`, undefined);
  return true;
}

function withId(names: string[]): string[] {
  return names.map((name) => `${name}(uint256 id) returns (bool)`);
}

export const SNAPSHOTS: Family[] = [
  {
    about: "Saves storage, balances, nonces, code and block values.",
    forms: sameFor(["snapshotState() returns (uint256)", "snapshot() returns (uint256)"], snapshot),
  },
  {
    about: "Returns to a snapshot; false if there is none with that id.",
    forms: {
      ...sameFor(withId(["revertToState", "revertTo"]), revert),
      ...sameFor(
        withId(["revertToStateAndDelete", "revertToAndDelete"]),
        (call, id: bigint) => revert(call, id) && remove(call, id),
      ),
    },
  },
  {
    about: "Delete one snapshot, or all.",
    forms: {
      ...sameFor(withId(["deleteStateSnapshot", "deleteSnapshot"]), remove),
      ...sameFor(["deleteStateSnapshots()", "deleteSnapshots()"], ({ chain: { stash } }) =>
        stash.setWord(FIRST_ID, stash.word(NEXT_ID)),
      ),
    },
  },
];
