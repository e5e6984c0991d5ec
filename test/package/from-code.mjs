import assert from "node:assert/strict";
import { test } from "node:test";
import { check } from "cupel";

test("a spec's finding fails a test", async () => {
  await assert.rejects(check(new URL("counter.cupel.ts", import.meta.url), { calls: 1000 }), /Cupel broke SMALL/);
});
