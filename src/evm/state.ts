/** Accounts, storage and block values, with the journal of their changes. */

import { InputError } from "../support/errors.ts";
import type { Heap } from "./heap.ts";
import type { Kernel } from "./kernel-instance.ts";
import * as layout from "./layout.ts";
import { ACCOUNT_CODE, ACCOUNT_NONCE, CELL_VALUE, HOST_WORDS, WORD, WRITE_BYTES } from "./layout.ts";
import type { Address, EnvironmentKey, Snapshot, StateSource, Write } from "./types.ts";

const ENVIRONMENT_CELLS: Record<EnvironmentKey, number> = {
  coinbase: layout.COINBASE,
  timestamp: layout.TIMESTAMP,
  number: layout.NUMBER,
  prevrandao: layout.PREVRANDAO,
  gasLimit: layout.GAS_LIMIT,
  chainId: layout.CHAIN_ID,
  baseFee: layout.BASE_FEE,
  blobBaseFee: layout.BLOB_BASE_FEE,
  gasPrice: layout.GAS_PRICE,
  partition: layout.PARTITION,
};
const ENVIRONMENT_KEYS = new Map(Object.entries(ENVIRONMENT_CELLS).map(([key, cell]) => [cell, key as EnvironmentKey]));
const HAS_STORAGE = 1n << BigInt(8 * layout.NONCE_HAS_STORAGE);

/** See `State.enablePartitions`. */
export function homeSlot(address: Address): bigint {
  return (1n << 192n) + BigInt(address);
}

export class State {
  /** The position of the state that nothing has written to. */
  readonly beginning: Snapshot = layout.JOURNAL;
  readonly #heap: Heap;
  readonly #kernel: Kernel;
  readonly #storageBlocksCreation: boolean;
  #source: StateSource | undefined;
  /** An id must mean the same source for as long as the engine lives. */
  sourceOfPartition: ((partition: bigint) => StateSource) | undefined;
  #isPartitioned = false;
  /** Set while `inPartition` runs. */
  #partition: bigint | undefined;
  /** A source's code is stored once, however many partitions have it. */
  readonly #fetchedCodes = new WeakMap<Uint8Array, number>();

  constructor(heap: Heap, kernel: Kernel, storageBlocksCreation: boolean) {
    this.#heap = heap;
    this.#kernel = kernel;
    this.#storageBlocksCreation = storageBlocksCreation;
  }

  /** The kernel's cell for an account. It is valid until the next `restore`. */
  accountCell(address: Address): number {
    this.#heap.setAddress(HOST_WORDS, address);
    if (this.#partition === undefined) return this.#kernel.accountAt(HOST_WORDS);
    return this.#kernel.accountIn(this.#partition, HOST_WORDS);
  }

  /**
   * From here on, an address means an account of the partition that the environment names, and each partition but 0
   * has the source that `sourceOfPartition` gives. Hosted accounts and the router are shared. The router's slot
   * `homeSlot(address)` ties an address to one partition: it holds that partition's id plus 1.
   */
  enablePartitions(router: Address): void {
    if (this.#isPartitioned) return;
    this.#isPartitioned = true;
    this.#kernel.enablePartitions(this.accountCell(router));
  }

  /** The partition of the account that an address means now. */
  partitionOf(address: Address): bigint {
    return this.#kernel.partitionOf(this.accountCell(address));
  }

  /** While `run` reads and writes state, addresses mean the accounts of this partition, whatever their homes. */
  inPartition<Value>(partition: bigint, run: () => Value): Value {
    const outer = this.#partition;
    this.#partition = partition;
    try {
      return run();
    } finally {
      this.#partition = outer;
    }
  }

  /** Writes one side of a change again. */
  put(write: Write, side: "before" | "after"): void {
    if (write.kind === "environment") {
      this.setEnvironment(write.key, write[side]);
      return;
    }
    this.inPartition(write.partition ?? 0n, () => {
      if (write.kind === "storage") this.setStorage(write.address, write.slot, write[side]);
      else if (write.kind === "code") this.setCode(write.address, write[side]);
      else if (write.kind === "balance") this.setBalance(write.address, write[side]);
      else this.setNonce(write.address, write[side]);
    });
  }

  slotCell(address: Address, slot: bigint): number {
    const account = this.accountCell(address);
    this.#heap.setWord(HOST_WORDS, slot);
    return this.#kernel.slotAt(account, HOST_WORDS);
  }

  #get(cell: number): bigint {
    return this.#heap.word(this.#kernel.read(cell));
  }

  #set(cell: number, value: bigint): void {
    this.#heap.setWord(HOST_WORDS + WORD, value);
    this.#kernel.write(cell, HOST_WORDS + WORD, 0);
  }

  #codeRecord(address: Address): number {
    return this.#heap.int(this.#kernel.read(this.accountCell(address) + ACCOUNT_CODE));
  }

  balance(address: Address): bigint {
    return this.#get(this.accountCell(address));
  }

  setBalance(address: Address, value: bigint): void {
    this.#set(this.accountCell(address), value);
  }

  nonce(address: Address): bigint {
    return BigInt.asUintN(64, this.#get(this.accountCell(address) + ACCOUNT_NONCE));
  }

  setNonce(address: Address, value: bigint): void {
    const cell = this.accountCell(address) + ACCOUNT_NONCE;
    this.#set(cell, ((this.#get(cell) >> 64n) << 64n) | BigInt.asUintN(64, value));
  }

  code(address: Address): Uint8Array {
    return this.#heap.code(this.#codeRecord(address));
  }

  setCode(address: Address, code: Uint8Array): void {
    if (code.length > layout.MAX_CODE_SIZE) {
      throw new InputError(`The code for ${address} has ${code.length} bytes; the limit is ${layout.MAX_CODE_SIZE}.`);
    }
    const account = this.accountCell(address);
    this.#kernel.setCode(account, this.#heap.stage(code), code.length);
  }

  /** `Coverage.base` of the account's code, without copying it; -1 when it has none. */
  codeBase(address: Address): number {
    const record = this.#codeRecord(address);
    return record === 0 ? -1 : this.#heap.int(this.#kernel.templateOf(record) + layout.TEMPLATE_EDGE_BASE);
  }

  storage(address: Address, slot: bigint): bigint {
    return this.#get(this.slotCell(address, slot));
  }

  setStorage(address: Address, slot: bigint, value: bigint): void {
    this.#set(this.slotCell(address, slot), value);
    if (!this.#storageBlocksCreation || value === 0n) return;
    const nonce = this.accountCell(address) + ACCOUNT_NONCE;
    this.#set(nonce, this.#get(nonce) | HAS_STORAGE);
  }

  /** Whether the running transaction counts a slot as accessed. */
  setWarm(address: Address, slot: bigint, warm: boolean): void {
    const cell = this.slotCell(address, slot);
    if (warm) this.#kernel.warm(cell);
    else this.#heap.setInt(cell + layout.CELL_WARM_IN, 0);
  }

  isWarm(address: Address, slot: bigint): boolean {
    return this.#heap.int(this.slotCell(address, slot) + layout.CELL_WARM_IN) === this.#heap.int(layout.TRANSACTION);
  }

  /** Makes every slot of an account cold. */
  coolStorage(address: Address): void {
    const heap = this.#heap;
    const account = this.accountCell(address);
    for (let cell = layout.CELLS; cell < heap.int(layout.CELLS_TOP); cell = this.#kernel.nextCell(cell)) {
      const isSlot = heap.int(cell + layout.CELL_KIND) === layout.KIND_STORAGE;
      if (isSlot && this.#ownerOf(cell) === account) heap.setInt(cell + layout.CELL_WARM_IN, 0);
    }
  }

  environment(key: EnvironmentKey): bigint {
    return this.#get(ENVIRONMENT_CELLS[key]);
  }

  setEnvironment(key: EnvironmentKey, value: bigint): void {
    this.#set(ENVIRONMENT_CELLS[key], value);
  }

  /** A number that rolls back with the state, but is no part of it: no write, change, delta or travel shows it. */
  get marker(): number {
    return this.#heap.int(layout.MARKER + CELL_VALUE);
  }

  set marker(value: number) {
    this.#heap.setInt(HOST_WORDS + WORD, value);
    this.#kernel.write(layout.MARKER, HOST_WORDS + WORD, 0);
  }

  /** Taking a snapshot is free. Restoring one undoes the writes since, and makes later snapshots invalid. */
  snapshot(): Snapshot {
    const top = this.#heap.int(layout.JOURNAL_TOP);
    this.#heap.setInt(layout.JOURNAL_HELD, top);
    return top;
  }

  restore(snapshot: Snapshot): void {
    this.#kernel.restore(snapshot);
  }

  /** Writes, as new journal entries, what turns the state at `from` into the state at `to`, in either direction. */
  travel(from: Snapshot, to: Snapshot): void {
    this.#kernel.travel(from, to);
  }

  /** Runs `view` in the state at an earlier snapshot, and returns to the present. Whatever it writes is dropped. */
  viewAt<Value>(earlier: Snapshot, view: () => Value): Value {
    const now = this.snapshot();
    this.travel(now, earlier);
    try {
      return view();
    } finally {
      this.restore(now);
    }
  }

  #ownerOf(cell: number): number {
    const isAccount = this.#heap.int(cell + layout.CELL_KIND) === layout.KIND_BALANCE;
    return isAccount ? cell : this.#heap.int(cell + layout.CELL_OWNER);
  }

  /** Gives nothing for a write to one of the engine's own cells. */
  #describe(first: number, last: number): Write | undefined {
    const write = this.#decode(first, last);
    if (!this.#isPartitioned || !write || write.kind === "environment") return write;
    const partition = this.#kernel.partitionOf(this.#ownerOf(this.#heap.int(first + layout.WRITE_CELL)));
    return partition === 0n ? write : { ...write, partition };
  }

  #decode(first: number, last: number): Write | undefined {
    const heap = this.#heap;
    const cell = heap.int(first + layout.WRITE_CELL);
    const kind = heap.int(cell + layout.CELL_KIND);
    const before = heap.word(first + layout.WRITE_BEFORE);
    const after = heap.word(last + layout.WRITE_AFTER);
    if (kind === layout.KIND_ENVIRONMENT || kind === layout.KIND_TRANSIENT) {
      const key = ENVIRONMENT_KEYS.get(cell);
      return key && { kind: "environment", key, before, after };
    }
    const address = heap.address(this.#ownerOf(cell));
    if (kind === layout.KIND_STORAGE) return { kind: "storage", address, slot: heap.word(cell), before, after };
    if (kind === layout.KIND_BALANCE) return { kind: "balance", address, before, after };
    if (kind === layout.KIND_CODE) {
      return { kind: "code", address, before: heap.code(Number(before)), after: heap.code(Number(after)) };
    }
    return { kind: "nonce", address, before: BigInt.asUintN(64, before), after: BigInt.asUintN(64, after) };
  }

  /** The surviving writes between two positions, in order. A frame's repeated stores are all there if frames are recorded. */
  writes(from: Snapshot, to: Snapshot = this.snapshot()): Write[] {
    const writes: Write[] = [];
    for (let entry = from; entry < to; entry += WRITE_BYTES) {
      const write = this.#describe(entry, entry);
      if (write !== undefined) writes.push(write);
    }
    return writes;
  }

  /** Net changes: one entry for each value that differs between the positions. */
  changes(from: Snapshot, to: Snapshot = this.snapshot()): Write[] {
    const spans = new Map<number, [first: number, last: number]>();
    for (let entry = from; entry < to; entry += WRITE_BYTES) {
      const cell = this.#heap.int(entry + layout.WRITE_CELL);
      spans.set(cell, [spans.get(cell)?.[0] ?? entry, entry]);
    }
    const changes: Write[] = [];
    for (const [first, last] of spans.values()) {
      const write = this.#describe(first, last);
      if (write !== undefined && write.before !== write.after) changes.push(write);
    }
    return changes;
  }

  /** How many writes between two positions changed an account: any, or the one whose address has these limbs. */
  countWrites(from: Snapshot, to: Snapshot, address?: Uint32Array): number {
    const { words } = this.#heap;
    let count = 0;
    for (let entry = from; entry < to; entry += WRITE_BYTES) {
      const cell = words[entry >> 2];
      if (words[(cell + layout.CELL_KIND) >> 2] >= layout.KIND_ENVIRONMENT) continue;
      const owner = this.#ownerOf(cell) >> 2;
      const before = (entry + layout.WRITE_BEFORE) >> 2;
      let [changed, foreign] = [0, 0];
      for (let limb = 0; limb < 8; limb++) changed |= words[before + limb] ^ words[before + 8 + limb];
      if (address !== undefined) for (let limb = 0; limb < 5; limb++) foreign |= words[owner + limb] ^ address[limb];
      if (changed !== 0 && foreign === 0) count++;
    }
    return count;
  }

  /** The net changes since a snapshot as bytes that any engine in that same state can apply. */
  delta(since: Snapshot): Uint8Array {
    return this.#heap.bytes.slice(layout.RETURN_START, layout.RETURN_START + this.#kernel.writeDelta(since));
  }

  applyDelta(delta: Uint8Array): void {
    this.#heap.bytes.set(delta, layout.RETURN_START);
    this.#kernel.applyDelta(delta.length);
  }

  get source(): StateSource | undefined {
    return this.#source;
  }

  /** State of partition 0 that was never written comes from here, also where it has been read before. */
  setSource(source: StateSource): void {
    const heap = this.#heap;
    this.#source = source;
    heap.setOption(layout.HAS_SOURCE, true);
    heap.setInt(layout.STALE_WATCHES, -1);
    const written = new Set<number>();
    for (let entry = layout.JOURNAL; entry < this.snapshot(); entry += WRITE_BYTES) written.add(heap.int(entry));
    for (let cell = layout.CELLS; cell < heap.int(layout.CELLS_TOP); cell = this.#kernel.nextCell(cell))
      this.fetch(cell, written);
  }

  /** Looking a source up may read state, which must not disturb the words of the access that asked for it. */
  #findSource(partition: bigint): StateSource | undefined {
    const words = this.#heap.bytes.slice(HOST_WORDS, HOST_WORDS + 2 * WORD);
    const source = this.sourceOfPartition?.(partition);
    this.#heap.bytes.set(words, HOST_WORDS);
    return source;
  }

  #storeFetchedCode(code: Uint8Array): number {
    const record = this.#fetchedCodes.get(code) ?? this.#kernel.allocateCode(this.#heap.stage(code), code.length, true);
    this.#fetchedCodes.set(code, record);
    return record;
  }

  /** Fills a cell from the source, leaving out the written ones. The kernel asks for this when it makes a cell. */
  fetch(cell: number, written?: ReadonlySet<number>): void {
    const heap = this.#heap;
    const kind = heap.int(cell + layout.CELL_KIND);
    if (kind !== layout.KIND_STORAGE && kind !== layout.KIND_BALANCE) return;
    const partition = this.#kernel.partitionOf(this.#ownerOf(cell));
    const source = (partition === 0n ? this.#source : this.#findSource(partition)) as StateSource;
    const fill = (target: number, value: () => bigint): void => {
      if (!written?.has(target)) heap.setWord(target + CELL_VALUE, value());
    };
    if (kind === layout.KIND_STORAGE) {
      const owner = this.#ownerOf(cell);
      const isRemote = heap.hasBits(owner + layout.ACCOUNT_FLAGS, layout.ACCOUNT_REMOTE_STORAGE);
      fill(cell, () => (isRemote ? source.storage(heap.address(owner), heap.word(cell)) : 0n));
    } else if (kind === layout.KIND_BALANCE && !heap.hasBits(cell + layout.ACCOUNT_FLAGS, layout.ACCOUNT_HOSTED)) {
      const { balance, nonce, code } = source.account(heap.address(cell));
      fill(cell, () => balance);
      fill(cell + ACCOUNT_NONCE, () => nonce);
      fill(cell + ACCOUNT_CODE, () => BigInt(this.#storeFetchedCode(code)));
      // Only code can have written storage, so nothing is fetched for the contracts that a run makes.
      heap.setBits(cell + layout.ACCOUNT_FLAGS, layout.ACCOUNT_REMOTE_STORAGE, code.length > 0);
      if (code.length > 0) this.#kernel.pinCells();
    }
  }
}
