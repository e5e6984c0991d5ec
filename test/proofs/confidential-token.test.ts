import { expect, test } from "vitest";
import { typeErrors } from "../spec/support.ts";
import { cupel, edit, fuzz, tempProject } from "../support/index.ts";
import { type Bug, bugs } from "./planted-bugs.ts";

const EXAMPLE = "examples/confidential-token";
const TARGETS = ["operations", "negative-controls", "proof-references", "public-inputs"];
const INVARIANTS = ["conservation", "ownership", "commitment-consistency", "replay-protection", "privacy"];
const DOUBLE = { env: { CT_BACKEND: "double" } };

test("the real back end is clean on every target, and the example type-checks", async () => {
  const root = tempProject(EXAMPLE);
  const { status, report } = await fuzz(root, ["--iterations", "5"]);
  expect([status, report.seed, report.targets.map(({ name }) => name)]).toEqual([0, "42", TARGETS]);
  const held = report.properties.filter(({ status }) => status === "held").map(({ name }) => name);
  expect(held).toEqual(expect.arrayContaining(INVARIANTS));
  expect(await typeErrors(root)).toBe("");
});

test("the double reaches every property at the default budget", async () => {
  const { status, report } = await fuzz(tempProject(EXAMPLE), [], DOUBLE);
  expect([status, report.warnings]).toEqual([0, []]);
  expect(report.targets.map(({ iterations }) => iterations)).toEqual([200, 200, 200, 200]);
  expect(report.properties.filter(({ status }) => status !== "held")).toEqual([]);
});

test("a seed repeats byte for byte, on one worker or two", async () => {
  const root = tempProject(EXAMPLE);
  const args = ["--seed", "7", "--iterations", "12", "--target", "operations"];
  const [one, two] = [await fuzz(root, args), await fuzz(root, [...args, "--workers", "2"])];
  expect([one.status, one.stdout]).toEqual([0, two.stdout]);
});

/** Plants the bug in a copy of the example, and holds the finding against what the bug lists. */
async function find({ edits, backend, target, property, message, steps }: Bug, ...flags: string[]) {
  const root = tempProject(EXAMPLE);
  for (const [path, from, to] of edits) edit(root, path, from, to);
  const args = ["--target", target, "--fail-fast", "--depth", "5", ...flags];
  const { status, report } = await fuzz(root, args, { env: { CT_BACKEND: backend } });
  expect([status, report.errors]).toEqual([1, []]);
  const finding = report.findings.find(({ name }) => property.test(name));
  expect([finding?.message, finding?.sequence.length]).toEqual([expect.stringMatching(message), steps]);
  return { root, findings: report.findings };
}

const [PINNED] = bugs.filter(({ name }) => name.includes("nonce"));

test.each(bugs.filter((bug) => bug !== PINNED))("$name is found by $target, and shrunk", async (bug) => {
  await find(bug);
});

test("the nonce bug is found, reduced, pinned as CT-REG-100, fails on replay and passes once it is fixed", async () => {
  const { root, findings } = await find(PINNED, "--pin");
  expect(findings).toMatchObject([
    { regression: "CT-REG-100", sequence: [{ text: 'replayAfterRefund(token: "ct-usdc", amount: 1000000)' }] },
  ]);
  const broken = await cupel(["replay", "CT-REG-100"], { cwd: root });
  expect([broken.status, broken.stdout]).toEqual([1, expect.stringContaining("ct-usdc.withdraw(1000000")]);

  // The case holds no proof, so it fits the new challenge, and the other back end too.
  for (const [path, from, to] of PINNED.edits) edit(root, path, to, from);
  expect((await cupel(["replay", "CT-REG-100"], { cwd: root })).status).toBe(0);
  expect((await cupel(["replay", root], DOUBLE)).status).toBe(0);
});
