/** The engine's memory, read and written as numbers, bigints, addresses and bytes. */

import { NO_BYTES, toHex } from "../support/bytes.ts";
import { InputError } from "../support/errors.ts";
import { accountOf, isAddress } from "./account.ts";
import { CODE_SIZE, CODE_START, FIRST_PAGES, HOST_INPUT, MAX_PAGES, OPTIONS, RECORDS } from "./layout.ts";
import type { Address, Hex } from "./types.ts";

const ADDRESS_CACHE_SIZE = 4096;
/** One engine in this many carries a ballast, and V8 collects whenever that much has been allocated. */
const ENGINES_PER_BALLAST = 5;
const BALLAST_BYTES = 64 * 2 ** 20;
/** Up to this many steps, a loop turns bytes round faster than the built-ins do. */
const SHORT_STRING = 256;

let engines = 0;
const limbsByAddress = new Map<string, Uint32Array>();
const addressesByHash: ({ address: Address; limbs: Uint32Array } | undefined)[] = new Array(ADDRESS_CACHE_SIZE);

function limbsOf(address: Address): Uint32Array {
  let limbs = limbsByAddress.get(address);
  if (limbs === undefined) {
    ({ limbs } = accountOf(address));
    if (limbsByAddress.size === ADDRESS_CACHE_SIZE) limbsByAddress.clear();
    limbsByAddress.set(address, limbs);
  }
  return limbs;
}

function allocate<Result>(request: () => Result): Result {
  try {
    return request();
  } catch (error) {
    if (!(error instanceof RangeError)) throw error;
    throw new InputError("The system refused the memory for an engine. Use fewer --workers, or raise `ulimit -v`.");
  }
}

export class Heap {
  readonly memory = allocate(() => new WebAssembly.Memory({ initial: FIRST_PAGES, maximum: MAX_PAGES, shared: true }));
  // No thread shares the memory. It is declared so because growing then leaves older views whole, only shorter.
  bytes: Uint8Array = new Uint8Array(this.memory.buffer);
  words: Uint32Array = new Uint32Array(this.memory.buffer);
  view: DataView = new DataView(this.memory.buffer);
  /** V8 does not count shared memory, so dropped engines would pile up. It counts this, which is never touched. */
  readonly ballast: ArrayBuffer = new ArrayBuffer(++engines % ENGINES_PER_BALLAST === 0 ? BALLAST_BYTES : 0);
  /** Staged bytes below this belong to requests that are still running. */
  inputTop = HOST_INPUT;

  grow(pages: number): void {
    allocate(() => this.memory.grow(pages));
    this.bytes = new Uint8Array(this.memory.buffer);
    this.words = new Uint32Array(this.memory.buffer);
    this.view = new DataView(this.memory.buffer);
  }

  int(at: number): number {
    return this.words[at >> 2] | 0;
  }

  /** Rounded above 2^53. */
  long(at: number): number {
    // Most values are small, and V8 keeps those out of floats only if no multiplication makes them.
    const high = this.int(at + 4);
    return high === 0 ? this.words[at >> 2] : this.words[at >> 2] + high * 2 ** 32;
  }

  word(at: number): bigint {
    let limb = at + 24;
    while (limb > at && (this.words[limb >> 2] | this.words[(limb >> 2) + 1]) === 0) limb -= 8;
    let value = this.view.getBigUint64(limb, true);
    for (limb -= 8; limb >= at; limb -= 8) value = (value << 64n) | this.view.getBigUint64(limb, true);
    return value;
  }

  /** A copy, front to back. */
  string(end: number, size: number): Uint8Array {
    if (size === 0) return NO_BYTES;
    const { bytes } = this;
    if (size > SHORT_STRING) return bytes.slice(end - size, end).reverse();
    const copy = new Uint8Array(size);
    for (let at = 0; at < size; at++) copy[at] = bytes[end - 1 - at];
    return copy;
  }

  hex(end: number, size: number): Hex {
    return toHex(this.string(end, size));
  }

  address(at: number): Address {
    const { words } = this;
    const index = at >> 2;
    const slot = Math.imul(words[index] ^ words[index + 4], 0x9e3779b1) >>> 20;
    const known = addressesByHash[slot];
    if (known !== undefined && isAddress(words, index, known.limbs)) return known.address;
    const address = this.hex(at + 20, 20);
    addressesByHash[slot] = { address, limbs: words.slice(index, index + 5) };
    return address;
  }

  setInt(at: number, value: number): void {
    this.words[at >> 2] = value;
  }

  setLong(at: number, value: number): void {
    this.words[at >> 2] = value;
    this.words[(at >> 2) + 1] = value / 2 ** 32;
  }

  setWord(at: number, value: bigint): void {
    const { view } = this;
    // Each shift allocates, and most words are short.
    const end = at + 32;
    let limb = at;
    for (let rest = value; rest !== 0n && limb < end; rest >>= 64n, limb += 8) view.setBigUint64(limb, rest, true);
    for (; limb < end; limb += 4) view.setInt32(limb, 0);
  }

  setAddress(at: number, address: Address): void {
    const limbs = limbsOf(address);
    for (let limb = 0; limb < 8; limb++) this.words[(at >> 2) + limb] = limbs[limb];
  }

  setString(end: number, data: Uint8Array): void {
    const { bytes, view } = this;
    const { length } = data;
    if (length > 4 * SHORT_STRING) {
      bytes.set(data, end - length);
      bytes.subarray(end - length, end).reverse();
      return;
    }
    let at = 0;
    for (; at + 4 <= length; at += 4)
      view.setInt32(end - 4 - at, (data[at] << 24) | (data[at + 1] << 16) | (data[at + 2] << 8) | data[at + 3], true);
    for (; at < length; at++) bytes[end - 1 - at] = data[at];
  }

  /** Puts bytes where the kernel can read them, with zeros past their end, and gives that string's address. */
  stage(data: Uint8Array): number {
    const end = this.inputTop + 64 + data.length;
    if (end > RECORDS) throw new InputError(`Calldata or code of ${data.length} bytes is past the limit of 16 MiB.`);
    this.bytes.fill(0, this.inputTop, this.inputTop + 64);
    this.setString(end, data);
    return end;
  }

  code(record: number): Uint8Array {
    const size = record === 0 ? 0 : this.int(record + CODE_SIZE);
    return this.string(record + CODE_START + size, size);
  }

  hasBits(at: number, bits: number): boolean {
    return (this.words[at >> 2] & bits) !== 0;
  }

  setBits(at: number, bits: number, on: boolean): void {
    this.words[at >> 2] = on ? this.words[at >> 2] | bits : this.words[at >> 2] & ~bits;
  }

  setOption(option: number, on: boolean): void {
    this.setBits(OPTIONS, option, on);
  }
}
