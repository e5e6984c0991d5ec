import { join } from "node:path";
import { expect, test } from "vitest";
import { SyncTimeout, SyncWorker } from "../../src/support/sync-worker.ts";
import { tempProject } from "../support/project.ts";

const root = tempProject({
  "counter.mjs": `let total = 0n;
    export async function add(amount) { await new Promise(setImmediate); return total += amount; }
    export async function fail() { throw new RangeError("too far"); }
    export function hang() { for (;;); }
    export function quit() { process.exit(3); }
    export function stray() { setTimeout(() => { throw new Error("stray"); }); return new Promise(() => {}); }`,
  "broken.mjs": "export {",
});

test("calls return in order, and every way of failing reaches the caller", () => {
  const worker = new SyncWorker(join(root, "counter.mjs"), 3000);
  for (let count = 1n; count <= 200n; count++) expect(worker.call("add", 1n)).toBe(count);
  expect(() => worker.call("fail")).toThrow(expect.objectContaining({ name: "RangeError", message: "too far" }));
  expect(worker.call("add", 0n)).toBe(200n);
  expect(() => worker.call("quit")).toThrow("status 3");
  expect(() => worker.call("stray")).toThrow("stray");
  expect(() => worker.call("hang")).toThrow(SyncTimeout);
  expect(worker.call("add", 1n)).toBe(1n);
  worker.close();
  expect(() => new SyncWorker(join(root, "broken.mjs"), 3000).call("add")).toThrow("Unexpected");
});
