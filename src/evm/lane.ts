/**
 * Transactions without allocation. A word is eight 32-bit limbs, least significant first, at an index of `words`.
 * Calldata lies back to front: its byte i is `bytes[inputEnd - 1 - i]`. So the selector is the number
 * `words[inputEnd / 4 - 1]`, and ABI word k is the eight limbs from `inputEnd / 4 - 9 - 8 * k`. It holds 1 MiB.
 */

import { InputError } from "../support/errors.ts";
import type { Account } from "./account.ts";
import type { Heap } from "./heap.ts";
import type { Kernel } from "./kernel-instance.ts";
import * as layout from "./layout.ts";
import { LANE_REQUEST, OPTIONS, RETURN_END, RETURN_SIZE, SIGNALS, WORD } from "./layout.ts";
import { logDataAt, nextLog } from "./recordings.ts";
import type { Status } from "./types.ts";

const ORIGIN = (LANE_REQUEST + layout.REQUEST_ORIGIN_ADDRESS) / 4;

export class Lane {
  readonly words: Uint32Array;
  readonly bytes: Uint8Array;
  readonly sender: number = (LANE_REQUEST + layout.REQUEST_SENDER) / 4;
  readonly target: number = (LANE_REQUEST + layout.REQUEST_TARGET) / 4;
  readonly value: number = (LANE_REQUEST + layout.REQUEST_VALUE) / 4;
  readonly inputEnd: number = layout.LANE_INPUT_END;
  /** Output lies back to front too. */
  readonly outputEnd: number = RETURN_END;
  /** While set, `call` goes on with the last transaction: its warm set, transient storage and recordings. */
  continues = false;
  /** While set, it is `tx.origin` in place of the sender. */
  origin: Account | undefined;
  readonly #heap: Heap;
  readonly #kernel: Kernel;
  /** The sender, target and value words, which lie in a row. */
  readonly #request: BigUint64Array;
  // Logs are walked in order, so the place of the last one asked for saves starting over.
  #logIndex = 0;
  #log = layout.LOGS;
  #logTransaction = 0;

  constructor(heap: Heap, kernel: Kernel) {
    this.#heap = heap;
    this.#kernel = kernel;
    this.#request = new BigUint64Array(heap.memory.buffer, LANE_REQUEST, 12);
    this.words = heap.words;
    this.bytes = heap.bytes;
  }

  /** Sets the sender and the target, and no value. */
  aim(from: Account, to: Account): void {
    const longs = this.#request;
    longs[0] = from.longs[0];
    longs[1] = from.longs[1];
    longs[2] = from.longs[2];
    longs[4] = to.longs[0];
    longs[5] = to.longs[1];
    longs[6] = to.longs[2];
    longs[8] = longs[9] = longs[10] = longs[11] = 0n;
  }

  /** The word at a byte offset. */
  wordAt(at: number): bigint {
    return this.#heap.word(at);
  }

  setWordAt(at: number, value: bigint): void {
    this.#heap.setWord(at, value);
  }

  /** Writes calldata given front to back. */
  setInput(data: Uint8Array): void {
    if (data.length > layout.LANE_INPUT_LIMIT) {
      throw new InputError(`Calldata of ${data.length} bytes is past the limit of ${layout.LANE_INPUT_LIMIT}.`);
    }
    this.#heap.setString(this.inputEnd, data);
  }

  #execute(inputSize: number, gas: number, flags: number): Status {
    const depth = this.#heap.int(layout.FRAME + layout.FRAME_DEPTH);
    const { origin } = this;
    if (origin !== undefined) for (let limb = 0; limb < 8; limb++) this.words[ORIGIN + limb] = origin.limbs[limb];
    try {
      return this.#kernel.executeLane(inputSize, gas, origin ? flags | layout.REQUEST_ORIGIN : flags) as Status;
    } catch (error) {
      this.#kernel.abandonFrames(depth);
      throw error;
    }
  }

  /** A sender who cannot pay gets `Status.Revert`, unless `mint` credits it the value for this call. */
  call(inputSize: number, gas: number, mint = false): Status {
    return this.#execute(
      inputSize,
      gas,
      (mint ? layout.REQUEST_MINT : 0) | (this.continues ? layout.REQUEST_CONTINUE : 0),
    );
  }

  /** A call whose writes are dropped. */
  peek(inputSize: number, gas: number, isStatic = false): Status {
    return this.#execute(inputSize, gas, layout.REQUEST_DROP_WRITES | (isStatic ? layout.REQUEST_STATIC : 0));
  }

  /** A `peek` that leaves the last transaction's logs, frames and preimages as they are. It pays for SSTORE as for SLOAD. */
  inspect(inputSize: number, gas: number): Status {
    const options = this.words[OPTIONS >> 2];
    const swapped = layout.INSPECTING | (options & (layout.RECORD_FRAMES | layout.RECORD_PREIMAGES));
    this.words[OPTIONS >> 2] ^= swapped;
    try {
      return this.peek(inputSize, gas);
    } finally {
      this.words[OPTIONS >> 2] ^= swapped;
    }
  }

  /** Lowers the value word to the sender's balance. */
  clampValue(): void {
    this.#kernel.clampLaneValue();
  }

  advance(seconds: number, blocks: number): void {
    this.#kernel.advanceBlock(seconds, blocks);
  }

  // The rest describes the last transaction, whether or not it went through the lane.

  get gasUsed(): number {
    return this.#heap.long(layout.GAS_USED);
  }

  get outputSize(): number {
    return this.words[RETURN_SIZE >> 2];
  }

  /** The first four bytes of the output as a number; 0 when it is shorter. */
  get outputSelector(): number {
    return this.outputSize < 4 ? 0 : this.words[(RETURN_END >> 2) - 1];
  }

  /** The output is at least a word, and that word is not zero. */
  get returnedTrue(): boolean {
    if (this.outputSize < WORD) return false;
    for (let limb = (RETURN_END - WORD) >> 2; limb < RETURN_END >> 2; limb++) if (this.words[limb] !== 0) return true;
    return false;
  }

  output(): Uint8Array {
    return this.#heap.string(RETURN_END, this.outputSize);
  }

  /** The last edge before the revert that reached the top, in the frame where it began; 0 if there was none. */
  get failureSite(): number {
    return this.words[layout.FAILURE_SITE >> 2] % layout.FEATURE_RANGE;
  }

  /**
   * Ten bits of the pc of the last JUMP before that edge. It tells apart the callers of a helper that branches at once,
   * such as `assert` under the IR pipeline.
   */
  get failureCaller(): number {
    return Math.floor(this.words[layout.FAILURE_SITE >> 2] / layout.FEATURE_RANGE);
  }

  get sawFlaggedLog(): boolean {
    return this.#heap.hasBits(SIGNALS, layout.SAW_FLAGGED_LOG);
  }

  get sawFlaggedRevert(): boolean {
    return this.#heap.hasBits(SIGNALS, layout.SAW_FLAGGED_REVERT);
  }

  /** Some frame, at any depth, ended in Panic(0x01) or INVALID. */
  get sawPanic(): boolean {
    return this.#heap.hasBits(SIGNALS, layout.SAW_PANIC);
  }

  /** The transaction created or removed a contract. */
  get changedCode(): boolean {
    return this.#heap.hasBits(SIGNALS, layout.CHANGED_CODE);
  }

  get calledHost(): boolean {
    return this.#heap.hasBits(SIGNALS, layout.CALLED_HOST);
  }

  /** The count includes the logs of reverted frames. */
  get logCount(): number {
    return this.words[layout.LOG_COUNT >> 2];
  }

  #logAt(index: number): number {
    const transaction = this.words[layout.TRANSACTION >> 2];
    if (index < this.#logIndex || transaction !== this.#logTransaction) {
      this.#logIndex = 0;
      this.#log = nextLog(this.#heap);
    }
    this.#logTransaction = transaction;
    for (; this.#logIndex < index; this.#logIndex++) this.#log = nextLog(this.#heap, this.#log);
    return this.#log;
  }

  /** The first four bytes of the first topic; 0 if there is none. */
  logSelector(index: number): number {
    const log = this.#logAt(index);
    return this.#heap.int(log + layout.LOG_TOPIC_COUNT) === 0 ? 0 : this.#heap.int(log + layout.LOG_TOPICS + 28) >>> 0;
  }

  logData(index: number): Uint8Array {
    return logDataAt(this.#heap, this.#logAt(index));
  }

  /** The last edge that its frame took before it. */
  logSite(index: number): number {
    return this.#heap.int(this.#logAt(index) + layout.LOG_SITE) & (layout.FEATURE_RANGE - 1);
  }
}
