import { beforeAll, expect, test } from "vitest";
import type { Report } from "../../src/report/model.ts";
import { cupel, fuzz, tempProject } from "../support/index.ts";
import { about } from "./report.ts";

const root = tempProject("test/harness/fixtures/combined");
let report: Report;

beforeAll(async () => {
  ({ report } = await fuzz(root, ["--calls", "30000"]));
});

test("with no config, every kind of check runs at once, and failures differ by place and label", () => {
  const { failing, findings, optima } = about(report, "Kinds");
  expect(failing).toEqual([
    "echidna_notSeven",
    "echidna_revert_staysLocked",
    "invariant_notEight",
    "signal",
    "signal",
    "signal",
    "twoPlaces",
    "twoPlaces",
  ]);
  const places = findings.filter(({ name }) => name === "twoPlaces").map(({ place }) => place?.text.trim());
  expect(places.sort()).toEqual(["assert(value != 11);", "assert(value != 22);"]);
  expect(optima).toMatchObject([{ name: "optimize_level", value: "77" }]);
});

test("calls overloads and the views that can fail, and lists a caught panic", () => {
  const { called, warnings, handlers } = about(report, "Kinds");
  expect(called).toEqual(["overflow", "set(bool)", "set(uint256)", "signal", "swallow", "twoPlaces"]);
  expect(warnings).toMatch(/inside swallow .* caught/);
  expect(Object.keys(handlers.overflow.reverts)).toEqual([expect.stringContaining("Panic(0x11)")]);
});

test("a check that is safely skipped still counts", () => {
  for (const { checks } of about(report, "Kinds").properties) expect(checks).toBeGreaterThanOrEqual(30_000);
});

test("reaches receive and fallback", () => {
  expect(about(report, "Unnamed").failing).toEqual(["echidna_noStrayBytes", "echidna_unpaid"]);
});

test("senders call back only when asked to", async () => {
  expect(about(report, "Bank").failing).toEqual([]);
  const { findings } = (await fuzz(root, ["--contract", "Bank", "--calls", "20000", "--reentrancy"])).report;
  expect(findings).toMatchObject([{ name: "echidna_solvent" }]);
  expect(findings[0].sequence.at(-1)).toMatchObject({ action: "Bank.withdraw()", calls: [{}] });
});

test("asserts and requires that the IR pipeline sends through one helper are still told apart", async () => {
  const project = tempProject({
    "foundry.toml": "[profile.default]\nvia_ir = true\n",
    "src/Shared.sol": `pragma solidity ^0.8.0;
      contract Shared {
        uint256 level;
        function set(uint256 value) external { level = value; assert(value != 11); assert(value != 22); }
        function invariant_level() external view { require(level != 33); require(level != 44); }
      }`,
  });
  const { findings } = (await fuzz(project, ["--calls", "60000"])).report;
  expect(findings.map(({ sequence }) => sequence[0].args[0]).sort()).toEqual(["11", "22", "33", "44"]);
});

test("with nothing to call, a property can still break with time, and otherwise nothing was tested", async () => {
  const project = tempProject({
    "Idle.sol": `pragma solidity ^0.8.0;
      contract Ageing {
        uint256 public born = block.timestamp;
        function echidna_young() external view returns (bool) { return block.timestamp < born + 1 days; }
      }
      contract Ageless { function echidna_true() external pure returns (bool) { return true; } }`,
  });
  const { findings, errors } = (await fuzz(project, ["--calls", "500", "--pin"])).report;
  expect(findings).toMatchObject([{ name: "echidna_young", sequence: [{ action: "wait", seconds: "86400" }] }]);
  expect(errors).toMatchObject([{ target: "Ageless", message: expect.stringContaining("nothing to call") }]);
  expect((await cupel(["replay", project])).status).toBe(1);
});

test("a contract with no check is not found, and is refused when named", async () => {
  expect(report.targets.map(({ name }) => name).sort()).toEqual(["Bank", "Kinds", "Unnamed"]);
  const { status, report: refused } = await fuzz(root, ["--contract", "Untested"]);
  expect(status).toBe(2);
  expect(refused.errors[0].message).toContain("nothing to test");
});
