import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { cupel, fuzz, tempProject } from "../support/index.ts";

const root = tempProject("test/chain/fixtures/lasting");
const run = (contract, ...args) => fuzz(root, ["--contract", contract, "--calls", "3000", ...args]);

describe("a cheatcode's effect on a verdict", () => {
  test("a check that clones an account is run again when that account changes", async () => {
    const { report } = await run("Cloned");
    expect(report.findings.map(({ name, sequence }) => [name, sequence.length])).toEqual([
      ["invariant_cloneIsEmpty", 1],
    ]);
    const replay = await cupel(["replay", report.findings[0].file], { cwd: root });
    expect([replay.status, replay.stdout]).toEqual([1, expect.stringContaining("delta: 0 → -5")]);
  });

  test("a recording that set-up starts reaches the invariants", async () => {
    expect((await run("Recorded")).report.findings.map(({ name }) => name)).toEqual(["invariant_noEvent"]);
  });

  test("a mock outlives a look at the earlier state", async () => {
    const { status, report } = await run("Mocked", "--assertion", "LooksBack");
    expect([status, report.properties.length]).toEqual([0, 2]);
  });
});

test("coverage lists what never ran, and the closest operands of the whole run", async () => {
  const [page, lcov] = [join(root, "report.html"), join(root, "lcov.info")];
  expect((await run("Gated", "--html", page, "--lcov", lcov)).status).toBe(0);
  const records = readFileSync(lcov, "utf8").split("end_of_record");
  expect(records.find((record) => record.includes("SF:src/Forgotten.sol"))).toMatch(/DA:6,0\nLF:\d\nLH:0/);
  // genhtml refuses a function whose first line has no count.
  for (const record of records) {
    for (const [, line] of record.matchAll(/^FN:(\d+)/gm)) expect(record).toContain(`\nDA:${line},`);
  }
  const blocked = /Branches that went only one way.*?<\/details>/s.exec(readFileSync(page, "utf8"))?.[0];
  expect(blocked).toContain("of the whole run");
  expect(blocked).toContain("<span>999</span> <b>&gt;</b> <span>5000</span>");
  expect(readFileSync(page, "utf8")).not.toMatch(/<td class="prose"><code>[^<]*gate\.isOpen/);
});
