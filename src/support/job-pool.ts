/**
 * Runs lists of independent jobs on every core. The calling thread works too, and each thread takes the next job from
 * a shared counter, so none waits for another. A job's result must not depend on which thread ran it.
 */

import { on } from "node:events";
import { setImmediate as yieldToEvents } from "node:timers/promises";
import { type MessagePort, parentPort, Worker, workerData } from "node:worker_threads";
import { packageFile } from "./package-files.ts";

export type JobRunner<Job, Result> = (job: Job) => Promise<Result>;

export interface PoolOptions<Job, Result> {
  /** Threads, counting the calling one. */
  workers: number;
  /** The bundle that each other thread runs, as in `dist/NAME.js`. It calls `serveJobs`. */
  script: string;
  /** What `serveJobs` makes its runner from. */
  data: unknown;
  run: JobRunner<Job, Result>;
}

interface JobList<Job> {
  id: number;
  jobs: readonly Job[];
  /** It holds the index of the next job. */
  shared: Int32Array;
}

interface Done<Result> {
  list: number;
  index: number;
  result: Result;
}

/** A run that is over sooner never pays for starting threads. */
const THREAD_DELAY_MS = 100;

function takeJob({ jobs, shared }: JobList<unknown>): number | undefined {
  const index = Atomics.add(shared, 0, 1);
  return index < jobs.length ? index : undefined;
}

export class JobPool<Job, Result> {
  readonly #run: JobRunner<Job, Result>;
  readonly #threads = new Set<Worker>();
  readonly #timer: NodeJS.Timeout;
  #list: JobList<Job> | undefined;
  #lists = 0;
  #deliver: (done: Done<Result>) => void = () => {};
  #wake: () => void = () => {};
  /** Some thread has died, and may have taken a job with it. */
  #hasLostThread = false;

  constructor({ workers, script, data, run }: PoolOptions<Job, Result>) {
    this.#run = run;
    this.#timer = setTimeout(() => {
      for (let count = 1; count < workers; count++) this.#spawn(script, data);
    }, THREAD_DELAY_MS);
  }

  /**
   * Calls `onResult` for each job as it ends, in any order. Once `stopped` says so, no further job begins and results
   * that are still out are dropped. A job that throws on another thread runs again on this one, and throws here.
   */
  async each(
    jobs: readonly Job[],
    onResult: (result: Result, index: number) => void,
    stopped: () => boolean = () => false,
  ): Promise<void> {
    if (jobs.length === 0) return;
    const list = { id: this.#lists++, jobs, shared: new Int32Array(new SharedArrayBuffer(4)) };
    const open = new Set(jobs.keys());
    this.#list = list;
    this.#deliver = (done) => {
      if (done.list === list.id && open.delete(done.index)) onResult(done.result, done.index);
    };
    for (const thread of this.#threads) thread.postMessage(list);
    try {
      while (open.size > 0 && !stopped()) {
        const index = takeJob(list) ?? (this.#hasLostThread ? open.values().next().value : undefined);
        if (index === undefined) {
          await this.#news();
          continue;
        }
        const result = await this.#run(jobs[index]);
        if (!stopped()) this.#deliver({ list: list.id, index, result });
        await yieldToEvents();
      }
    } finally {
      Atomics.store(list.shared, 0, jobs.length);
      this.#list = undefined;
      this.#deliver = () => {};
    }
  }

  async close(): Promise<void> {
    clearTimeout(this.#timer);
    await Promise.all([...this.#threads].map((thread) => thread.terminate()));
  }

  /** Settles when a thread reports or dies, or when it is time to ask `stopped` again. */
  #news(): Promise<void> {
    return new Promise((resolve) => {
      const timer = setTimeout(resolve, THREAD_DELAY_MS);
      this.#wake = () => {
        clearTimeout(timer);
        resolve();
      };
    });
  }

  #spawn(script: string, data: unknown): void {
    const thread = new Worker(packageFile(script), { workerData: data });
    this.#threads.add(thread);
    thread.on("message", (done: Done<Result>) => {
      this.#deliver(done);
      this.#wake();
    });
    // The exit that follows an error has this thread run the job again, which shows the error in its own right.
    thread.on("error", () => {});
    thread.on("exit", () => {
      this.#threads.delete(thread);
      this.#hasLostThread = true;
      this.#wake();
    });
    if (this.#list) thread.postMessage(this.#list);
  }
}

/** A thread's side of `JobPool`. */
export async function serveJobs<Data, Job, Result>(runnerOf: (data: Data) => JobRunner<Job, Result>): Promise<void> {
  const port = parentPort as MessagePort;
  const run = runnerOf(workerData);
  for await (const [message] of on(port, "message")) {
    const list = message as JobList<Job>;
    for (let index = takeJob(list); index !== undefined; index = takeJob(list)) {
      port.postMessage({ list: list.id, index, result: await run(list.jobs[index]) } satisfies Done<Result>);
    }
  }
}
