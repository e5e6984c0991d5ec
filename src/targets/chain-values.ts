/** Where the search's dictionary comes from: sources, code, and what transactions return, log, store and hash. */

import { CHEATCODE_ADDRESS, type Chain, CONSOLE_ADDRESS, STASH_ADDRESS, toInteger } from "../chain/index.ts";
import type { Snapshot, Write } from "../evm/index.ts";
import type { Values } from "../search/target.ts";

const MAX_DICTIONARY_WORDS = 4096;
const MAX_HARVESTED_WORDS = 256;
const MAX_TEXT_BYTES = 256;
const MAX_WORDS_PER_ITEM = 32;

const PUSH1 = 0x60;
const PUSH32 = 0x7f;
const JUMPDEST = 0x5b;

/** Sets without repeats, in order of first appearance. */
class Collector {
  readonly #words = new Set<bigint>();
  readonly #addresses = new Set<bigint>();
  readonly #bytes = new Map<string, Uint8Array>();
  readonly #reserved = new Set([CHEATCODE_ADDRESS, CONSOLE_ADDRESS, STASH_ADDRESS].map(BigInt));
  readonly #limit: number;

  constructor(limit: number) {
    this.#limit = limit;
  }

  word(word: bigint): void {
    if (this.#words.size >= this.#limit) return;
    if (looksLikeAddress(word)) this.address(word);
    else this.#words.add(word);
  }

  address(address: bigint): void {
    if (this.#addresses.size < this.#limit && !this.#reserved.has(address)) this.#addresses.add(address);
  }

  text(bytes: Uint8Array): void {
    if (bytes.length === 0 || bytes.length > MAX_TEXT_BYTES || this.#bytes.size >= this.#limit) return;
    this.#bytes.set(Buffer.from(bytes).toString("latin1"), bytes);
  }

  /** ABI data of unknown types: every word, and whatever is laid out like a string. */
  data(data: Uint8Array): void {
    const count = Math.min(data.length >>> 5, MAX_WORDS_PER_ITEM);
    const words = Array.from({ length: count }, (_, index) => wordAt(data, 32 * index, 32));
    for (const [index, word] of words.entries()) {
      this.word(word);
      if (word % 32n !== 0n || word / 32n <= index || word / 32n >= count) continue;
      const start = Number(word) + 32;
      const length = words[start / 32 - 1];
      if (length <= data.length - start) this.text(data.slice(start, start + Number(length)));
    }
  }

  /** A mapping's key is what stands before the slot. */
  preimage(input: Uint8Array): void {
    if (input.length === 64) this.word(wordAt(input, 0, 32));
    else this.text(input.length > 32 ? input.slice(0, -32) : input);
  }

  write(write: Write): void {
    if (write.kind === "environment") this.word(write.after);
    else if (write.address === STASH_ADDRESS) return;
    else if (write.kind === "storage") this.#slot(write.after);
    else {
      this.address(BigInt(write.address));
      if (write.kind === "balance") this.word(write.after);
    }
  }

  #slot(word: bigint): void {
    this.word(word);
    if (word >> 128n === 0n || looksLikeAddress(word)) return;
    // Packed fields have runs of zeros between them, which a hash does not.
    const digits = word.toString(16).padStart(64, "0");
    if (!digits.includes("000000")) return;
    for (const field of digits.split(/(?:00){2,}(?=(?:..)*$)/)) if (field !== "") this.word(BigInt(`0x${field}`));
    this.word(word >> 128n);
    this.word(BigInt.asUintN(128, word));
  }

  /** Constants and immutables, but not the jump targets that make up most pushes. */
  code(code: Uint8Array): void {
    for (let pc = 0; pc < code.length; pc++) {
      if (code[pc] < PUSH1 || code[pc] > PUSH32) continue;
      const size = code[pc] - PUSH1 + 1;
      if (size > 1 && pc + size < code.length) {
        let small = 0;
        if (size <= 3) for (let index = 1; index <= size; index++) small = (small << 8) | code[pc + index];
        if (size > 3) this.word(wordAt(code, pc + 1, size));
        else if (code[small] !== JUMPDEST) this.word(BigInt(small));
      }
      pc += size;
    }
  }

  values(): Values {
    return { words: [...this.#words], addresses: [...this.#addresses], bytes: [...this.#bytes.values()] };
  }
}

function wordAt(bytes: Uint8Array, start: number, size: number): bigint {
  return toInteger(bytes.subarray(start, start + size));
}

/** Twenty bytes that are not a mask. Short addresses such as 0x10000 cannot be told from amounts. */
export function looksLikeAddress(word: bigint): boolean {
  return word >> 160n === 0n && word >> 144n !== 0n && (word & 0xffffffn) !== 0n && (word & (word + 1n)) !== 0n;
}

/** The constants and immutables of some code that look like addresses. */
export function addressesIn(code: Uint8Array): bigint[] {
  const collector = new Collector(MAX_DICTIONARY_WORDS);
  collector.code(code);
  return collector.values().addresses;
}

/**
 * The values of a chain that has just been set up. `setUp` is what set-up changed, and `preimages` what it hashed.
 * The sources' literals come first, so that a large system's code cannot crowd them out.
 */
export function dictionaryOf(chain: Chain, setUp: readonly Write[], preimages: Iterable<Uint8Array> = []): Values {
  const collector = new Collector(MAX_DICTIONARY_WORDS);
  const { numbers, strings } = chain.build.literals;
  for (const number of numbers) collector.word(BigInt.asUintN(256, BigInt(number)));
  for (const text of strings) collector.text(new TextEncoder().encode(text));
  for (const write of setUp) {
    collector.write(write);
    // A short string lies in its slot, with twice its length in the last byte.
    if (write.kind !== "storage" || write.after >> 248n < 0x20n || (write.after & 0xc1n) !== 0n) continue;
    const bytes = Buffer.from(write.after.toString(16), "hex");
    if (bytes.subarray(bytes[31] / 2, 31).every((byte) => byte === 0)) {
      collector.text(new Uint8Array(bytes.subarray(0, bytes[31] / 2)));
    }
  }
  for (const input of preimages) collector.preimage(input);
  // The contracts under test come last in set-up, and matter more than the harness that embeds them all.
  for (const write of setUp.toReversed()) if (write.kind === "code") collector.code(write.after);
  return collector.values();
}

/** What the transactions of one step returned, logged, stored and hashed. */
export class Harvest {
  readonly #chain: Chain;
  readonly #collector = new Collector(MAX_HARVESTED_WORDS);

  constructor(chain: Chain) {
    this.#chain = chain;
  }

  /** Adds the transaction that ran last, from `before`. It must have recorded frames and preimages. */
  add(before: Snapshot): void {
    const { evm } = this.#chain;
    const collector = this.#collector;
    const frames = evm.frames();
    if (frames.length > 0 && !frames[0].kind.startsWith("create")) {
      collector.data(frames[0].output.subarray(frames[0].reverted ? 4 : 0));
    }
    for (const log of evm.logs()) {
      for (const topic of log.topics.slice(1)) collector.word(BigInt(topic));
      collector.data(log.data);
    }
    for (const write of evm.state.changes(before)) collector.write(write);
    for (const input of evm.preimages().values()) collector.preimage(input);
    for (const frame of frames.slice(1)) if (!frame.kind.startsWith("create")) collector.data(frame.output);
  }

  values(): Values {
    return this.#collector.values();
  }
}
