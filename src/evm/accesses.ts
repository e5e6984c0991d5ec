/** The list of slots that a transaction reads and writes, which the kernel keeps on request. */

import type { Heap } from "./heap.ts";
import { ACCESSES, ACCESSES_END, ACCESSES_TOP, CELL_OWNER, RECORD_ACCESSES } from "./layout.ts";
import { EngineLimitError } from "./limits.ts";
import type { State } from "./state.ts";
import type { Address } from "./types.ts";

export class Accesses {
  readonly #heap: Heap;
  readonly #state: State;

  constructor(heap: Heap, state: State) {
    this.#heap = heap;
    this.#state = state;
  }

  /** Starts an empty list, which grows until `stop` or the end of the transaction. */
  start(): void {
    this.#heap.setInt(ACCESSES_TOP, ACCESSES);
    this.#heap.setOption(RECORD_ACCESSES, true);
  }

  stop(): void {
    this.#heap.setOption(RECORD_ACCESSES, false);
  }

  /** In order, with repeats. */
  of(address: Address): { slot: bigint; isWrite: boolean }[] {
    const heap = this.#heap;
    const top = heap.int(ACCESSES_TOP);
    if (top === ACCESSES_END) throw new EngineLimitError("a million recorded storage accesses");
    const account = this.#state.accountCell(address);
    const accesses = [];
    for (let at = ACCESSES; at < top; at += 4) {
      const cell = heap.int(at) & ~1;
      if (heap.int(cell + CELL_OWNER) === account)
        accesses.push({ slot: heap.word(cell), isWrite: cell !== heap.int(at) });
    }
    return accesses;
  }
}
