import type { Batch, BatchResult, CorpusUpdate } from "./batch.ts";
import type { Target } from "./target.ts";

/** Runs batches on one target, one at a time. A result depends on the batch alone. */
export declare class BatchWorker {
  constructor(target: Target);
  /** The last update applied; -1 at first. */
  readonly version: number;
  apply(update: CorpusUpdate): void;
  /** Lets the event loop run every few milliseconds. Once `stopped` says so, it returns what it has done. */
  run(batch: Batch, stopped?: () => boolean): Promise<BatchResult>;
}
