/** Slots at any point of the transaction, and what it changed: by slot, by mapping key and by variable. */

import { fromHex, keccakWord, type PathStep, toHex, type VariableChange, wordToBytes } from "../../chain/index.ts";
import type { Address, Hex, Snapshot } from "../../evm/index.ts";
import type { HostFunctions } from "../host-table.ts";
import { type AssertionContext, FORK_ID, type ForkId, positionOf } from "./run.ts";

const CHANGES = "(address, uint256, string, string, bytes[], uint256, uint256)[]";
/** How far past a hash a struct's field or an array's element may lie. Two hashes are never this close. */
const MAX_OFFSET = 2n ** 64n;

function slotAt(run: AssertionContext, position: Snapshot, address: Address, slot: bigint): bigint {
  return run.forks.at(position, () => run.chain.evm.state.storage(address, slot));
}

function loadAt(run: AssertionContext, address: Address, slot: Hex, fork: ForkId): bigint {
  return slotAt(run, positionOf(run, fork), address, BigInt(slot));
}

function untouched(run: AssertionContext, slots: Hex[]): boolean {
  return slots.every((slot) => run.transaction.storageWrites(run.adopter.address, BigInt(slot)).length === 0);
}

/** The greatest of the sorted hashes that is not above the slot, if it is near. */
function hashBelow(sorted: readonly bigint[], slot: bigint): bigint | undefined {
  let [low, high] = [0, sorted.length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (sorted[middle] <= slot) low = middle + 1;
    else high = middle;
  }
  return low > 0 && slot - sorted[low - 1] < MAX_OFFSET ? sorted[low - 1] : undefined;
}

/** Follows each written slot up through what was hashed to reach it. It needs no layout, so any base will do. */
function changedMappingKeys(run: AssertionContext, address: Address, base: Hex): Hex[] {
  const writes = run.transaction.storageWrites(address);
  if (writes.length === 0) return [];
  const preimages = run.chain.evm.preimages();
  const hashes = [...preimages.keys()].sort((a, b) => (a < b ? -1 : 1));
  const keys = new Set<Hex>();
  for (const { slot } of writes) {
    for (let hash = hashBelow(hashes, slot); hash !== undefined; ) {
      const preimage = preimages.get(hash) as Uint8Array;
      if (preimage.length < 32) break;
      const parent = toHex(preimage.subarray(-32));
      if (parent === base) keys.add(toHex(preimage.subarray(0, -32)));
      hash = hashBelow(hashes, BigInt(parent));
    }
  }
  return [...keys];
}

function stepText(step: PathStep): string {
  if (step.kind === "field") return `.${step.name}`;
  return step.kind === "length" ? ".length" : "[]";
}

function stepKeys(step: PathStep): Uint8Array[] {
  if (step.kind === "key") return [step.encoded];
  return step.kind === "index" ? [wordToBytes(step.index)] : [];
}

function changedWord({ type, size }: VariableChange, value: unknown): bigint {
  if (type === "string") return keccakWord(value as string);
  if (type === "bytes") return keccakWord(fromHex(value as Hex));
  return BigInt.asUintN(size * 8, BigInt(value as bigint | boolean | Hex));
}

function storageChanges(run: AssertionContext, address?: Address): unknown[] {
  const { before, after } = run.transaction;
  return run.forks
    .at(after, () => run.chain.storage.changes(before, after))
    .filter((change) => address === undefined || change.address === address)
    .map((change) => [
      change.address,
      change.slot,
      change.variable ?? "",
      (change.variable ?? "") + change.path.map(stepText).join(""),
      change.path.flatMap(stepKeys),
      changedWord(change, change.before),
      changedWord(change, change.after),
    ]);
}

// A bytes32 result is encoded like a uint256, which spares turning it into hex.
export const STORAGE_FUNCTIONS: HostFunctions<AssertionContext> = {
  "load(address, bytes32) returns (uint256)": (run, address: Address, slot: Hex) =>
    run.chain.evm.state.storage(address, BigInt(slot)),
  [`loadStateAt(address, bytes32, ${FORK_ID}) returns (uint256)`]: loadAt,
  [`loadStateAt(bytes32, ${FORK_ID}) returns (uint256)`]: (run, slot: Hex, fork: ForkId) =>
    loadAt(run, run.adopter.address, slot, fork),
  "getStateChanges(address, bytes32) returns (uint256[])": (run, address: Address, slot: Hex) => {
    const writes = run.transaction.storageWrites(address, BigInt(slot));
    return writes.length === 0 ? [] : [writes[0].before, ...writes.map((write) => write.after)];
  },
  "forbidChangeForSlot(bytes32) returns (bool)": (run, slot: Hex) => untouched(run, [slot]),
  "forbidChangeForSlots(bytes32[]) returns (bool)": untouched,
  "changedMappingKeys(address, bytes32) returns (bytes[])": changedMappingKeys,
  "mappingValueDiff(address, bytes32, bytes, uint256) returns (uint256, uint256, bool)": (
    run,
    address: Address,
    base: Hex,
    key: Hex,
    offset: bigint,
  ) => {
    const slot = BigInt.asUintN(256, keccakWord(fromHex(key + base.slice(2))) + offset);
    const pre = slotAt(run, run.transaction.before, address, slot);
    const post = slotAt(run, run.transaction.after, address, slot);
    return [pre, post, pre !== post];
  },
  [`getStorageChanges() returns (${CHANGES})`]: storageChanges,
  [`getStorageChanges(address) returns (${CHANGES})`]: storageChanges,
};
