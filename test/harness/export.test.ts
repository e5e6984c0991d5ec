import { join } from "node:path";
import { expect, test } from "vitest";
import { cupel, edit, forgeTest, fuzz, tempProject } from "../support/index.ts";

test("exported tests fail under forge, and pass once the bugs are fixed", async () => {
  const root = tempProject("test/harness/fixtures/export");
  const plain = await fuzz(root, [
    ...["HardCoded", "Robbery", "Boxes"].flatMap((name) => ["--contract", name]),
    "--calls",
    "20000",
  ]);
  const reentrant = await fuzz(root, ["--contract", "Reentered", "--reentrancy", "--calls", "2000"]);
  const names = [...plain.report.findings, ...reentrant.report.findings].map(({ name }) => name).sort();
  expect(names).toEqual([
    "check",
    "compare",
    "echidna_neverNested",
    "echidna_notLateAndPaid",
    "echidna_safe",
    "invariant_safe",
    "invariant_whole",
    "signal",
    "testFuzz_small",
  ]);
  expect(await cupel(["export", root, "--out", join(root, "test/exported")])).toMatchObject({ status: 0 });
  const run = async () => Object.values(await forgeTest(root, ["--match-path", "test/exported/*"]));

  // An edit that fixes nothing still moves every CREATE2 address.
  edit(root, "src/Buggy.sol", "contract Box {", "contract Box { // edited");
  // Each must fail at its own check. Its message begins with the finding's name, unless it is an invariant's own revert.
  const reasons = names.map((name) => (name === "invariant_whole" ? "EvmError" : name));
  expect((await run()).map(({ reason }) => reason?.replace(/^revert: /, "").split(":")[0]).sort()).toEqual(
    reasons.sort(),
  );
  edit(root, "src/Buggy.sol", "BUGGY = true", "BUGGY = false");
  expect((await run()).map(({ status }) => status)).toEqual(names.map(() => "Success"));
});
