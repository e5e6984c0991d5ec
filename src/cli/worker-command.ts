import { availableParallelism } from "node:os";
import { serveQueue } from "../queue/serve.ts";
import { ProgressPrinter } from "../report/progress.ts";

export async function workerCommand({ queue, workers }: { queue: string; workers?: number }): Promise<number> {
  const progress = new ProgressPrinter(process.stderr);
  const stopping = new AbortController();
  // Leaving takes a few seconds at most, so a second signal needs no meaning of its own.
  for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => stopping.abort());
  await serveQueue({
    url: queue,
    threads: workers ?? availableParallelism(),
    say: (message) => progress.say(message),
    signal: stopping.signal,
  });
  return 0;
}
