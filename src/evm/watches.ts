/** Tracks what read-only checks depend on, so that one can be skipped while none of that has changed. */

import type { Heap } from "./heap.ts";
import type { Kernel } from "./kernel-instance.ts";
import { ACTIVE_WATCHES, JOURNAL_SETTLED, JOURNAL_TOP, STALE_WATCHES } from "./layout.ts";

/** Each cell has this many bits for its watchers. Further watches share them, and go stale together. */
const BITS = 32;

export class Watches {
  readonly #heap: Heap;
  readonly #kernel: Kernel;
  /** How often each bit has gone stale. */
  readonly #changes = new Float64Array(BITS);
  #count = 0;

  constructor(heap: Heap, kernel: Kernel) {
    this.#heap = heap;
    this.#kernel = kernel;
  }

  create(): Watch {
    return new Watch(this, this.#count++ % BITS);
  }

  changesOf(bit: number): number {
    const heap = this.#heap;
    if (heap.int(JOURNAL_SETTLED) !== heap.int(JOURNAL_TOP)) this.#kernel.settle();
    for (let stale = heap.int(STALE_WATCHES); stale !== 0; stale &= stale - 1) {
      this.#changes[31 - Math.clz32(stale & -stale)]++;
    }
    heap.setInt(STALE_WATCHES, 0);
    return this.#changes[bit];
  }

  activate(bit: number, on: boolean): void {
    this.#heap.setBits(ACTIVE_WATCHES, 1 << bit, on);
  }

  expire(): void {
    this.#heap.setInt(STALE_WATCHES, -1);
  }
}

export class Watch {
  readonly #watches: Watches;
  readonly #bit: number;
  #changes = -1;

  constructor(watches: Watches, bit: number) {
    this.#watches = watches;
    this.#bit = bit;
  }

  /** Something that was read between the last `begin` and `end` may have changed. Starts true, and errs that way. */
  get stale(): boolean {
    return this.#watches.changesOf(this.#bit) !== this.#changes;
  }

  begin(): void {
    this.#changes = this.#watches.changesOf(this.#bit);
    this.#watches.activate(this.#bit, true);
  }

  /** Writes that were made since `begin` and are to be dropped must be dropped before any watch is asked. */
  end(): void {
    this.#watches.activate(this.#bit, false);
  }
}
