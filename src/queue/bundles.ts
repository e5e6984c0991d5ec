/** Groups batches into jobs. A job costs about as much as a small batch, so with few threads several share one. */

import type { Batch } from "../search/batch.ts";

const LARGEST_BUNDLE = 4;

export class Bundler<Item extends { batch: Batch }> {
  private readonly threads: () => number;
  private readonly send: (bundle: Item[]) => void;
  private readonly unsent: Item[] = [];
  private round = { version: -1, batches: 0 };
  private lastRoundSize = 0;

  constructor(threads: () => number, send: (bundle: Item[]) => void) {
    this.threads = threads;
    this.send = send;
  }

  /** Small enough that every round still has a job for each thread. */
  get size(): number {
    return Math.max(1, Math.min(LARGEST_BUNDLE, Math.floor(this.lastRoundSize / Math.max(1, this.threads()))));
  }

  /** Items wait only for the others of this turn of the event loop. */
  add(item: Item): void {
    if (item.batch.version > this.round.version) {
      this.lastRoundSize = this.round.batches;
      this.round = { version: item.batch.version, batches: 0 };
    }
    this.round.batches++;
    if (this.unsent.push(item) > 1) return;
    setImmediate(() => {
      while (this.unsent.length > 0) this.send(this.unsent.splice(0, this.size));
    });
  }
}
