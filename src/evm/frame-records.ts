/**
 * The frames of the last transaction, read in place and with no allocation. A record is a number that only these
 * methods understand. Frames must have been recorded.
 */

import { isAddress } from "./account.ts";
import type { Heap } from "./heap.ts";
import * as layout from "./layout.ts";
import { FRAME_KINDS } from "./recordings.ts";
import type { FrameKind, Snapshot } from "./types.ts";

const WORD_FIELDS = {
  caller: layout.RECORD_CALLER,
  address: layout.RECORD_ADDRESS,
  codeAddress: layout.RECORD_CODE_ADDRESS,
  value: layout.RECORD_VALUE,
};

export class FrameRecords {
  readonly first: number = layout.RECORDS;
  readonly #heap: Heap;

  constructor(heap: Heap) {
    this.#heap = heap;
  }

  /** In order of entry; 0 after the last. */
  next(record: number): number {
    return this.#heap.int(record + layout.RECORD_NEXT);
  }

  /** The calling frame's place in that order, or -1. */
  parent(record: number): number {
    return this.#heap.int(record + layout.RECORD_PARENT);
  }

  succeeded(record: number): boolean {
    return this.#heap.int(record + layout.RECORD_STATUS) === layout.SUCCESS;
  }

  kind(record: number): FrameKind {
    return FRAME_KINDS[this.#heap.int(record + layout.RECORD_KIND)];
  }

  gas(record: number): number {
    return this.#heap.long(record + layout.RECORD_GAS);
  }

  /** Whether it uses the storage of the account whose address has these limbs. */
  isAt(record: number, limbs: Uint32Array): boolean {
    return isAddress(this.#heap.words, (record + layout.RECORD_ADDRESS) >> 2, limbs);
  }

  /** The index in `lane.words` of a field's eight limbs. */
  limbsOf(record: number, field: keyof typeof WORD_FIELDS): number {
    return (record + WORD_FIELDS[field]) >> 2;
  }

  before(record: number): Snapshot {
    return this.#heap.int(record + layout.RECORD_BEFORE);
  }

  after(record: number): Snapshot {
    return this.#heap.int(record + layout.RECORD_AFTER);
  }

  inputSize(record: number): number {
    return this.#heap.int(record + layout.RECORD_INPUT_SIZE);
  }

  /** The index in `lane.bytes` of the calldata's last byte. It lies back to front. */
  inputStart(record: number): number {
    return record + layout.RECORD_BYTES;
  }

  /** 0 for calldata of under four bytes. */
  selector(record: number): number {
    const size = this.inputSize(record);
    return size < 4 ? 0 : this.#heap.view.getUint32(this.inputStart(record) + size - 4, true);
  }
}
