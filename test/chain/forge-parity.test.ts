import { join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import type { TestReport } from "../../src/unit-tests/results.ts";
import { cupel, type ForgeResult, forgeTest, tempProject, writeFiles } from "../support/index.ts";

const STATUSES = { Success: "passed", Failure: "failed", Skipped: "skipped" };
let theirs: Record<string, ForgeResult>;
let ours: Record<string, { status: string; reason?: string }>;

beforeAll(async () => {
  const root = tempProject("test/chain/fixtures/cheats");
  writeFiles(root, { ".env": 'CHEATS_FROM_FILE="12"\n' });
  writeFiles(join(root, ".."), { "outside.txt": "secret" });
  const run = await cupel(["test", root, "--json"]);
  if (!run.stdout) throw new Error(run.stderr);
  const [suite] = (JSON.parse(run.stdout) as TestReport).suites;
  ours = Object.fromEntries(suite.tests.map((result) => [`Cheats.${result.name.split("(")[0]}`, result]));
  theirs = await forgeTest(root);
});

function named(prefix: string) {
  const names = Object.keys(theirs).filter((name) => name.startsWith(`Cheats.${prefix}`));
  expect(names.length).toBeGreaterThan(0);
  return names;
}

test.each([
  ["test_", "passed"],
  ["testBreaks_", "failed"],
  ["testSays_", "failed"],
  ["testSkips_", "skipped"],
])("every %s function has %s under forge and under Cupel", (prefix, status) => {
  const exceptions = named(prefix)
    .filter((name) => STATUSES[theirs[name].status] !== status || ours[name]?.status !== status)
    .map((name) => ({ name, forge: theirs[name], cupel: [ours[name]?.status, ours[name]?.reason] }));
  expect(exceptions).toEqual([]);
});

test("the reasons are forge's", () => {
  const unwrapped = (reason = "") => (reason.startsWith("Error(") ? JSON.parse(reason.slice(6, -1)) : reason);
  const names = named("testSays_");
  expect(Object.fromEntries(names.map((name) => [name, unwrapped(ours[name].reason)]))).toEqual(
    Object.fromEntries(names.map((name) => [name, theirs[name].reason])),
  );
});
