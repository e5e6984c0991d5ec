import { beforeAll, expect, test } from "vitest";
import type { Report } from "../../src/report/model.ts";
import { fuzz, tempProject } from "../support/index.ts";
import { about } from "./report.ts";

let report: Report;
let stderr: string;

beforeAll(async () => {
  ({ report, stderr } = await fuzz(tempProject("test/harness/fixtures/foundry")));
});

test("says which config it used and what it ignored, and takes the budget from it", () => {
  expect(stderr).toMatch(/Foundry's rules, from foundry\.toml/);
  expect(stderr.match(/unheard_of/g)).toHaveLength(1);
  expect(about(report, "NoList").calls).toBe(100 * 30);
  expect(about(report, "Stateless").calls).toBe(5 * 500);
  expect(report.targets.map(({ name }) => name)).not.toContain("Filtered");
  expect(report.errors).toEqual([]);
});

test.each([
  ["NoList", ["light", "poke", "up"]],
  ["ExcludesContract", ["light"]],
  ["TargetsArtifact", ["poke", "up"]],
  ["ExcludesArtifact", ["light"]],
  ["TargetsSelector", ["light", "up"]],
  ["ExcludesSelector", ["light", "poke"]],
  ["TargetsArtifactSelector", ["poke"]],
  ["TargetsItself", ["step"]],
])("%s calls %j", (target, called) => {
  expect(about(report, target)).toMatchObject({ called, failing: [] });
});

test("an excluded sender beats a targeted one", () => {
  const { callers } = about(report, "TargetsSenders").handlers.up;
  expect(Object.keys(callers)).toEqual([expect.stringMatching(/a11ce$/i)]);
});

test("an account that the code names is a sender, and what will not be called or checked is named", () => {
  const { failing, warnings } = about(report, "KnowsTheAdmin");
  expect(failing).toEqual(["invariant_shut"]);
  expect(warnings).toMatch(/do not check them: echidna_forAnotherTool[\s\S]*targetInterfaces: 0x0*dead/i);
});

test("bare ether goes to the system, and never to a handler", () => {
  expect(about(report, "Tipping").failing).toEqual(["invariant_systemIsUntipped"]);
});

test("an invariant fails by returning false, afterInvariant at the end, and an int256 is maximised", () => {
  const { failing, findings, optima } = about(report, "Closing");
  expect(failing).toEqual(["afterInvariant", "invariant_returnsFalse"]);
  expect(findings.find(({ name }) => name === "afterInvariant")?.sequence).toHaveLength(2);
  expect(optima).toMatchObject([{ name: "invariant_highest", value: "4" }]);
});

test("an afterInvariant that asks for a busy run does not fail on short sequences", () => {
  expect(about(report, "Demanding")).toMatchObject({
    failing: [],
    warnings: expect.stringContaining("afterInvariant"),
  });
});

test("inline config gives one invariant its own fail_on_revert and budget", () => {
  const lenient = about(report, "Reverting");
  expect(lenient.failing).toEqual([]);
  expect(Object.keys(lenient.handlers.add.reverts)).toEqual(["TooOdd"]);
  expect(lenient.warnings).toMatch(/closed never succeeded.*closed for good/);
  expect(about(report, "Reverting.invariant_strict")).toMatchObject({ failing: ["add", "closed"], calls: 20 * 30 });
});

test("cheatcodes: an assertion is one finding whatever its values, and an unknown one is named", () => {
  const { failing, findings, handlers, warnings } = about(report, "Cheating");
  expect(failing).toEqual(["compare", "flag"]);
  expect(findings.find(({ name }) => name === "compare")?.message).toContain("thirds");
  expect(handlers.picky.skips).toBe(handlers.picky.calls - handlers.picky.successes);
  expect(handlers.picky.skips).toBeGreaterThan(0);
  expect(warnings).toMatch(/cheatcode .*(noSuchCheat|0x[0-9a-f]{8})/);
});

test("a setUp that skips is reported as skipped", () => {
  expect(report.targets.find(({ name }) => name === "Skipping")?.status).toBe("skipped");
});

test("stateless tests start afresh, and use fixtures, assume and beforeTestSetup", () => {
  expect(about(report, "Stateless").failing).toEqual(["test_fixture"]);
});
