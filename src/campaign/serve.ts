import { on } from "node:events";
import type { MessagePort } from "node:worker_threads";
import type { Target } from "../search/target.ts";
import { BatchWorker } from "../search/worker.ts";
import { InputError } from "../support/errors.ts";
import type { ThreadReply, ThreadRequest } from "./threads.ts";

/** A thread's side of `ThreadRunner`: answers batches in the order in which they come. */
export async function serveBatches(port: MessagePort, open: () => Promise<Target>): Promise<void> {
  const reply = (message: ThreadReply): void => port.postMessage(message);
  try {
    const worker = new BatchWorker(await open());
    reply({ ready: true });
    for await (const [request] of on(port, "message")) {
      const { updates, batch } = request as ThreadRequest;
      for (const update of updates) worker.apply(update);
      reply({ result: await worker.run(batch) });
    }
  } catch (error) {
    // A batch that threw has left the target in no known state, so the thread ends.
    reply({ error: error instanceof Error ? error : new Error(String(error)), input: error instanceof InputError });
    process.exit(1);
  }
}
