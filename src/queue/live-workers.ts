/** The workers that have answered a coordinator lately. */

import { counted } from "../support/numbers.ts";
import type { Broadcasts } from "./layout.ts";

/** Counted in ticks, so that a coordinator that was busy does not take its workers for dead. */
const MAX_MISSED_TICKS = 6;

export class LiveWorkers {
  readonly #workers = new Map<string, { threads: number; missed: number }>();

  get threads(): number {
    return [...this.#workers.values()].reduce((sum, worker) => sum + worker.threads, 0);
  }

  /** How many threads the smallest worker has, or 1 if there is no worker. */
  get fewestThreads(): number {
    return this.#workers.size === 0 ? 1 : Math.min(...Array.from(this.#workers.values(), ({ threads }) => threads));
  }

  note({ id, threads }: Broadcasts["workers"]): void {
    if (threads === 0) this.#workers.delete(id);
    else this.#workers.set(id, { threads, missed: 0 });
  }

  tick(): void {
    for (const [id, worker] of this.#workers) if (++worker.missed > MAX_MISSED_TICKS) this.#workers.delete(id);
  }

  describe(): string {
    return `${counted(this.#workers.size, "worker")} with ${counted(this.threads, "thread")}`;
  }
}
