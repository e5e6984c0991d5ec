/** Runs a suite's jobs on every core, and keeps their results until the run ends, so that it can be resumed. */

import { digest, readEntry, writeEntry } from "../project/cache.ts";
import { JobPool } from "../support/job-pool.ts";
import { type JobKinds, jobRunnerOf, type MutationJob } from "./jobs.ts";
import type { Suite } from "./judge.ts";

export interface Task<Kind extends keyof JobKinds> {
  input: JobKinds[Kind][0];
  /** With one, the result is plain JSON, and an interrupted run keeps it. */
  key?: string;
  onResult(result: JobKinds[Kind][1]): void;
}

const SAVE_MS = 10_000;

/** Covers the code, the checks and the seed, so a result is only reused where it would come out the same. */
function entryOf(suite: Suite): string {
  const digests = new Map<unknown, string>();
  const replacer = (key: string, value: unknown): unknown => {
    if (typeof value === "bigint") return String(value);
    if (value instanceof Map) return [...value].map(([judge, build]) => [judge, { build }]);
    // Where the threads agree on a fork's block is chosen anew for each run.
    if (key === "pins") return undefined;
    if (key !== "build") return value;
    if (!digests.has(value)) digests.set(value, digest(JSON.stringify(value)));
    return digests.get(value);
  };
  return `verdicts-${digest(JSON.stringify(suite, replacer))}`;
}

export class Workers {
  /** How many results an interrupted run left. */
  readonly resumed: number;
  readonly #pool: JobPool<MutationJob, unknown>;
  readonly #entry: string;
  readonly #results: Record<string, unknown>;
  #savedAt = performance.now();
  #isSaved: boolean;

  constructor(suite: Suite, workers: number) {
    this.#pool = new JobPool({ workers, script: "dist/mutation-thread.js", data: suite, run: jobRunnerOf(suite) });
    this.#entry = entryOf(suite);
    this.#results = readEntry(this.#entry) ?? {};
    this.resumed = Object.keys(this.#results).length;
    this.#isSaved = this.resumed > 0;
  }

  /** Results come in any order. */
  async run<Kind extends keyof JobKinds>(
    kind: Kind,
    tasks: readonly Task<Kind>[],
    stopped: () => boolean,
  ): Promise<void> {
    const results = this.#results as Record<string, JobKinds[Kind][1]>;
    const isKnown = ({ key }: Task<Kind>): boolean => key !== undefined && key in results;
    const open = tasks.filter((task) => !isKnown(task));
    for (const task of tasks.filter(isKnown)) task.onResult(results[task.key as string]);
    const deliver = (result: unknown, index: number): void => {
      const { key, onResult } = open[index];
      if (key !== undefined) this.#results[key] = result;
      onResult(result as JobKinds[Kind][1]);
    };
    await this.#pool.each(
      open.map(({ input }) => ({ kind, input }) as MutationJob),
      deliver,
      stopped,
    );
    if (performance.now() - this.#savedAt > SAVE_MS) await this.#save(this.#results);
  }

  async close(isInterrupted: boolean): Promise<void> {
    await this.#pool.close();
    if (isInterrupted || this.#isSaved) await this.#save(isInterrupted ? this.#results : {});
  }

  async #save(results: Record<string, unknown>): Promise<void> {
    await writeEntry(this.#entry, results);
    this.#savedAt = performance.now();
    this.#isSaved = true;
  }
}
