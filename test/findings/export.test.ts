import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { cupel, edit, forgeTest, fuzz, tempProject, writeFiles } from "../support/index.ts";
import { BUDGET, bank, fixAudit, fixSolvency } from "./bank.ts";

const FOUNDRY_TOML = { "foundry.toml": '[profile.default]\nsrc = "."\ntest = "test"\n' };

async function statusesUnderForge(root: string) {
  const results = Object.entries(await forgeTest(root));
  return Object.fromEntries(results.map(([test, { status }]) => [test.split(".test_")[1], status]));
}

test("exported tests fail under forge, and each passes once its bug is fixed", async () => {
  const root = bank();
  await fuzz(root, [...BUDGET, "--pin"]);
  expect((await cupel(["export", root, "--out", join(root, "test/from cupel")])).status).toBe(0);
  // Each finding is both saved and pinned, and is written once.
  expect(readdirSync(join(root, "test/from cupel"))).toEqual(["Cupel_REG_100.t.sol", "Cupel_REG_101.t.sol"]);

  writeFiles(root, FOUNDRY_TOML);
  expect(await statusesUnderForge(root)).toEqual({ echidna_solvent: "Failure", audit: "Failure" });
  fixSolvency(root);
  expect(await statusesUnderForge(root)).toEqual({ echidna_solvent: "Success", audit: "Failure" });
  fixAudit(root);
  expect(await statusesUnderForge(root)).toEqual({ echidna_solvent: "Success", audit: "Success" });
});

test("users' text stays text in a test, which compiles and fails", async () => {
  const root = tempProject("test/report/fixtures/hostile");
  await fuzz(root, BUDGET);
  const { stdout } = await cupel(["export", root, "--out", join(root, "test")]);
  expect(readFileSync(stdout.split("\n")[0], "utf8")).toMatch(/^[ -~\n]+$/);
  writeFiles(root, FOUNDRY_TOML);
  expect(Object.values(await statusesUnderForge(root))).toEqual(["Failure"]);
});

test("contracts that are too old to import are loaded by name", async () => {
  const root = tempProject({
    "Old.sol": `pragma solidity 0.4.26;
      contract Old {
        bool hit;
        function poke() public { hit = true; }
        function echidna_calm() public view returns (bool) { require(!hit, "type(Old).creationCode"); return true; }
      }`,
  });
  await fuzz(root, BUDGET);
  expect((await cupel(["export", root, "--out", join(root, "test")])).stdout).toMatch(/: forge test\n$/);
  // The tests' forge has only one compiler.
  const result = async () => JSON.parse((await cupel(["test", root, "--json"])).stdout).suites[0].tests[0];
  expect(await result()).toMatchObject({ status: "failed", reason: expect.stringContaining("type(Old).creationCode") });
  edit(root, "Old.sol", "hit = true", "hit = false");
  expect(await result()).toMatchObject({ status: "passed" });
});

test("nothing to export is an error", async () => {
  const root = bank();
  const { status, stderr } = await cupel(["export", root, "--out", join(root, "test")]);
  expect([status, stderr]).toEqual([2, expect.stringContaining("no finding or regression case")]);
});
