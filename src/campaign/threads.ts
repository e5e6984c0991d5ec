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
  /** From the batch's base to its version. */
  updates: CorpusUpdate[];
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

export interface ThreadOptions {
  /** Milliseconds before the threads start, so that a short run never pays for them. */
  delay?: number;
  /** The module that each thread runs. It gets the plan as its data, and calls `serveBatches`. */
  script?: string;
  /** Environment variables that the threads get on top of this process's own. */
  variables?: Record<string, string>;
}

/** One batch waits behind the running one, so a thread never idles while the main thread is busy. */
const JOBS_PER_THREAD = 2;
const MAX_CRASHES = 3;

export class ThreadRunner implements BatchRunner {
  private readonly plan: unknown;
  private readonly script: string;
  private readonly variables: ThreadOptions["variables"];
  private readonly threads = new Set<Thread>();
  private readonly updates = new Map<number, CorpusUpdate>();
  private readonly waiting: Job[] = [];
  private readonly timer: NodeJS.Timeout;
  /** Why the last thread is gone, once it is. */
  private broken: Error | undefined;

  constructor(plan: unknown, count: number, options: ThreadOptions = {}) {
    this.plan = plan;
    this.variables = options.variables;
    this.script = options.script ?? packageFile("dist/batch-thread.js");
    this.timer = setTimeout(() => {
      for (let started = 0; started < count; started++) this.spawn();
    }, options.delay ?? 0);
  }

  get capacity(): number {
    return [...this.threads].filter(({ ready }) => ready).length * JOBS_PER_THREAD;
  }

  publish(update: CorpusUpdate, oldestNeeded: number): void {
    this.updates.set(update.version, update);
    for (const version of this.updates.keys()) if (version < oldestNeeded) this.updates.delete(version);
  }

  /** Batches beyond the capacity wait their turn. */
  run(batch: Batch): Promise<BatchResult> {
    const updates = Array.from({ length: batch.version - batch.base + 1 }, (_, index) => {
      return this.updates.get(batch.base + index) as CorpusUpdate;
    });
    return new Promise((resolve, reject) => {
      this.waiting.push({ batch, updates, crashes: 0, resolve, reject });
      this.dispatch();
    });
  }

  async close(): Promise<void> {
    clearTimeout(this.timer);
    const threads = [...this.threads];
    this.threads.clear();
    await Promise.all(threads.map(({ worker }) => worker.terminate()));
  }

  private dispatch(): void {
    if (this.broken) for (const job of this.waiting.splice(0)) job.reject(this.broken);
    for (let held = 0; held < JOBS_PER_THREAD; held++) {
      for (const thread of this.threads) {
        const job = thread.ready && thread.jobs.length === held ? this.waiting.shift() : undefined;
        if (job === undefined) continue;
        const { batch } = job;
        const updates = job.updates.slice(firstMissingUpdate(thread.version, batch) - batch.base);
        thread.version = batch.version;
        thread.jobs.push(job);
        thread.worker.postMessage({ updates, batch } satisfies ThreadRequest);
      }
    }
  }

  private spawn(): void {
    const worker = new Worker(this.script, { workerData: this.plan, env: { ...process.env, ...this.variables } });
    const thread: Thread = { worker, ready: false, version: -1, jobs: [] };
    let cause = new Error("It exited.");
    this.threads.add(thread);
    worker.on("message", (reply: ThreadReply) => {
      if ("ready" in reply) thread.ready = true;
      else if ("result" in reply) thread.jobs.shift()?.resolve(reply.result);
      else {
        cause = reply.input ? new InputError(reply.error.message) : reply.error;
        thread.jobs.shift()?.reject(cause);
      }
      this.dispatch();
    });
    worker.on("error", (error: Error) => {
      cause = error;
    });
    worker.on("exit", () => {
      if (this.threads.delete(thread)) this.bury(thread, cause);
    });
  }

  private bury({ ready, jobs }: Thread, cause: Error): void {
    if (jobs.length > 0 && ++jobs[0].crashes >= MAX_CRASHES) {
      jobs.shift()?.reject(new Error(`A worker thread died ${MAX_CRASHES} times on one batch. ${cause.message}`));
    }
    this.waiting.unshift(...jobs);
    if (ready) this.spawn();
    else {
      process.emitWarning(`A worker thread could not start. ${cause.message}`);
      if (this.threads.size === 0) this.broken = cause;
    }
    this.dispatch();
  }
}
