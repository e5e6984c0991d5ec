/** A worker's part in one campaign. Batches run on threads, which leaves this one free to renew their locks. */

import { type Job, Worker } from "bullmq";
import { ThreadRunner } from "../campaign/threads.ts";
import type { Batch, CorpusUpdate } from "../search/batch.ts";
import { InputError } from "../support/errors.ts";
import { type BatchOutcome, type Briefing, confined, dataKey, purposeOf, type SealedPart } from "./layout.ts";
import { briefly, ignore, type QueueLink } from "./link.ts";

/** A dead worker's batch runs again once its lock has expired and two checks have seen that. */
const LOCKS = { lockDuration: 4000, lockRenewTime: 1000, stalledInterval: 1000, maxStalledCount: 100 };

/** One job runs while another waits, and each thread has a batch of both. Taking more would starve other workers. */
function jobsToHold(threads: number, batchesPerJob: number): number {
  return 2 * Math.ceil(threads / batchesPerJob);
}

/** The sealed parts that came with a job. */
type Enclosed = ReadonlyMap<SealedPart, string>;

export class Assignment {
  batches = 0;
  readonly #link: QueueLink;
  readonly #id: string;
  readonly #threads: number;
  readonly #worker: Worker<string, string>;
  readonly #running = new Set<Batch>();
  /** The updates that the threads have been given, or are about to be. */
  readonly #updates = new Map<number, Promise<void>>();
  #runner?: Promise<ThreadRunner>;
  #closed = false;

  constructor(link: QueueLink, id: string, threads: number) {
    this.#link = link;
    this.#id = id;
    this.#threads = threads;
    const options = { ...link.options, ...LOCKS, concurrency: jobsToHold(threads, 1), runRetryDelay: 500 };
    this.#worker = new Worker(id, (job) => this.#process(job), options).on("error", link.noteError);
    // The threads deploy while the first job is on its way. If that fails, the job tries again.
    this.#startThreads().catch(ignore);
  }

  /** With `finish`, the batches in hand are completed first, if that is quick. */
  async close(finish: boolean): Promise<void> {
    await briefly(this.#worker.close(!finish));
    this.#closed = true;
    await briefly(Promise.resolve(this.#runner).then((runner) => runner?.close()));
  }

  /** What this throws is a fault of the queue: the job fails, and the coordinator sends it again. */
  async #process({ id: jobId, data }: Job<string>): Promise<string> {
    const [job, update] = String(data).split("\n");
    const batches = this.#link.seal.open<Batch[]>(purposeOf(this.#id, `job ${jobId}`), job);
    const enclosed = new Map<SealedPart, string>(update ? [[`update ${batches[0].version}`, update]] : []);
    this.#worker.concurrency = jobsToHold(this.#threads, batches.length);
    const outcomes = await Promise.all(batches.map((batch) => this.#run(batch, enclosed)));
    return this.#link.seal.close(purposeOf(this.#id, `result ${jobId}`), outcomes);
  }

  async #run(batch: Batch, enclosed: Enclosed): Promise<BatchOutcome> {
    this.#running.add(batch);
    try {
      const runner = await this.#startThreads();
      const versions = Array.from({ length: batch.version - batch.base + 1 }, (_, index) => batch.base + index);
      await Promise.all(versions.map((version) => this.#obtain(runner, version, enclosed)));
      if (this.#closed) throw new Error("The worker has left.");
      const outcome = await runner.run(batch).then(
        (result) => ({ result }),
        (error: Error) => ({ error: error.message, input: error instanceof InputError }),
      );
      this.batches++;
      return outcome;
    } finally {
      this.#running.delete(batch);
    }
  }

  async #fetch<T>(part: SealedPart, enclosed?: Enclosed): Promise<T> {
    const sealed = enclosed?.get(part) ?? (await this.#link.redis.hget(dataKey(this.#id), part));
    return this.#link.seal.open(purposeOf(this.#id, part), sealed);
  }

  #startThreads(): Promise<ThreadRunner> {
    this.#runner ??= this.#fetch<Briefing>("plan").then(
      ({ plan, variables }) => new ThreadRunner(confined(plan), this.#threads, { variables }),
      (error) => {
        this.#runner = undefined;
        throw error;
      },
    );
    return this.#runner;
  }

  #obtain(runner: ThreadRunner, version: number, enclosed: Enclosed): Promise<void> {
    const publish = (update: CorpusUpdate): void => {
      const oldest = Math.min(version, ...[...this.#running].map((batch) => batch.base));
      runner.publish(update, oldest);
      for (const known of this.#updates.keys()) if (known < oldest) this.#updates.delete(known);
    };
    const obtained =
      this.#updates.get(version) ??
      this.#fetch<CorpusUpdate>(`update ${version}`, enclosed).then(publish, (error) => {
        this.#updates.delete(version);
        throw error;
      });
    this.#updates.set(version, obtained);
    return obtained;
  }
}
