import { describe, expect, test } from "vitest";
import type { StoredCall } from "../../src/targets/subject.ts";
import { cupel, edit, fuzz, tempProject } from "../support/index.ts";

const root = tempProject("examples/assertions");
const ASSERTIONS = ["Balance", "Supply", "Allowance", "Ownership", "Price"].map((name) => `${name}Assertion`);

function run(contract: string, assertions: string[], calls: number) {
  const attached = assertions.flatMap((name) => ["--assertion", name]);
  return fuzz(root, ["--contract", contract, ...attached, "--calls", String(calls)]);
}

/** The functions that are called, whether or not they share a transaction. */
function shape(sequence: readonly StoredCall[]) {
  return sequence.flatMap((call) => call.calls ?? call).map(({ action }) => action.replace(/^\w+\.|\(.*/g, ""));
}

describe.each([
  ["Token", "FaultyBalanceToken", ASSERTIONS[0], "assertTransfersMoveTheAmount", ["mint", "transfer"]],
  ["Token", "FaultyBalanceToken", ASSERTIONS[1], "assertBalancesFollowTheSupply", ["mint", "transfer"]],
  ["Token", "FaultyAllowanceToken", ASSERTIONS[2], "assertAllowanceIsSpent", ["mint", "approve", "transferFrom"]],
  ["Treasury", "FaultyTreasury", ASSERTIONS[3], "assertOwnerConsented", ["renounce", "initialize"]],
  ["Pool", "FaultyPool", ASSERTIONS[4], "assertPriceIsSteady", ["flashLoan"]],
])("%s and %s under %s", (sound, faulty, assertion, name, shortest) => {
  test("the sound one passes, and is really checked", async () => {
    const { status, report } = await run(sound, [assertion], 20_000);
    expect(report.findings).toEqual([]);
    expect(status).toBe(0);
    expect(report.properties).toMatchObject([{ name, status: "held" }]);
    expect(report.properties[0].checks).toBeGreaterThan(50);
  });

  test("the faulty one is caught with the shortest sequence", async () => {
    const { status, report } = await run(faulty, [assertion], 50_000);
    expect(status).toBe(1);
    expect(new Set(report.findings.map((finding) => finding.name))).toEqual(new Set([name]));
    expect(report.findings[0].message).toMatch(/^violated: /);
    expect(shape(report.findings[0].sequence).sort()).toEqual(shortest.toSorted());
  });
});

describe("the spec", () => {
  async function runOn(contract: string) {
    const copy = tempProject("examples/assertions");
    edit(copy, "token.cupel.ts", 's.deploy("Token")', `s.deploy("${contract}")`);
    return { copy, ...(await fuzz(`${copy}/token.cupel.ts`, ["--calls", "5000"])) };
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
    const { copy, report } = await runOn("FaultyAllowanceToken");
    expect(report.findings).toMatchObject([
      { name: "assertAllowanceIsSpent", place: { path: "assertions/AllowanceAssertion.sol" } },
    ]);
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
