/** A whole state as plain data: loading it into an engine, following its changes, and comparing two. */

import type { Address, State, Write } from "../../src/evm/index.ts";
import { bytesOf, hexOf, mismatch } from "./vectors.ts";

export interface Account {
  nonce: bigint;
  balance: bigint;
  code: Uint8Array;
  storage: Map<bigint, bigint>;
}
export type Accounts = Map<Address, Account>;
export type AccountsJson = Record<
  Address,
  { nonce: string; balance: string; code: string; storage: Record<string, string> }
>;

const absent: Account = { nonce: 0n, balance: 0n, code: new Uint8Array(0), storage: new Map() };

export function parseAccounts(json: AccountsJson): Accounts {
  return new Map(
    Object.entries(json).map(([address, account]) => [
      address.toLowerCase() as Address,
      {
        nonce: BigInt(account.nonce),
        balance: BigInt(account.balance),
        code: bytesOf(account.code),
        storage: new Map(Object.entries(account.storage).map(([slot, value]) => [BigInt(slot), BigInt(value)])),
      },
    ]),
  );
}

export function loadAccounts(state: State, accounts: Accounts): void {
  for (const [address, account] of accounts) {
    state.setNonce(address, account.nonce);
    state.setBalance(address, account.balance);
    if (account.code.length > 0) state.setCode(address, account.code);
    for (const [slot, value] of account.storage) state.setStorage(address, slot, value);
  }
}

export function isEmpty({ nonce, balance, code }: Account): boolean {
  return nonce === 0n && balance === 0n && code.length === 0;
}

/** Accounts that did not change are shared with `before`, so their hashes are too. */
export function applyChanges(before: Accounts, changes: Write[], touched: Address[]): Accounts {
  const changed: Accounts = new Map();
  for (const change of changes) {
    if (change.kind === "environment") continue;
    const original = before.get(change.address) ?? absent;
    const account = changed.get(change.address) ?? { ...original, storage: new Map(original.storage) };
    changed.set(change.address, account);
    if (change.kind === "storage") account.storage.set(change.slot, change.after);
    else if (change.kind === "code") account.code = change.after;
    else account[change.kind] = change.after;
  }
  const after = new Map([...before, ...changed]);
  for (const address of [...changed.keys(), ...touched]) {
    const account = after.get(address) ?? absent;
    // Storage that outlives its contract is an engine fault, so it stays and spoils the root.
    const isStray = !isEmpty(before.get(address) ?? absent) || !before.has(address);
    if (isEmpty(account) && !(isStray && [...account.storage.values()].some(Boolean))) after.delete(address);
  }
  return after;
}

export function differences(actual: Accounts, expected: Accounts): string[] {
  const hex = (value: bigint = 0n): string => `0x${value.toString(16)}`;
  return [...new Set([...actual.keys(), ...expected.keys()])].flatMap((address) => {
    const [got, wanted] = [actual.get(address) ?? absent, expected.get(address) ?? absent];
    return [
      ...mismatch("exists", got !== absent, wanted !== absent),
      ...mismatch("nonce", got.nonce, wanted.nonce),
      ...mismatch(`balance (off by ${got.balance - wanted.balance})`, got.balance, wanted.balance),
      ...mismatch("code", hexOf(got.code).slice(0, 200), hexOf(wanted.code).slice(0, 200)),
      ...[...new Set([...got.storage.keys(), ...wanted.storage.keys()])].flatMap((slot) =>
        mismatch(`slot ${hex(slot)}`, hex(got.storage.get(slot)), hex(wanted.storage.get(slot))),
      ),
    ].map((line) => `${address} ${line}`);
  });
}
