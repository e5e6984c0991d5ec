/** The first signal ends a run with its report, and a second ends the process. */

import { setTimeout } from "node:timers/promises";
import { Worker } from "node:worker_threads";
import { packageFile } from "../support/package-files.ts";

/** `npx` and `timeout` pass a signal on to a process that has had it already, so a quick second one is the same. */
const SAME_SIGNAL_MS = 500;

export interface Interruption {
  signal: AbortSignal;
  /** Starts a thread that hears Ctrl-C even if a spec's code never returns. */
  beforeSpec(): void;
  /** The command waits for this before it exits, since a signal that is passed on while that thread is stopping would be fatal. */
  settled(): Promise<void>;
}

export function interruption(say: (message: string) => void): Interruption {
  const controller = new AbortController();
  const heard = new Int32Array(new SharedArrayBuffer(4));
  let firstAt = 0;
  let thread: Worker | undefined;
  const interrupt = (): void => {
    if (controller.signal.aborted) {
      if (performance.now() - firstAt > SAME_SIGNAL_MS) process.exit(130);
      return;
    }
    firstAt = performance.now();
    Atomics.store(heard, 0, 1);
    say("Stopping. Press Ctrl-C again to quit without a report.");
    controller.abort();
  };
  process.on("SIGINT", interrupt).on("SIGTERM", interrupt);
  return {
    signal: controller.signal,
    beforeSpec(): void {
      const workerData = { heard, sameSignalMs: SAME_SIGNAL_MS };
      thread ??= new Worker(packageFile("dist/interrupt-thread.js"), { workerData, execArgv: [] }).on(
        "message",
        interrupt,
      );
      thread.unref();
    },
    async settled(): Promise<void> {
      if (thread && controller.signal.aborted)
        await setTimeout(Math.max(0, firstAt + SAME_SIGNAL_MS - performance.now()));
    },
  };
}
