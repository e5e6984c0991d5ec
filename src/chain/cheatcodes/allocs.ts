/** Accounts in the JSON of a genesis file. */

import type { Address, Hex } from "../../evm/index.ts";
import { isServiceAddress } from "../addresses.ts";
import { checksum, fromHex, toHex, wordToHex } from "../bytes.ts";
import { type CheatCall, ensure, type Family } from "./cheat.ts";
import { isFile, readText, writeText } from "./files.ts";
import { Persistence } from "./forks/persistence.ts";
import { isContainer, READERS } from "./json.ts";
import { parse } from "./parse.ts";
import { readAccount, replaceStorage, writeAccount } from "./writes.ts";

function toWord(value: unknown): bigint {
  return parse(String(value), "uint256") as bigint;
}

function loadAllocs(call: CheatCall, path: string): void {
  ensure(isFile(call, path), `allocs file does not exist: ${path}`);
  const document = READERS.Json(readText(call, path));
  const accounts = isContainer(document) && isContainer(document.alloc) ? document.alloc : document;
  ensure(isContainer(accounts), `${path} does not hold accounts by address`);
  for (const [key, account] of Object.entries(accounts)) {
    ensure(isContainer(account), `${key} in ${path} is not an account`);
    const address = parse(key, "address") as Address;
    const { balance = 0n, nonce = 0n, code, storage } = account;
    writeAccount(call.chain, address, {
      balance: toWord(balance),
      nonce: toWord(nonce ?? 0n),
      code: code ? fromHex(parse(String(code), "bytes") as Hex) : undefined,
    });
    if (!isContainer(storage)) continue;
    const slots = Object.entries(storage).map(([slot, value]) => [toWord(slot), toWord(value)] as const);
    replaceStorage(call.chain, address, new Map(slots));
  }
}

function dumpState(call: CheatCall, path: string): void {
  const { chain, message } = call;
  const { state } = chain.evm;
  const written = state.changes(chain.genesis).flatMap((write) => (write.kind === "environment" ? [] : write.address));
  const isOwn = (address: Address): boolean =>
    isServiceAddress(address) || address === message.caller || chain.cheats.part(Persistence).isFounder(address);
  const accounts = [...new Set(written)].sort().flatMap((address) => {
    const { balance, nonce, code, storage } = readAccount(chain, address);
    if (isOwn(address) || (balance === 0n && nonce === 0n && code.length === 0)) return [];
    const slots = Object.fromEntries([...storage].map((pair) => pair.map(wordToHex)).sort());
    const quantities = { nonce: `0x${nonce.toString(16)}`, balance: `0x${balance.toString(16)}` };
    return [[checksum(address), { ...quantities, code: toHex(code), storage: slots }]];
  });
  writeText(call, path, JSON.stringify(Object.fromEntries(accounts), undefined, 2));
}

export const ALLOCS: Family[] = [
  {
    about: "Set accounts from a genesis file or its `alloc`, and write the accounts that this run wrote in that form.",
    forms: { "loadAllocs(string path)": loadAllocs, "dumpState(string path)": dumpState },
  },
];
