/** Calls asynchronous functions from synchronous code: they run on a thread of their own while the caller waits. */

import { pathToFileURL } from "node:url";
import { MessageChannel, type MessagePort, receiveMessageOnPort, Worker } from "node:worker_threads";
import { InputError } from "./errors.ts";
import { packageFile } from "./package-files.ts";

export interface SyncSetup {
  module: string;
  port: MessagePort;
  /** Set to 1 once a reply is on the port. */
  ready: Int32Array;
}

export type SyncReply =
  { value: unknown } | { error: { name: string; message: string; stack?: string }; fatal: boolean };

export class SyncTimeout extends Error {
  override readonly name = "SyncTimeout";
}

type Functions<Api> = { [Name in keyof Api]: (...args: never[]) => unknown };

interface Running {
  worker: Worker;
  port: MessagePort;
  ready: Int32Array;
}

/** `Api` is the module's type. The thread starts at the first call, and does not keep the process alive. */
export class SyncWorker<Api extends Functions<Api>> {
  readonly #file: string;
  timeoutMs: number;
  #running?: Running;

  /** `file` is an ES module whose exports are the functions to call. */
  constructor(file: string, timeoutMs: number) {
    this.#file = file;
    this.timeoutMs = timeoutMs;
  }

  /**
   * Arguments and results are copied as by `structuredClone`. An error keeps its name, message and stack. After a
   * `SyncTimeout` or a crash of the thread, the next call starts a new thread.
   */
  call<Name extends keyof Api>(name: Name, ...args: Parameters<Api[Name]>): Awaited<ReturnType<Api[Name]>> {
    this.#running ??= this.#start();
    const { port, ready } = this.#running;
    port.postMessage({ name, args });
    const deadline = performance.now() + this.timeoutMs;
    for (;;) {
      // Cleared before looking, so a reply that arrives in between is never slept through.
      Atomics.store(ready, 0, 0);
      const reply: SyncReply | undefined = receiveMessageOnPort(port)?.message;
      if (reply && "value" in reply) return reply.value as Awaited<ReturnType<Api[Name]>>;
      if (reply) {
        if (reply.fatal) this.close();
        throw Object.assign(reply.error.name === "InputError" ? new InputError() : new Error(), reply.error);
      }
      if (Atomics.wait(ready, 0, 0, deadline - performance.now()) === "timed-out") {
        this.close();
        throw new SyncTimeout(`No answer within ${this.timeoutMs / 1000} s.`);
      }
    }
  }

  close(): void {
    void this.#running?.worker.terminate();
    this.#running = undefined;
  }

  #start(): Running {
    const { port1, port2 } = new MessageChannel();
    const ready = new Int32Array(new SharedArrayBuffer(4));
    const workerData: SyncSetup = { module: pathToFileURL(this.#file).href, port: port2, ready };
    const worker = new Worker(packageFile("dist/sync-thread.js"), { workerData, transferList: [port2], execArgv: [] });
    // Failures arrive as replies, or as a timeout.
    worker.on("error", () => {}).unref();
    return { worker, port: port1, ready };
  }
}
