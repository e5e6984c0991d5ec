/** A connection to the queue that fails at once if it cannot be made, and is retried for ever once it has been. */

import { setTimeout as sleep } from "node:timers/promises";
import { Redis } from "ioredis";
import { InputError } from "../support/errors.ts";
import type { QueueAddress } from "./address.ts";
import { type Broadcasts, PREFIX } from "./layout.ts";
import { lastingRefusal, unmetRequirement } from "./requirements.ts";
import { BrokenSeal, Seal } from "./seal.ts";

const CONNECT_MS = 5000;
const RECONNECT_MS = 250;
const GOODBYE_MS = 2000;
const MAX_NOTICES = 100;

export function ignore(): void {}

/** For tidying up, which must not hang while Redis is down. */
export async function briefly(work: Promise<unknown>): Promise<void> {
  await Promise.race([work.catch(ignore), sleep(GOODBYE_MS, undefined, { ref: false })]);
}

export class QueueLink {
  readonly redis: Redis;
  readonly seal: Seal;
  readonly shown: string;
  readonly say: (message: string) => void;
  readonly #failure = new AbortController();
  /** It aborts, with an `InputError`, when the server refuses a command for good. */
  readonly failed: AbortSignal = this.#failure.signal;
  readonly #subscriber: Redis;
  readonly #noticed = new Set<string>();
  #closed = false;

  private constructor({ url, shown, key, serverName }: QueueAddress, say: (message: string) => void) {
    this.shown = shown;
    this.say = say;
    this.seal = new Seal(key);
    this.redis = new Redis(url, {
      lazyConnect: true,
      maxRetriesPerRequest: null,
      retryStrategy: () => RECONNECT_MS,
      // The client sends no server name by itself, and hosted servers are often found by it.
      ...(serverName && { tls: { servername: serverName } }),
    });
    this.#subscriber = this.redis.duplicate();
    for (const client of [this.redis, this.#subscriber]) client.on("error", ignore);
  }

  static async open(address: QueueAddress, say: (message: string) => void): Promise<QueueLink> {
    const link = new QueueLink(address, say);
    let unmet: string | undefined;
    try {
      unmet = await new Promise((resolve, reject) => {
        const connecting = link.redis.once("error", reject).connect();
        connecting.then(() => unmetRequirement(link.redis)).then(resolve, reject);
        setTimeout(() => reject(new Error(`no answer in ${CONNECT_MS / 1000} s`)), CONNECT_MS).unref();
      });
    } catch (error) {
      link.close();
      const { message, code } = error as NodeJS.ErrnoException;
      throw new InputError(`The queue at ${address.shown} is unreachable: ${message || code}`);
    }
    if (unmet) {
      link.close();
      throw new InputError(`The queue at ${address.shown} ${unmet}`);
    }
    link.#reportOutages();
    return link;
  }

  /** What BullMQ's classes need. They make their own blocking connections from this one. */
  get options(): { connection: Redis; prefix: string; skipVersionCheck: true } {
    // Its check would warn of a server that evicts keys, and the coordinator writes lost ones again.
    return { connection: this.redis, prefix: PREFIX, skipVersionCheck: true };
  }

  get connected(): boolean {
    return this.redis.status === "ready";
  }

  sayOnce(message: string): void {
    if (this.#noticed.has(message) || this.#noticed.size >= MAX_NOTICES) return;
    this.#noticed.add(message);
    this.say(message);
  }

  /** An outage is reported already. A refusal that retrying may cure, as from a full Redis, is news. */
  readonly noteError = (error: Error): void => {
    if (error.name !== "ReplyError") return;
    const lasting = lastingRefusal(error);
    if (lasting) this.#failure.abort(new InputError(`The queue at ${this.shown} ${lasting}`));
    else this.sayOnce(`The queue refused a command, which will be retried: ${error.message}`);
  };

  async broadcast<K extends keyof Broadcasts>(topic: K, message: Broadcasts[K]): Promise<void> {
    if (this.connected)
      await this.redis.publish(this.#channel(topic), this.seal.close(topic, message)).catch(this.noteError);
  }

  /** A link listens to one topic. `refuse` is told what is wrong with the sender of a message that does not open. */
  async listen<K extends keyof Broadcasts>(
    topic: K,
    accept: (message: Broadcasts[K]) => void,
    refuse: (reason: string) => void,
  ): Promise<void> {
    this.#subscriber.on("message", (_, text: string) => {
      try {
        accept(this.seal.open(topic, text));
      } catch (error) {
        if (!(error instanceof BrokenSeal)) throw error;
        refuse(error.message);
      }
    });
    await this.#subscriber.subscribe(this.#channel(topic)).catch((error: Error) => {
      throw new InputError(`The queue at ${this.shown} refused a subscription: ${error.message}`);
    });
  }

  close(): void {
    this.#closed = true;
    this.redis.disconnect();
    this.#subscriber.disconnect();
  }

  /** Unlike keys, channels are shared by all of a server's databases. */
  #channel(topic: keyof Broadcasts): string {
    return `${PREFIX}:${this.redis.options.db ?? 0}:${topic}`;
  }

  #reportOutages(): void {
    this.redis.once("close", () => {
      if (this.#closed) return;
      this.say(`Lost the queue at ${this.shown}. Waiting for it to come back.`);
      this.redis.once("ready", () => {
        this.say("The queue is back.");
        this.#reportOutages();
      });
    });
  }
}
