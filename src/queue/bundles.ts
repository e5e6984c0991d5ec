/** Groups batches into jobs. A job costs about as much as a small batch, so as many as can be share one. */

import type { Batch } from "../search/batch.ts";
import type { LiveWorkers } from "./live-workers.ts";

/** About a second of work, which is what a killed worker loses. */
const MAX_BATCHES_PER_THREAD = 8;

type Threads = Pick<LiveWorkers, "threads" | "fewestThreads">;

export class Bundler<Item extends { batch: Batch }> {
  readonly #workers: Threads;
  readonly #send: (bundle: Item[]) => void;
  readonly #unsent: Item[] = [];
  #round = { version: -1, batches: 0 };
  #lastRoundSize = 0;

  constructor(workers: Threads, send: (bundle: Item[]) => void) {
    this.#workers = workers;
    this.#send = send;
  }

  /** A thread's share of a round, or as much of it as one job may hold. */
  get batchesPerThread(): number {
    const share = Math.max(this.#lastRoundSize, this.#round.batches) / Math.max(1, this.#workers.threads);
    return Math.min(MAX_BATCHES_PER_THREAD, share);
  }

  /** Items wait only for the others of this turn of the event loop. */
  add(item: Item): void {
    if (item.batch.version > this.#round.version) {
      this.#lastRoundSize = this.#round.batches;
      this.#round = { version: item.batch.version, batches: 0 };
    }
    this.#round.batches++;
    if (this.#unsent.push(item) === 1) setImmediate(() => this.#flush());
  }

  /** Any worker may take a job, so it is sized for the smallest. */
  #flush(): void {
    const size = Math.max(1, this.batchesPerThread * this.#workers.fewestThreads);
    for (let jobs = Math.ceil(this.#unsent.length / size); jobs > 0; jobs--) {
      this.#send(this.#unsent.splice(0, Math.ceil(this.#unsent.length / jobs)));
    }
  }
}
