/** The two hashes that a state case is judged by. The trie is hashed bottom-up from sorted keys, and never stored. */

import { type Input, RLP } from "@ethereumjs/rlp";
import { engine } from "ox/wasm/Hash";
import type { Log } from "../../src/evm/index.ts";
import type { Account, Accounts } from "./accounts.ts";
import { bytesOf, hexOf } from "./vectors.ts";

export const { keccak256 } = await engine();

interface Leaf {
  /** The hashed key, a hex digit for each nibble. */
  path: string;
  value: Uint8Array;
}

function leaf(key: Uint8Array, value: Uint8Array): Leaf {
  return { path: hexOf(keccak256(key)).slice(2), value };
}

function compactPath(nibbles: string, isLeaf: boolean): Uint8Array {
  const odd = nibbles.length % 2;
  return bytesOf(`${(isLeaf ? 2 : 0) + odd}${odd ? "" : "0"}${nibbles}`);
}

/** A node shorter than a hash is embedded in its parent. */
function reference(child: Input): Input {
  const encoded = RLP.encode(child);
  return encoded.length < 32 ? child : keccak256(encoded);
}

function node(sorted: Leaf[], depth: number): Input {
  if (sorted.length === 0) return "";
  const [first, last] = [sorted[0], sorted[sorted.length - 1]];
  if (first === last) return [compactPath(first.path.slice(depth), true), first.value];
  let split = depth;
  while (first.path[split] === last.path[split]) split++;
  if (split > depth) return [compactPath(first.path.slice(depth, split), false), reference(node(sorted, split))];
  const children: Leaf[][] = Array.from({ length: 17 }, () => []);
  for (const item of sorted) children[Number.parseInt(item.path[depth], 16)].push(item);
  return children.map((child) => (child.length === 0 ? "" : reference(node(child, depth + 1))));
}

function trieRoot(leaves: Leaf[]): Uint8Array {
  leaves.sort((a, b) => (a.path < b.path ? -1 : 1));
  return keccak256(RLP.encode(node(leaves, 0)));
}

const accountLeaves = new WeakMap<Account, Leaf>();

function accountLeaf([address, account]: [string, Account]): Leaf {
  let known = accountLeaves.get(account);
  if (!known) {
    const slots = [...account.storage]
      .filter(([, value]) => value !== 0n)
      .map(([slot, value]) => leaf(bytesOf(slot.toString(16).padStart(64, "0")), RLP.encode(value)));
    known = leaf(
      bytesOf(address),
      RLP.encode([account.nonce, account.balance, trieRoot(slots), keccak256(account.code)]),
    );
    accountLeaves.set(account, known);
  }
  return known;
}

export function stateRoot(accounts: Accounts): string {
  return hexOf(trieRoot([...accounts].map(accountLeaf)));
}

export function logsHash(logs: Log[]): string {
  return hexOf(keccak256(RLP.encode(logs.map((log) => [log.address, log.topics, log.data]))));
}
