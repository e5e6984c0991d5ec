/** Runs batches on worker threads. A thread that dies is replaced, and its batches run again. */

import { Worker } from "node:worker_threads";
import { type Batch, type BatchResult, type CorpusUpdate, firstMissingUpdate } from "../search/batch.ts";
import { InputError } from "../support/errors.ts";
import { packageFile } from "../support/package-files.ts";
import type { BatchRunner } from "./runner.ts";

export type ThreadRequest = { updates: CorpusUpdate[]; batch: Batch };
export type ThreadReply = { ready: true } | { result: BatchResult } | { error: Error; input: boolean };

interface Job {
  batch: Batch;
  crashes: number;
  resolve(result: BatchResult): void;
  reject(error: Error): void;
}

interface Thread {
  worker: Worker;
  ready: boolean;
  version: number;
  jobs: Job[];
}

/** One batch waits behind the running one, so a thread never idles while the main thread is busy. */
const JOBS_PER_THREAD = 2;
const MOST_CRASHES = 3;

export class ThreadRunner implements BatchRunner {
  private readonly plan: unknown;
  private readonly script: string;
  private readonly threads = new Set<Thread>();
  private readonly updates = new Map<number, CorpusUpdate>();
  private readonly timer: NodeJS.Timeout;

  /** Threads start after `delay` milliseconds, so a short run never pays for them. */
  constructor(plan: unknown, count: number, delay: number, script: string = packageFile("dist/batch-thread.js")) {
    this.plan = plan;
    this.script = script;
    this.timer = setTimeout(() => {
      for (let started = 0; started < count; started++) this.spawn();
    }, delay);
  }

  get capacity(): number {
    return [...this.threads].filter(({ ready }) => ready).length * JOBS_PER_THREAD;
  }

  publish(update: CorpusUpdate, oldestNeeded: number): void {
    this.updates.set(update.version, update);
    for (const version of this.updates.keys()) if (version < oldestNeeded) this.updates.delete(version);
  }

  run(batch: Batch): Promise<BatchResult> {
    return new Promise((resolve, reject) => {
      const ready = [...this.threads].filter((thread) => thread.ready);
      const idlest = ready.reduce((best, thread) => (thread.jobs.length < best.jobs.length ? thread : best));
      this.send(idlest, { batch, crashes: 0, resolve, reject });
    });
  }

  async close(): Promise<void> {
    clearTimeout(this.timer);
    const threads = [...this.threads];
    this.threads.clear();
    await Promise.all(threads.map(({ worker }) => worker.terminate()));
  }

  private send(thread: Thread, job: Job): void {
    const updates: CorpusUpdate[] = [];
    for (let version = firstMissingUpdate(thread.version, job.batch); version <= job.batch.version; version++) {
      updates.push(this.updates.get(version) as CorpusUpdate);
    }
    thread.version = job.batch.version;
    thread.jobs.push(job);
    thread.worker.postMessage({ updates, batch: job.batch } satisfies ThreadRequest);
  }

  private spawn(): Thread {
    // The EVM nests 1,024 calls on this stack.
    const worker = new Worker(this.script, { workerData: this.plan, resourceLimits: { stackSizeMb: 8 } });
    const thread: Thread = { worker, ready: false, version: -1, jobs: [] };
    let cause = "it exited";
    this.threads.add(thread);
    worker.on("message", (reply: ThreadReply) => {
      if ("ready" in reply) thread.ready = true;
      else if ("result" in reply) thread.jobs.shift()?.resolve(reply.result);
      else thread.jobs.shift()?.reject(reply.input ? new InputError(reply.error.message) : reply.error);
    });
    worker.on("error", (error: Error) => {
      cause = error.message;
    });
    worker.on("exit", () => {
      if (!this.threads.delete(thread)) return;
      if (!thread.ready && thread.jobs.length === 0) {
        process.emitWarning(`A worker thread could not start, so the run goes on without it: ${cause}`);
      } else if (thread.jobs.length > 0 && ++thread.jobs[0].crashes >= MOST_CRASHES) {
        thread.jobs[0].reject(new Error(`A worker thread died ${MOST_CRASHES} times on the same batch: ${cause}`));
      } else {
        const replacement = this.spawn();
        for (const job of thread.jobs) this.send(replacement, job);
      }
    });
    return thread;
  }
}
