/**
 * The transaction that assertions look at. Triggers and the commonest questions are answered from the engine's raw
 * frame records; everything else is decoded when it is first asked for, which must be before the next transaction.
 */

import { CHEATCODE_ADDRESS, CONSOLE_ADDRESS } from "../chain/index.ts";
import {
  type Account,
  type Address,
  accountOf,
  type Evm,
  type Frame,
  type FrameRecords,
  type Log,
  type Snapshot,
  type Write,
} from "../evm/index.ts";

/** A call that was not reverted. Ids count such calls in order of entry; creations and cheatcodes have none. */
export interface TransactionCall extends Frame {
  readonly id: number;
  /** The nearest call above it, or -1. */
  readonly parentId: number;
}

export type StorageWrite = Extract<Write, { kind: "storage" }>;

export const ForkType = { PreTransaction: 0, PostTransaction: 1, PreCall: 2, PostCall: 3 } as const;

const CHEATCODES = accountOf(CHEATCODE_ADDRESS).limbs;
const CONSOLE = accountOf(CONSOLE_ADDRESS).limbs;

export class RecordedTransaction {
  before: Snapshot = 0;
  after: Snapshot = 0;
  callCount = 0;
  /** It has several calls at the top. */
  isBundle = false;
  /** The engine's memory, for reads that may not be aligned. */
  readonly memory: DataView;
  readonly #evm: Evm;
  readonly #frameRecords: FrameRecords;
  // By call id: the record's address, and the index of its frame.
  readonly #records: number[] = [];
  readonly #frameIndices: number[] = [];
  readonly #survived: boolean[] = [];
  #isOpen = false;
  #frames: Frame[] | undefined;
  #calls: TransactionCall[] | undefined;
  #logs: Log[] | undefined;
  #writes: Write[] | undefined;

  constructor(evm: Evm) {
    this.#evm = evm;
    this.#frameRecords = evm.frameRecords;
    this.memory = new DataView(evm.lane.words.buffer);
  }

  begin(): void {
    this.#evm.record(EVERYTHING);
    this.before = this.#evm.state.snapshot();
    this.#isOpen = true;
  }

  /** Only the first call after `begin` counts. */
  end(): void {
    if (!this.#isOpen) return;
    this.#isOpen = false;
    this.#evm.requireWholeRecording();
    const records = this.#frameRecords;
    const survived = this.#survived;
    let count = 0;
    this.isBundle = false;
    for (let record = records.first, index = 0; record !== 0; record = records.next(record), index++) {
      const parent = records.parent(record);
      if (parent < 0 && index > 0) this.isBundle = true;
      survived[index] = records.succeeded(record) && (parent < 0 || survived[parent]);
      const kind = records.kind(record);
      if (!survived[index] || kind === "create" || kind === "create2") continue;
      if (records.isAt(record, CHEATCODES) || records.isAt(record, CONSOLE)) continue;
      this.#records[count] = record;
      this.#frameIndices[count++] = index;
    }
    this.callCount = count;
    this.after = this.#evm.state.snapshot();
    this.#frames = this.#calls = this.#logs = this.#writes = undefined;
  }

  recordOf(id: number): number {
    return this.#records[id];
  }

  /** 0 for calldata of under four bytes. */
  selectorOf(id: number): number {
    return this.#frameRecords.selector(this.#records[id]);
  }

  /** The first call from that id on that uses the account's storage, or -1. */
  nextCall(from: number, account: Uint32Array, selector: number | undefined): number {
    for (let id = from; id < this.callCount; id++) {
      if (!this.#frameRecords.isAt(this.#records[id], account)) continue;
      if (selector === undefined || this.selectorOf(id) === selector) return id;
    }
    return -1;
  }

  /** The journal position of a `ForkType`, or -1 if there is no such point. */
  position(type: number, id: number): Snapshot {
    if (type === ForkType.PreTransaction) return this.before;
    if (type === ForkType.PostTransaction) return this.after;
    if (type > ForkType.PostCall || id >= this.callCount) return -1;
    const record = this.#records[id];
    return type === ForkType.PreCall ? this.#frameRecords.before(record) : this.#frameRecords.after(record);
  }

  wroteTo(account: Account): boolean {
    return this.#evm.state.countWrites(this.before, this.after, account.limbs) > 0;
  }

  get frames(): readonly Frame[] {
    this.#frames ??= this.#evm.frames();
    return this.#frames;
  }

  get calls(): readonly TransactionCall[] {
    if (this.#calls) return this.#calls;
    const { frames } = this;
    const calls: TransactionCall[] = [];
    const nearestCall: number[] = [];
    for (const [index, frame] of frames.entries()) {
      const parentId = frame.parent < 0 ? -1 : nearestCall[frame.parent];
      const id = calls.length;
      const isCall = id < this.callCount && this.#frameIndices[id] === index;
      nearestCall[index] = isCall ? id : parentId;
      if (isCall) calls.push(Object.assign(frame, { id, parentId }));
    }
    this.#calls = calls;
    return calls;
  }

  /** The logs that survived, among those that `firstLog` and `endLog` count. Default: all. */
  logsBetween(first?: number, end?: number): Log[] {
    this.#logs ??= this.#evm.logs();
    return this.#logs.slice(first, end).filter((log) => !log.reverted);
  }

  /** Those that survived and changed a value, in order. */
  get writes(): readonly Write[] {
    this.#writes ??= this.#evm.state.writes(this.before, this.after).filter(({ before, after }) => before !== after);
    return this.#writes;
  }

  storageWrites(address: Address, slot?: bigint): StorageWrite[] {
    return this.writes.filter(
      (write): write is StorageWrite =>
        write.kind === "storage" && write.address === address && (slot === undefined || write.slot === slot),
    );
  }
}

const EVERYTHING = { frames: true, preimages: true };
