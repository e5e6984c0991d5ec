import { describe, expect, test } from "vitest";
import type { StoredCall } from "../../src/targets/subject.ts";
import { cupel, edit, fuzz, tempProject } from "../support/index.ts";

const root = tempProject("examples/assertions");

function run(contract: string, assertions: string[]) {
  const attached = assertions.flatMap((name) => ["--assertion", `${name}Assertion`]);
  return fuzz(root, ["--contract", contract, ...attached, "--calls", "15000"]);
}

/** The functions that are called, whether or not they share a transaction. */
function shape(sequence: readonly StoredCall[]) {
  return sequence.flatMap((call) => call.calls ?? call).map(({ action }) => action.replace(/^\w+\.|\(.*/g, ""));
}

test.each([
  ["Token", ["Balance", "Supply", "Allowance"]],
  ["Treasury", ["Ownership"]],
  ["Pool", ["Price"]],
])("%s passes under %j, and is really checked", async (contract, assertions) => {
  const { status, report } = await run(contract, assertions);
  expect(report.findings).toEqual([]);
  expect(status).toBe(0);
  expect(report.properties.filter(({ checks }) => checks > 50)).toHaveLength(assertions.length);
});

test.each([
  [
    "FaultyBalanceToken",
    { Balance: "assertTransfersMoveTheAmount", Supply: "assertBalancesFollowTheSupply" },
    ["mint", "transfer"],
  ],
  ["FaultyAllowanceToken", { Allowance: "assertAllowanceIsSpent" }, ["mint", "approve", "transferFrom"]],
  ["FaultyTreasury", { Ownership: "assertOwnerConsented" }, ["renounce", "initialize"]],
  ["FaultyPool", { Price: "assertPriceIsSteady" }, ["flashLoan"]],
])("%s is caught by %j with the shortest sequence", async (contract, functions, shortest) => {
  const { status, report } = await run(contract, Object.keys(functions));
  expect(status).toBe(1);
  for (const name of Object.values(functions)) {
    // One bug may break an assertion in several places, each with a shortest sequence of its own.
    const findings = report.findings.filter((one) => one.name === name && one.message.startsWith("violated: "));
    expect(
      findings.map(({ sequence }) => shape(sequence).sort()),
      name,
    ).toContainEqual(shortest.toSorted());
  }
});

describe("the spec", () => {
  async function runOn(contract: string, budget = ["--calls", "5000"]) {
    const copy = tempProject("examples/assertions");
    edit(copy, "token.cupel.ts", 's.deploy("Token")', `s.deploy("${contract}")`);
    return { copy, ...(await fuzz(`${copy}/token.cupel.ts`, budget)) };
  }

  test("holds for the sound token", async () => {
    const { status, report } = await runOn("Token");
    expect(status).toBe(0);
    for (const name of ["TOK-1", "TOK-2", "assertAllowanceIsSpent"]) {
      expect(report.properties.find((property) => property.name === name)?.status).toBe("held");
    }
  });

  test("catches a wrong credit by call inputs and by changes", async () => {
    const { report } = await runOn("FaultyBalanceToken");
    expect(report.findings.map(({ name }) => name).sort()).toEqual(["TOK-1", "TOK-2"]);
    for (const { sequence } of report.findings) expect(shape(sequence)).toEqual(["mint", "transfer"]);
  });

  test("bundles its handlers, and the bundle replays", async () => {
    const { copy, report } = await runOn("FaultyAllowanceToken", ["--fail-fast"]);
    expect(report.findings[0]).toMatchObject({
      name: "assertAllowanceIsSpent",
      place: { path: "assertions/AllowanceAssertion.sol" },
    });
    expect(shape(report.findings[0].sequence).sort()).toEqual(["approve", "mint", "transferFrom"]);
    expect((await cupel(["pin", copy])).status).toBe(0);
    expect((await cupel(["replay", copy])).status).toBe(1);
    edit(copy, "token.cupel.ts", 's.deploy("FaultyAllowanceToken")', 's.deploy("Token")');
    expect((await cupel(["replay", copy])).status).toBe(0);
  });
});

test("the unit tests pass", async () => {
  const { status, stdout } = await cupel(["test", root]);
  expect(stdout).toContain("3 passed, 0 failed");
  expect(status).toBe(0);
});
