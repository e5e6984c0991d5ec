import { expect, test } from "vitest";
import { cupel } from "../support/index.ts";

// Long enough for compiled traces, remembered views, swept cells, a coverage reset and complete updates to have a say.
test("a long run gives the same bytes on one worker and on three", async () => {
  const run = (workers) =>
    cupel(["fuzz", "bench/workloads/vault", "--json", "--calls", "2000000", "--workers", workers]);
  const [one, three] = await Promise.all([run("1"), run("3")]);
  expect([one.status, JSON.parse(one.stdout).calls]).toEqual([0, 2_000_000]);
  expect(three.stdout).toBe(one.stdout);
});
