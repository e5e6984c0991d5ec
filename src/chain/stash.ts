/**
 * JSON values kept in the storage of a reserved account, so that they roll back with the chain and travel in its
 * deltas. A key's slot holds the hash of its value, and the value lies at that hash. So a read is one slot and a cache.
 */

import type { State } from "../evm/index.ts";
import { STASH_ADDRESS } from "./addresses.ts";
import { concatBytes, fromText, keccakWord, readWord, toText, wordToBytes } from "./bytes.ts";
import { memoize } from "./memo.ts";

const LONGEST_REMEMBERED = 1024;
const hashOf = memoize<string, bigint>(keccakWord);

export class Stash {
  onWrite: ((slot: bigint, word: bigint) => void) | undefined;
  readonly #state: State;
  readonly #valueAt = memoize((hash: bigint): unknown => JSON.parse(toText(this.#read(hash))), 256);

  constructor(state: State) {
    this.#state = state;
  }

  /** The result is shared: do not change it. */
  get<Value>(key: string): Value | undefined {
    const hash = this.word(key);
    return hash === 0n ? undefined : (this.#valueAt(hash) as Value);
  }

  set(key: string, value: unknown): void {
    this.setWord(key, value === undefined ? 0n : this.#write(JSON.stringify(value)));
  }

  /** A key holds either a value or a word. */
  word(key: string): bigint {
    return this.#state.storage(STASH_ADDRESS, hashOf(key));
  }

  setWord(key: string, word: bigint): void {
    this.setSlot(hashOf(key), word);
  }

  /** For the slots that the engine reads by itself. */
  setSlot(slot: bigint, word: bigint): void {
    this.#state.setStorage(STASH_ADDRESS, slot, word);
    this.onWrite?.(slot, word);
  }

  #read(hash: bigint): Uint8Array {
    const length = Number(this.#state.storage(STASH_ADDRESS, hash));
    const words = Array.from({ length: Math.ceil(length / 32) }, (_, index) =>
      wordToBytes(this.#state.storage(STASH_ADDRESS, hash + BigInt(index + 1))),
    );
    return concatBytes(...words).subarray(0, length);
  }

  #write(text: string): bigint {
    const hash = text.length > LONGEST_REMEMBERED ? keccakWord(text) : hashOf(text);
    if (this.#state.storage(STASH_ADDRESS, hash) !== 0n) return hash;
    const content = fromText(text);
    this.setSlot(hash, BigInt(content.length));
    const padded = concatBytes(content, new Uint8Array(31));
    for (let offset = 0; offset < content.length; offset += 32) {
      this.setSlot(hash + BigInt(offset / 32 + 1), readWord(padded, offset));
    }
    return hash;
  }
}
