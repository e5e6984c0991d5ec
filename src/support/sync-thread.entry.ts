/** The other end of `SyncWorker`. Every way of failing must send a reply, since the caller is blocked. */

import { workerData } from "node:worker_threads";
import type { SyncReply, SyncSetup } from "./sync-worker.ts";

const { module, port, ready }: SyncSetup = workerData;

function reply(message: SyncReply): void {
  port.postMessage(message);
  Atomics.store(ready, 0, 1);
  Atomics.notify(ready, 0);
}

function fail(thrown: unknown, fatal: boolean): void {
  const { name, message, stack } = thrown instanceof Error ? thrown : new Error(String(thrown));
  reply({ error: { name, message, stack }, fatal });
}

process.on("uncaughtException", (error) => fail(error, true));
process.on("exit", (code) => fail(new Error(`The thread exited with status ${code}.`), true));

const loading = import(module);
port.on("message", async ({ name, args }: { name: string; args: unknown[] }) => {
  try {
    reply({ value: await (await loading)[name](...args) });
  } catch (error) {
    fail(error, false);
  }
});
