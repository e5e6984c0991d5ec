import { readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import type { TestReport } from "../../src/unit-tests/results.ts";
import { cupel, tempProject } from "../support/index.ts";

const root = tempProject("test/unit-tests/fixtures/mixed");

async function results(...flags: string[]) {
  const { status, stdout } = await cupel(["test", root, "--json", ...flags]);
  const report: TestReport = JSON.parse(stdout);
  const tests = Object.fromEntries(report.suites.flatMap((suite) => suite.tests.map((one) => [one.name, one])));
  return { status, stdout, report, tests };
}

describe("cupel test", () => {
  test("starts each test from set-up, and counts only cases that are not rejected", async () => {
    const { status, report, tests } = await results("--match-contract", "Passing");
    expect(report).toMatchObject({ passed: 4, failed: 0, skipped: 2 });
    expect(status).toBe(0);
    expect(tests["testSkipped()"].reason).toBe("not today");
    expect(tests["testEven(uint256)"].runs).toBeGreaterThanOrEqual(256);
  });

  test("says why and where each test fails, the same way every time", async () => {
    const { status, stdout, report, tests } = await results("--no-match-contract", "Passing");
    expect(status).toBe(1);
    expect(report).toMatchObject({ passed: 0, failed: 8 });
    expect(tests["testRequire()"]).toMatchObject({ place: { path: "Mixed.t.sol" }, logs: ["before the end"] });
    expect(tests["testRequire()"].place?.text).toContain("block.number == 0");
    expect(tests["testAssertEq()"].reason).toContain("1 != 2");
    expect(tests["testUnmetExpectation()"].reason).toMatch(/didn.t revert/);
    expect(tests["testLarge(uint256)"].counterexample).toContain("testLarge(1000)");
    expect(tests["testNeverRuns(uint256)"].reason).toMatch(/rejected \d+ cases, and only 0 ran/);
    expect(tests["testFailOld()"].reason).toContain("expectRevert");
    expect(tests["setUp()"].reason).toContain("no scene");
    expect(report.suites.flatMap(({ warnings }) => warnings).join()).toContain("noSuchCheatcode");
    expect((await results("--no-match-contract", "Passing")).stdout).toBe(stdout);
  });

  test("a filter changes no test's cases", async () => {
    const [all, one] = [await results("--mc", "Failing"), await results("--mt", "Large")];
    expect(one.tests["testLarge(uint256)"]).toEqual(all.tests["testLarge(uint256)"]);
  });

  test("prints users' text as text, and writes JUnit", async () => {
    const file = `${root}/out/results.xml`;
    const { stdout } = await cupel(["test", root, "--mt", "Require|First", "--junit", file]);
    expect(stdout).toContain("1 passed, 1 failed");
    expect(stdout).not.toContain("\x1b");
    expect(stdout).not.toContain("quiet unless asked");
    expect(readFileSync(file, "utf8")).toMatch(/<testsuites[^>]* tests="2" failures="1"/);
    expect((await cupel(["test", root, "--mt", "First", "-v"])).stdout).toContain("quiet unless asked");
  });

  test.each([
    [["--match-test", "nothing like it"], /No test in .* passes the filters/],
    [["--match-path", "other/*"], /No test in .* passes the filters/],
    [["--match-test", "("], /not a regular expression/],
    [["--match-test", "Skipped"], /Every test was skipped/],
  ])("exits with 2 for %j", async (flags, message) => {
    const { status, stderr } = await cupel(["test", root, ...flags]);
    expect(stderr).toMatch(message);
    expect(status).toBe(2);
  });
});
