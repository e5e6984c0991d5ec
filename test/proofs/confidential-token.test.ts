import { expect, test } from "vitest";
import { typeErrors } from "../spec/support.ts";
import { cupel, edit, fuzz, tempProject } from "../support/index.ts";
import { bugs } from "./planted-bugs.ts";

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

test.each(bugs)("$name is found by $target, and shrunk", async ({ edits, target, property, message, steps }) => {
  const root = tempProject(EXAMPLE);
  for (const [path, from, to] of edits) edit(root, path, from, to);
  const { status, report } = await fuzz(root, ["--target", target, "--fail-fast", "--depth", "5"]);
  expect([status, report.errors]).toEqual([1, []]);
  const [finding] = report.findings;
  expect([finding.name, finding.message, finding.sequence.length]).toEqual([
    expect.stringMatching(property),
    expect.stringMatching(message),
    steps,
  ]);
});

test("a bug is found, reduced, pinned as CT-REG-100, fails on replay and passes once it is fixed", async () => {
  const root = tempProject(EXAMPLE);
  const [{ edits, target }] = bugs.filter(({ name }) => name.includes("nonce"));
  for (const [path, from, to] of edits) edit(root, path, from, to);
  const { findings } = (await fuzz(root, ["--target", target, "--fail-fast", "--pin"])).report;
  expect(findings).toMatchObject([
    { regression: "CT-REG-100", sequence: [{ text: 'replayAfterRefund(token: "ct-usdc", amount: 1000000)' }] },
  ]);
  const broken = await cupel(["replay", "CT-REG-100"], { cwd: root });
  expect([broken.status, broken.stdout]).toEqual([1, expect.stringContaining("ct-usdc.withdraw(1000000")]);

  // The case holds no proof, so it fits the new challenge, and the other back end too.
  for (const [path, from, to] of edits) edit(root, path, to, from);
  expect((await cupel(["replay", "CT-REG-100"], { cwd: root })).status).toBe(0);
  expect((await cupel(["replay", root], DOUBLE)).status).toBe(0);
});
