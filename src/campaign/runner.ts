import type { Batch, BatchResult, CorpusUpdate } from "../search/batch.ts";

/** Somewhere else to run batches: threads or a queue. Its workers each hold a `BatchWorker`. */
export interface BatchRunner {
  /** How many unfinished batches it wants to hold. It is read again whenever a batch ends, and every 50 ms. */
  readonly capacity: number;
  /** Comes before any batch that needs it. No batch will need an update older than `oldestNeeded` again. */
  publish(update: CorpusUpdate, oldestNeeded: number): void;
  /** Runs the batch again if its worker dies. A rejection ends the campaign with that error. */
  run(batch: Batch): Promise<BatchResult>;
  /** Called once, however the campaign ends. Unfinished batches are abandoned and need never settle. */
  close(): Promise<void>;
}
