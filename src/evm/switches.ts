/**
 * Switches let one build hold many versions of a contract. Code asks for switch `id` in one of two ways, which are
 * legal in pure Solidity, which no optimizer can fold, and which never give 1 on an ordinary EVM:
 *
 * - It loads calldata at `switchOffset(id)`.
 * - It hashes five words, of which the first two are that offset. A constant's initializer can do only this.
 *
 * Here both give 1 while the switch is on. Ids count from 1.
 */

import type { Heap } from "./heap.ts";
import * as layout from "./layout.ts";

export const MAX_SWITCHES = layout.SWITCH_LIMIT - 1;

export function switchOffset(id: number): number {
  return layout.SWITCH_OFFSET + id;
}

export class Switches {
  readonly #heap: Heap;

  constructor(heap: Heap) {
    this.#heap = heap;
  }

  /**
   * Turns one switch on and the others off; 0 turns all off. Switches are neither answered nor noted before this.
   * `takeLastAsk` tells of the `watched` one.
   */
  select(id: number, watched = 0): void {
    this.#heap.setInt(layout.SWITCH_WATCHED, watched);
    this.#heap.setOption(layout.ANSWER_SWITCHES, true);
    this.#heap.setInt(layout.SWITCH_ON, id);
    this.#forgetAnswers();
  }

  /** The switches that were asked since the last call, in order. */
  drainAsked(): number[] {
    const asked = this.#heap.bytes.subarray(layout.ASKED_SWITCHES, layout.ASKED_SWITCHES + layout.SWITCH_LIMIT);
    // A Buffer's search is native, where a typed array's is a loop.
    const marks = Buffer.from(asked.buffer, asked.byteOffset, asked.length);
    const ids: number[] = [];
    for (let id = marks.indexOf(1); id >= 0; id = marks.indexOf(1, id + 1)) ids.push(id);
    for (const id of ids) marks[id] = 0;
    this.#forgetAnswers();
    return ids;
  }

  /** How long the comparison log was when the watched switch was last asked; -1 if it was not since the last call. */
  takeLastAsk(): number {
    const count = this.#heap.int(layout.SWITCH_ASKED_AT);
    this.#heap.setInt(layout.SWITCH_ASKED_AT, -1);
    return count;
  }

  /** Whether code other than a constructor has asked the watched switch since the last call. */
  takeAskedInCall(): boolean {
    const wasAsked = this.#heap.int(layout.SWITCH_ASKED_IN_CALL) !== 0;
    this.#heap.setInt(layout.SWITCH_ASKED_IN_CALL, 0);
    return wasAsked;
  }

  /** A remembered view or a skipped check would neither see a change of switch nor ask again. */
  #forgetAnswers(): void {
    this.#heap.setInt(layout.VIEWS_ARE_DUE, 1);
    this.#heap.setInt(layout.STALE_WATCHES, -1);
  }
}
