import { on } from "node:events";
import type { MessagePort } from "node:worker_threads";
import type { Target } from "../search/target.ts";
import { BatchWorker } from "../search/worker.ts";
import { InputError } from "../support/errors.ts";
import type { ThreadReply, ThreadRequest } from "./threads.ts";

/** A thread's side of `ThreadRunner`: answers batches in the order in which they come. */
export async function serveBatches(port: MessagePort, target: Target): Promise<void> {
  const worker = new BatchWorker(target);
  const reply = (message: ThreadReply): void => port.postMessage(message);
  reply({ ready: true });
  for await (const [request] of on(port, "message")) {
    const { updates, batch } = request as ThreadRequest;
    try {
      for (const update of updates) worker.apply(update);
      reply({ result: await worker.run(batch) });
    } catch (error) {
      reply({ error: error as Error, input: error instanceof InputError });
    }
  }
}
