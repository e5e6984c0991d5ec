import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { fuzz, repository, tempProject } from "../support/index.ts";

const cases = join(repository, "test/harness/cases");

/** These may take more than the small budget, so they get the default one and stop at their finding. */
const DEEP = new Set(["blockhash-streak", "constructor-warp-window", "returned-voucher", "sorted-array"]);

// A smaller budget cuts the default run short, so whatever it finds the default run finds too.
test.each(readdirSync(cases))("%s", async (name) => {
  const expected = JSON.parse(readFileSync(join(cases, name, "expect.json"), "utf8"));
  const root = tempProject(join(cases, name));
  const budget = DEEP.has(name) ? ["--fail-fast"] : ["--calls", "30000"];
  const { status, report } = await fuzz(root, ["--contract", expected.contract, ...budget]);

  expect(status).toBe(expected.exit);
  expect(report.findings.map((finding) => finding.name).sort()).toEqual(expected.failing.toSorted());
  for (const { sequence } of report.findings) expect(sequence.length).toBeLessThanOrEqual(expected.maxCalls ?? 100);
  if (expected.message) {
    expect(JSON.stringify(status === 1 ? report.findings : report.errors)).toMatch(new RegExp(expected.message, "i"));
  }
});
