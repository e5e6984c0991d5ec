/** Changes of state as the cheatcodes copy and keep them. */

import type { Address, Write } from "../../evm/index.ts";
import { fromHex, toHex } from "../bytes.ts";
import type { CheatChain } from "./cheat.ts";

/** A value and where it belongs, as JSON. */
export type Setting = [kind: Write["kind"], owner: string, partition: string, slot: string, value: string];

export function toSetting(write: Write, side: "before" | "after"): Setting {
  const value = write[side];
  const text = typeof value === "bigint" ? `0x${value.toString(16)}` : toHex(value);
  if (write.kind === "environment") return [write.kind, write.key, "", "", text];
  const slot = write.kind === "storage" ? `0x${write.slot.toString(16)}` : "";
  return [write.kind, write.address, `${write.partition ?? ""}`, slot, text];
}

/** With `into`, the value goes to that partition in place of its own. */
export function applySetting({ evm }: CheatChain, [kind, owner, partition, slot, value]: Setting, into?: bigint): void {
  const after = kind === "code" ? fromHex(value) : BigInt(value);
  const write = { kind, key: owner, address: owner, partition: into ?? BigInt(partition), slot: BigInt(slot), after };
  evm.state.put(write as unknown as Write, "after");
}

/** The slots of an account that this run has left with another value than they began with. */
export function writtenSlots({ evm, genesis }: CheatChain, address: Address): Map<bigint, bigint> {
  // No cell tells a watch that a further slot has been written.
  evm.expireOpenWatches();
  const partition = evm.state.partitionOf(address);
  const slots = new Map<bigint, bigint>();
  for (const write of evm.state.changes(genesis)) {
    if (write.kind !== "storage" || write.address !== address || (write.partition ?? 0n) !== partition) continue;
    slots.set(write.slot, write.after);
  }
  return slots;
}

export interface AccountCopy {
  balance: bigint;
  nonce: bigint;
  code: Uint8Array;
  storage: ReadonlyMap<bigint, bigint>;
}

export function readAccount(chain: CheatChain, address: Address): AccountCopy {
  const { state } = chain.evm;
  const storage = writtenSlots(chain, address);
  return { balance: state.balance(address), nonce: state.nonce(address), code: state.code(address), storage };
}

export function writeAccount({ evm: { state } }: CheatChain, address: Address, account: Partial<AccountCopy>): void {
  if (account.code !== undefined) state.setCode(address, account.code);
  if (account.balance !== undefined) state.setBalance(address, account.balance);
  if (account.nonce !== undefined) state.setNonce(address, account.nonce);
  for (const [slot, value] of account.storage ?? []) state.setStorage(address, slot, value);
}

/** Afterwards an account has only these of the slots that this run wrote. */
export function replaceStorage(chain: CheatChain, address: Address, storage: ReadonlyMap<bigint, bigint>): void {
  const cleared = [...writtenSlots(chain, address).keys()].map((slot) => [slot, 0n] as const);
  writeAccount(chain, address, { storage: new Map([...cleared, ...storage]) });
}
