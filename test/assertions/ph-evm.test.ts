import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import type { TestReport } from "../../src/unit-tests/results.ts";
import { cupel, tempProject } from "../support/index.ts";

const root = tempProject("test/assertions/fixtures/ph-evm");

test.each(["Functions.t.sol", "Triggers.t.sol"])("every test of %s passes under cupel test", async (file) => {
  const { stdout, stderr } = await cupel(["test", `${root}/${file}`, "--json"]);
  const report: TestReport = JSON.parse(stdout);
  expect(report.suites, stderr).toHaveLength(1);
  expect(report.suites[0].tests.filter(({ status }) => status !== "passed")).toEqual([]);
  expect(report.passed).toBe(readFileSync(`${root}/${file}`, "utf8").match(/function test/g)?.length);
});

test("an assertion's console reaches the test's logs", async () => {
  const { stdout } = await cupel(["test", `${root}/Functions.t.sol`, "--match-test", "Arithmetic", "-v"]);
  expect(stdout).toContain("log: said by an assertion");
});

test("a check that could not happen is never silent", async () => {
  const { stdout } = await cupel(["test", `${root}/Triggers.t.sol`]);
  expect(stdout).toContain("cl.validate triggered no assertion function. In testValidateNeverApplies().");
  expect(stdout).toMatch(/watchCumulativeOutflow is inert.*testInert/);
});
