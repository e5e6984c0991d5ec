/**
 * Hands a campaign's batches to a queue. Redis holds nothing that the coordinator does not hold too, so whatever it
 * loses is written again, and a batch that runs twice gives the same result twice.
 */

import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { Queue, QueueEvents } from "bullmq";
import type { BatchRunner } from "../campaign/runner.ts";
import type { Batch, BatchResult, CorpusUpdate } from "../search/batch.ts";
import { InputError } from "../support/errors.ts";
import type { Plan } from "../targets/plan.ts";
import { variablesOfCode } from "../targets/secrets/guard.ts";
import type { Subject } from "../targets/subject.ts";
import { queueAddress } from "./address.ts";
import { Bundler } from "./bundles.ts";
import {
  type BatchOutcome,
  type Briefing,
  CAMPAIGN_LIFE_MS,
  confined,
  dataKey,
  purposeOf,
  type SealedPart,
  sweep,
  TICK_MS,
} from "./layout.ts";
import { briefly, QueueLink } from "./link.ts";
import { LiveWorkers } from "./live-workers.ts";
import { BrokenSeal } from "./seal.ts";

export interface QueueOptions {
  url: string;
  plan: Plan;
  /** The plan, opened. Workers are sent what it read from files and the environment, since they cannot read it. */
  subject: Subject;
  /** How long to wait for the first worker. */
  waitSeconds?: number;
  say(message: string): void;
  signal?: AbortSignal;
}

const DEFAULT_WAIT_SECONDS = 30;
/** Results stay in the event stream until it is trimmed. A job has four events. */
const MAX_EVENTS = 4000;

/** A job carries its round's update up to this many characters, which saves its worker a trip to Redis. */
const MAX_ENCLOSED_UPDATE = 65_536;

interface Order {
  batch: Batch;
  resolve(result: BatchResult): void;
  reject(error: Error): void;
}

/** Resolves once a worker has answered, so that waiting for one uses none of the campaign's time. */
export async function openQueue({ url, plan, subject, waitSeconds, say, signal }: QueueOptions): Promise<BatchRunner> {
  const briefing = { plan: confined(plan, subject.chain.cheats.outside.answers), variables: variablesOfCode(subject) };
  const coordinator = new Coordinator(await QueueLink.open(queueAddress(url), say), briefing);
  try {
    await coordinator.start(waitSeconds ?? DEFAULT_WAIT_SECONDS, signal);
  } catch (error) {
    await coordinator.close();
    throw error;
  }
  return coordinator;
}

class Coordinator implements BatchRunner {
  readonly #id = randomUUID();
  readonly #link: QueueLink;
  readonly #name: string;
  readonly #workers = new LiveWorkers();
  /** The hash in Redis, as it should be. */
  readonly #stored = new Map<SealedPart, string>();
  readonly #pending = new Map<string, { data: string; orders: Order[] }>();
  readonly #bundler = new Bundler<Order>(this.#workers, (orders) => this.#send(orders));
  #queue?: Queue<string>;
  #events?: QueueEvents;
  #timer?: NodeJS.Timeout;
  #jobs = 0;
  #oldestKept = 0;
  #refusal?: string;
  #lastReported = "";
  #checking = false;
  #closed = false;
  /** A job failed, or its result could not be trusted. */
  #damaged = false;
  /** How many checks in a row have found batches pending and the queue empty, with no result in between. */
  #emptyChecks = 0;

  constructor(link: QueueLink, briefing: Briefing) {
    this.#link = link;
    this.#name = briefing.plan.name;
    this.#stored.set("plan", this.#sealed("plan", briefing));
  }

  get capacity(): number {
    // One job runs and one waits in the worker, with a batch to spare for the time on the way.
    return Math.min((2 * Math.ceil(this.#bundler.batchesPerThread) + 2) * this.#workers.threads, MAX_EVENTS / 5);
  }

  async start(waitSeconds: number, signal?: AbortSignal): Promise<void> {
    const link = this.#link;
    const refuse = (reason: string): void => {
      this.#refusal = `A worker ${reason}, so it cannot join.`;
      link.sayOnce(this.#refusal);
    };
    link.failed.addEventListener("abort", () => {
      for (const { orders } of this.#pending.values()) for (const { reject } of orders) reject(link.failed.reason);
    });
    await link.listen("workers", (worker) => this.#workers.note(worker), refuse);
    await this.#restore().catch((error: Error) => {
      throw new InputError(`The queue at ${link.shown} refused the campaign: ${error.message}`);
    });
    this.#queue = new Queue(this.#id, { ...link.options, streams: { events: { maxLen: MAX_EVENTS } } });
    this.#queue.on("error", link.noteError);
    this.#events = new QueueEvents(this.#id, { ...link.options, lastEventId: "0" })
      .on("error", link.noteError)
      .on("completed", ({ jobId, returnvalue }) => this.#settle(jobId, returnvalue))
      .on("failed", () => this.#noteDamage());
    this.#timer = setInterval(() => this.#tick(), TICK_MS);
    await this.#announce(false);

    const deadline = performance.now() + 1000 * waitSeconds;
    while (this.#workers.threads === 0 && !signal?.aborted) {
      link.failed.throwIfAborted();
      if (performance.now() > deadline) {
        const advice = this.#refusal ?? `Start one with: cupel worker --queue ${link.shown}`;
        throw new InputError(`No worker joined the queue at ${link.shown} in ${waitSeconds} s. ${advice}`);
      }
      await sleep(5);
    }
    this.#reportWorkers();
  }

  publish(update: CorpusUpdate, oldestNeeded: number): void {
    const part: SealedPart = `update ${update.version}`;
    const data = this.#sealed(part, update);
    this.#stored.set(part, data);
    // Commands keep their order on one connection, so the update is there before any job that needs it.
    const commands = this.#link.redis.pipeline().hset(dataKey(this.#id), part, data);
    for (; this.#oldestKept < oldestNeeded; this.#oldestKept++) {
      this.#stored.delete(`update ${this.#oldestKept}`);
      commands.hdel(dataKey(this.#id), `update ${this.#oldestKept}`);
    }
    commands.pexpire(dataKey(this.#id), CAMPAIGN_LIFE_MS).exec().catch(this.#noteDamage);
  }

  run(batch: Batch): Promise<BatchResult> {
    return new Promise((resolve, reject) => {
      this.#link.failed.throwIfAborted();
      this.#bundler.add({ batch, resolve, reject });
    });
  }

  async close(): Promise<void> {
    const link = this.#link;
    clearInterval(this.#timer);
    this.#closed = true;
    const closing = Promise.all([this.#announce(true), this.#events?.close(), this.#queue?.close()]);
    await briefly(closing.then(() => link.redis.del(dataKey(this.#id))).then(() => sweep(link.redis)));
    link.close();
  }

  readonly #noteDamage = (error?: Error): void => {
    this.#damaged = true;
    if (error) this.#link.noteError(error);
  };

  #sealed(part: SealedPart, value: unknown): string {
    return this.#link.seal.close(purposeOf(this.#id, part), value);
  }

  #announce(ended: boolean): Promise<void> {
    return this.#link.broadcast("campaigns", { id: this.#id, name: this.#name, ended });
  }

  #send(orders: Order[]): void {
    if (this.#closed) return;
    const jobId = `b${this.#jobs++}`;
    const batches = orders.map((order) => order.batch);
    const update = this.#stored.get(`update ${batches[0].version}`) ?? "";
    const enclosed = update.length <= MAX_ENCLOSED_UPDATE ? update : "";
    const data = `${this.#sealed(`job ${jobId}`, batches)}\n${enclosed}`;
    this.#pending.set(jobId, { data, orders });
    this.#submit(jobId, data).catch(this.#noteDamage);
  }

  /** BullMQ ignores a job whose id it already has. */
  async #submit(jobId: string, data: string): Promise<void> {
    await this.#queue?.add("batches", data, { jobId, removeOnComplete: true, removeOnFail: true });
  }

  #settle(jobId: string, message: unknown): void {
    const job = this.#pending.get(jobId);
    if (!job) return;
    try {
      const outcomes = this.#link.seal.open<BatchOutcome[]>(purposeOf(this.#id, `result ${jobId}`), message);
      this.#pending.delete(jobId);
      this.#emptyChecks = 0;
      for (const [index, outcome] of outcomes.entries()) {
        const { resolve, reject } = job.orders[index];
        if ("result" in outcome) resolve(outcome.result);
        else reject(new (outcome.input ? InputError : Error)(`On a worker: ${outcome.error}`));
      }
    } catch (error) {
      if (error instanceof BrokenSeal) this.#noteDamage();
      else job.orders[0].reject(error as Error);
    }
  }

  #tick(): void {
    if (!this.#link.connected) return;
    this.#workers.tick();
    this.#reportWorkers();
    this.#announce(false);
    if (this.#checking) return;
    this.#checking = true;
    this.#check()
      .catch(this.#noteDamage)
      .finally(() => {
        this.#checking = false;
      });
  }

  #reportWorkers(): void {
    const [workers, link] = [this.#workers, this.#link];
    const text =
      workers.threads > 0
        ? `Running on ${workers.describe()}.`
        : `No worker is on the queue at ${link.shown}. Waiting for one.`;
    if (text !== this.#lastReported) link.say(text);
    this.#lastReported = text;
  }

  /** Keeps the campaign alive in Redis, and writes again whatever has gone missing. */
  async #check(): Promise<void> {
    const [alive, queued] = await Promise.all([
      this.#link.redis.pexpire(dataKey(this.#id), CAMPAIGN_LIFE_MS),
      this.#queue?.getJobCountByTypes("waiting", "active"),
    ]);
    this.#emptyChecks = queued === 0 && this.#pending.size > 0 ? this.#emptyChecks + 1 : 0;
    if (!alive || this.#damaged || this.#emptyChecks >= 2) await this.#restore();
  }

  async #restore(): Promise<void> {
    const { redis } = this.#link;
    this.#damaged = false;
    this.#emptyChecks = 0;
    await Promise.all([
      redis.hset(dataKey(this.#id), this.#stored),
      redis.pexpire(dataKey(this.#id), CAMPAIGN_LIFE_MS),
      ...[...this.#pending].map(([jobId, { data }]) => this.#submit(jobId, data)),
    ]);
  }
}
