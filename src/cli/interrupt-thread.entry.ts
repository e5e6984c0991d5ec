/**
 * Hears Ctrl-C while the main thread cannot, as in a spec's endless loop. Node gives a thread no signal events, but
 * a script run with `breakOnSigint` takes the signal for the whole process, and leaves it fatal when it ends.
 */

import { writeSync } from "node:fs";
import { runInNewContext } from "node:vm";
import { parentPort, workerData } from "node:worker_threads";

const { heard, sameSignalMs }: { heard: Int32Array; sameSignalMs: number } = workerData;

function sleep(milliseconds: number): void {
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, milliseconds);
}

/** Whether Ctrl-C cut it short. */
function interrupts(work: () => unknown): boolean {
  try {
    runInNewContext("work()", { work }, { breakOnSigint: true });
    return false;
  } catch {
    return true;
  }
}

// The outer script holds the signal between the inner ones.
interrupts(() => {
  interrupts(() => sleep(Infinity));
  parentPort?.postMessage("interrupt");
  const end = performance.now() + sameSignalMs;
  while (interrupts(() => sleep(end - performance.now())));
});
if (Atomics.load(heard, 0) === 0)
  writeSync(2, "Waiting for the spec's code. Press Ctrl-C again to quit without a report.\n");
