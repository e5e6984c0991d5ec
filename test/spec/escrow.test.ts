import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { cupel, edit, forgeTest, fuzz, repository, tempProject } from "../support/index.ts";
import { typeErrors } from "./support.ts";

const ESAU = [1, 2, 10, 11, 12, 13, 20, 21, 22, 23, 30, 31, 32, 33, 34, 40, 41, 42, 50, 51, 52, 60, 61, 70, 71, 72];
const IDS = [
  ...ESAU.map((n) => `ESAU-${String(n).padStart(2, "0")}`),
  ...[10, 11, 12, 13, 14, 15].map((n) => `ESCR-${n}`),
  "OFER-13",
];

test("every id holds and every guard is reached, and the document and the types say so", async () => {
  const root = tempProject("examples/escrow");
  const { status, report } = await fuzz(root, ["--markdown", join(root, "coverage.md")]);

  expect([status, report.findings, report.warnings]).toEqual([0, [], []]);
  expect(report.properties.filter((property) => property.status !== "held")).toEqual([]);
  expect(report.properties.map(({ name }) => name)).toEqual(expect.arrayContaining(IDS));
  const guards = report.handlers.flatMap((handler) => handler.guards ?? []);
  expect(guards.length).toBeGreaterThan(50);
  expect(guards.filter(({ reached }) => reached === 0)).toEqual([]);

  const document = readFileSync(join(root, "coverage.md"), "utf8");
  expect(document.match(/^## .*/gm)?.slice(0, 5)).toEqual(
    ["Scope", "Handlers", "Invariants", "Guards", "Input rules"].map((title) => `## ${title}`),
  );
  const checks = report.properties.find(({ name }) => name === "ESAU-10")?.checks.toLocaleString("en-US");
  expect(document).toContain(`| ESAU-10 | Both mappings hold the pair | on success | ${checks} | held |`);
  expect(document).toContain("| `registerModule` | `type` | `TYPE_A, TYPE_B, TYPE_C, 0x0` |");
  expect(await typeErrors(root)).toBe("");
});

test("the authorization spec is at most 200 lines", () => {
  const text = readFileSync(join(repository, "examples/escrow/authorization.cupel.ts"), "utf8");
  expect(text.split("\n").length).toBeLessThanOrEqual(200);
});

test("the report is the same on any number of workers", async () => {
  const spec = join(tempProject("examples/escrow"), "marketplace.cupel.ts");
  const one = await fuzz(spec, ["--calls", "60000"]);
  const three = await fuzz(spec, ["--calls", "60000", "--workers", "3"]);
  expect(three.stdout).toBe(one.stdout);
});

test("findings are pinned, replayed and exported, and pass once the bugs are fixed", async () => {
  const root = tempProject("examples/escrow");
  const bugs = [
    ["_pay(escrow, amount, beneficiary);", "_pay(escrow, amount, escrow.depositor); // 1"],
    ["address manager) external onlyAdmin {", "address manager) external { // 2"],
    ["revert SweepExceedsSurplus(amount, surplus);", "revert SweepExceedsSurplus(surplus, amount);"],
  ];
  for (const [sound, faulty] of bugs) edit(root, "src/EscrowManager.sol", sound, faulty);
  const { report } = await fuzz(root, ["--target", "authorization", "--calls", "20000", "--pin"]);
  expect(new Set(report.findings.map(({ name }) => name))).toEqual(
    new Set(["ESAU-56", "ESAU-60", "ESAU-70", "ESAU-71", "ESAU-72"]),
  );
  const claim = report.findings.find(({ name }) => name === "ESAU-56");
  expect(claim?.sequence.at(-1)).toMatchObject({
    action: "claim",
    sender: expect.stringMatching(/^module/),
    args: [{ id: "1", amount: "1" }],
  });
  expect((await cupel(["replay", root])).status).toBe(1);
  expect((await cupel(["export", root, "--out", join(root, "test")])).status).toBe(0);
  const exported = async () => Object.values(await forgeTest(root)).map(({ status, reason }) => reason ?? status);
  expect((await exported()).sort()).toEqual([
    "ESAU-56 is broken.",
    "ESAU-71 is broken.",
    "Error != expected error: SweepExceedsSurplus(0, 1) != SweepExceedsSurplus(1, 0)",
    "Error != expected error: ZeroAddress() != Unauthorized()",
    "next call did not revert as expected",
  ]);

  // The cases outlive the fix, and an edit that reorders the spec's pools.
  for (const [sound, faulty] of bugs) edit(root, "src/EscrowManager.sol", faulty, sound);
  edit(root, "authorization.cupel.ts", "[...users, ZERO_ADDRESS]", "[ZERO_ADDRESS, ...users]");
  const replayed = await cupel(["replay", root, "--json"]);
  expect(JSON.parse(replayed.stdout).regressions.map(({ status }) => status)).toEqual(
    readdirSync(join(root, "test")).flatMap((name) => (name.endsWith(".t.sol") ? "passed" : [])),
  );
  expect(new Set(await exported())).toEqual(new Set(["Success"]));

  edit(root, "authorization.cupel.ts", '"claim: ', '"collect: ');
  const stale = await cupel(["replay", root]);
  expect([stale.status, stale.stdout + stale.stderr]).toEqual([2, expect.stringContaining("no handler claim")]);
});
