/** What a queue costs against threads on the same cores, and how many workers one coordinator can feed. */

import { spawn } from "node:child_process";
import { once } from "node:events";
import { availableParallelism } from "node:os";
import { createInterface } from "node:readline";
import { Schedule } from "../src/campaign/schedule.ts";
import type { CorpusUpdate } from "../src/search/batch.ts";
import type { StrategyScheduler } from "../src/search/corpus/scheduler.ts";
import { type CupelRun, cupelBin, runCupel } from "./support/cupel.ts";
import { hasRedis, RedisServer } from "./support/redis.ts";
import { count, type Figure, percent, printTable, type Suite } from "./support/suite.ts";
import { workload } from "./support/workloads.ts";

const MOST_EXTRA_TIME = 0.1;

type QueueRun = (calls: number) => Promise<CupelRun & { batches: number }>;

/** Redis, one worker and the coordinator all share this machine's cores. */
async function withQueue<T>(root: string, use: (run: QueueRun) => Promise<T>): Promise<T> {
  const redis = new RedisServer();
  await redis.start();
  const worker = spawn(process.execPath, [cupelBin, "worker", "--queue", redis.url]);
  const exited = once(worker, "exit");
  const lines = createInterface(worker.stderr)[Symbol.asyncIterator]();
  async function said(pattern: RegExp): Promise<RegExpExecArray> {
    const { value, done } = await lines.next();
    if (done) throw new Error("The worker ended.");
    return pattern.exec(value) ?? said(pattern);
  }
  try {
    await said(/^Serving/);
    return await use(async (calls) => ({
      ...(await runCupel(root, ["--queue", redis.url, "--calls", String(calls)], { cores: "all" })),
      batches: Number((await said(/after (\d+) batches/))[1]),
    }));
  } finally {
    worker.kill();
    await exited;
    await redis.stop();
  }
}

/** The round that the schedule settles on in a long campaign. A unit of work is about a microsecond. */
function fullRound(): { batches: number; batchMilliseconds: number } {
  const schedule = new Schedule(0n);
  const scheduler = { work: 1e15, workPerIteration: 100, busyness: 0 } as StrategyScheduler;
  const rounds = Array.from({ length: 100 }, (_, version) =>
    schedule.nextRound({ version, weights: {} } as CorpusUpdate, scheduler),
  );
  const last = rounds[rounds.length - 1];
  return { batches: last.length, batchMilliseconds: (last[0].iterations * scheduler.workPerIteration) / 1000 };
}

const queue: Suite = {
  name: "queue",
  description: `The Morpho workload on ${availableParallelism()} threads, here and behind a queue on loopback`,
  async run({ seconds }): Promise<Figure[]> {
    if (!hasRedis) return [{ name: "queue", measured: "left out: redis-server is not installed" }];
    const { root } = workload("morpho");
    await runCupel(root, ["--calls", "1000"]);
    const threads = await runCupel(root, ["--time", String(2 * seconds)], { cores: "all" });
    const [idle, queued] = await withQueue(root, async (run) => [await run(1000), await run(threads.calls)]);
    if (JSON.stringify(queued.report) !== JSON.stringify(threads.report)) throw new Error("The reports differ.");
    printTable([
      ["Run", "Calls", "Wall s", "Batches", "Coordinator's CPU s"],
      ["threads", count(threads.calls), threads.wallSeconds.toFixed(2), "", ""],
      [
        "queue",
        count(queued.calls),
        queued.wallSeconds.toFixed(2),
        count(queued.batches),
        queued.cpuSeconds.toFixed(2),
      ],
    ]);
    const extra = queued.wallSeconds / threads.wallSeconds - 1;
    const batchCost = (1000 * (queued.cpuSeconds - idle.cpuSeconds)) / (queued.batches - idle.batches);
    const round = fullRound();
    return [
      {
        name: "queue against threads",
        measured: `${percent(extra)} more time`,
        goal: `under ${percent(MOST_EXTRA_TIME)}`,
        met: extra < MOST_EXTRA_TIME,
      },
      { name: "queue: coordinator's CPU for a batch", measured: `${batchCost.toFixed(2)} ms` },
      {
        name: "queue: threads that one coordinator can feed",
        measured: `about ${count(round.batchMilliseconds / batchCost)}, on batches of ${count(round.batchMilliseconds)} ms (computed)`,
      },
      { name: "queue: threads that the rounds can fill", measured: `${round.batches} to ${2 * round.batches}` },
    ];
  },
};

export default [queue];
