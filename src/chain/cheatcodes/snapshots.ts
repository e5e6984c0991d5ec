/**
 * Every worker runs set-up itself, so a snapshot taken there can be a position in its journal. A later one may be
 * reverted to on another worker, and one from an inner frame may outlive that frame's part of the journal, so these
 * list their differences from a position that lasts.
 */

import type { Snapshot } from "../../evm/index.ts";
import { STASH_ADDRESS } from "../addresses.ts";
import type { CheatChain } from "./cheat.ts";
import { type CheatCall, type Family, sameFor } from "./cheat.ts";
import { applySetting, type Setting, toSetting } from "./writes.ts";

type Saved = { position: Snapshot; settings: Setting[] };

const NEXT_ID = "next snapshot";
/** Snapshots with lower ids are deleted. */
const FIRST_ID = "first snapshot";

/** Mocks, labels and the snapshots themselves outlive a revert to a snapshot. */
function settingsSince({ evm }: CheatChain, position: Snapshot, side: "before" | "after"): Setting[] {
  return evm.state
    .changes(position)
    .filter((write) => write.kind === "environment" || write.address !== STASH_ADDRESS)
    .map((write) => toSetting(write, side));
}

function snapshot({ chain, message }: CheatCall): bigint {
  const id = chain.stash.word(NEXT_ID);
  const position = chain.setUp ?? (message.depth > 1 ? chain.genesis : chain.evm.state.snapshot());
  const saved: Saved = { position, settings: settingsSince(chain, position, "after") };
  chain.stash.set(`snapshot ${id}`, saved);
  chain.stash.setWord(NEXT_ID, id + 1n);
  return id;
}

function find({ stash }: CheatChain, id: bigint): Saved | undefined {
  return id < stash.word(FIRST_ID) ? undefined : stash.get<Saved>(`snapshot ${id}`);
}

function revert({ chain }: CheatCall, id: bigint): boolean {
  const saved = find(chain, id);
  if (!saved) return false;
  const failed = chain.cheats.failedFlag;
  const { prank } = chain.evm;
  const settings = [...settingsSince(chain, saved.position, "before"), ...saved.settings];
  for (const setting of settings) applySetting(chain, setting);
  // The active fork may have changed, and a prank holds accounts of that fork.
  if (prank) chain.evm.prank = prank;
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
