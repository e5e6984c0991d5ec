/**
 * The thread of one adapter. The object's state is the list of operations that it has had, so before each call it is
 * brought to the list that the caller has. That lets all set-ups of a spec share one thread.
 */

import { createHash } from "node:crypto";
import { InputError } from "../../../support/errors.ts";
import { packageFile } from "../../../support/package-files.ts";
import { SyncTimeout, SyncWorker } from "../../../support/sync-worker.ts";
import type { Bundle } from "../bundle.ts";
import { SpecError } from "../core/errors.ts";
import type * as Thread from "./adapter-thread.entry.ts";
import type { Adapter } from "./api.ts";

/** A thread that has died counts as hanging: it gives no answer, and is as dear to start again. */
export type AdapterReply = Thread.AdapterAnswer | { hang: string };

const DEFAULT_TIMEOUT = 5;
const LEAST_START_SECONDS = 60;
/** A queue worker meets one spec after another. */
const MAX_THREADS = 8;
const hosts = new Map<string, Host>();

export function hostOf(path: string, bundle: Bundle, adapter: Adapter<object>): Host {
  const key = `${createHash("sha256").update(bundle.code).digest("hex")} ${path} ${adapter.name}`;
  const host = hosts.get(key) ?? new Host(path, bundle, adapter);
  hosts.delete(key);
  hosts.set(key, host);
  for (const [oldKey, old] of [...hosts].slice(0, -MAX_THREADS)) {
    old.stop();
    hosts.delete(oldKey);
  }
  return host;
}

export class Host {
  readonly timeout: number;
  /** Why, if so. */
  readonly missing: string | undefined;
  readonly #worker = new SyncWorker<typeof Thread>(packageFile("dist/adapter-thread.js"), 0);
  readonly #name: string;
  readonly #opening: Parameters<typeof Thread.open>;
  readonly #canCopy: boolean;
  /** Undefined while no thread runs. */
  #applied: string[] | undefined;
  /** By the history that led to each, so that none is waited for twice. */
  readonly #hangs = new Map<string, AdapterReply>();

  constructor(path: string, bundle: Bundle, { name, options }: Adapter<object>) {
    this.#name = name;
    this.#opening = [path, bundle, name];
    this.timeout = options.timeout ?? DEFAULT_TIMEOUT;
    this.#canCopy = options.copy !== undefined;
    this.missing = this.#start();
    if (this.missing !== undefined) this.stop();
  }

  /** `isKept` says that the caller adds the operation to its history. */
  call(history: readonly string[], operation: string, isKept: boolean): AdapterReply {
    const whole = (): string => [...history, operation].join("\n");
    const known = this.#hangs.size > 0 && this.#hangs.get(whole());
    if (known) return known;
    try {
      return this.#ask(history, operation, isKept);
    } catch (error) {
      this.stop();
      if (error instanceof InputError || error instanceof SpecError) throw error;
      if ((error as Error).name === "DataCloneError") return { mistake: `${this.#name} must answer with plain data.` };
      const hang =
        error instanceof SyncTimeout
          ? `did not answer within ${this.timeout} s`
          : `ended its thread: ${(error as Error).message}`;
      this.#hangs.set(whole(), { hang });
      return { hang };
    }
  }

  stop(): void {
    this.#worker.close();
    this.#applied = undefined;
  }

  #ask(history: readonly string[], operation: string, isKept: boolean): Thread.AdapterAnswer {
    if (!this.#applied) this.#start(history);
    const applied = this.#applied as string[];
    let shared = 0;
    while (shared < applied.length && applied[shared] === history[shared]) shared++;
    const length = shared === applied.length ? undefined : this.#canCopy ? shared : 0;
    const operations = history.slice(length ?? shared);
    this.#applied = isKept ? [...history, operation] : [...history];
    this.#worker.timeoutMs = 1000 * this.timeout;
    try {
      return this.#worker.call("moveAndCall", length, operations, operation, isKept);
    } catch (error) {
      if (!(error instanceof SyncTimeout) || (length === undefined && operations.length === 0)) throw error;
      // The time may have gone into getting there. So the call gets another try, with all of it to itself.
      this.stop();
      return this.#ask(history, operation, isKept);
    }
  }

  #start(history: readonly string[] = []): string | undefined {
    this.#worker.timeoutMs = 1000 * Math.max(LEAST_START_SECONDS, this.timeout * (history.length + 1));
    try {
      const missing = this.#worker.call("open", ...this.#opening);
      if (history.length > 0) this.#worker.call("move", undefined, history);
      this.#applied = [...history];
      return missing;
    } catch (error) {
      this.stop();
      throw new SpecError(`The adapter ${this.#name} did not start: ${(error as Error).message}`);
    }
  }
}
