import { readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { cupel, edit, fuzz, tempProject, writeFiles } from "../support/index.ts";

const project = () => tempProject(join(import.meta.dirname, "fixtures/many-bugs"));
const lastCalls = (finding) =>
  [finding, ...(finding.variants ?? [])].map(({ sequence }) => sequence.at(-1).text).sort();

test("each handler that breaks a property is a variant, which is pinned, replayed and exported", async () => {
  const root = project();
  const { report } = await fuzz(root, ["--contract", "Book", "--calls", "20000", "--pin"]);
  expect(report.findings.map(lastCalls)).toEqual([["Book.bugA(1)", "Book.bugB(1)", "Book.bugC()"]]);

  await cupel(["export", "--out", "exported"], { cwd: root });
  expect(readdirSync(join(root, "exported")).filter((name) => name.endsWith(".t.sol"))).toHaveLength(3);

  edit(root, "ManyBugs.sol", "{ held += x; }", "{}");
  edit(root, "ManyBugs.sol", "{ booked += x; }", "{}");
  const partly = JSON.parse((await cupel(["replay", root, "--json"])).stdout);
  expect(partly.findings.map(lastCalls)).toEqual([["Book.bugC()"]]);
  edit(root, "ManyBugs.sol", "{ held = 0; }", "{}");
  expect((await cupel(["replay", root])).status).toBe(0);
});

test("variants are printed, and are the same on any number of workers", async () => {
  const root = project();
  const run = (workers) => cupel(["fuzz", root, "--contract", "Book", "--calls", "200000", "--workers", workers]);
  const [one, three] = [await run("1"), await run("3")];
  expect(one.stdout.match(/Another way:/g)).toHaveLength(2);
  expect(three.stdout).toBe(one.stdout);
});

test("a property that only time breaks has no variants", async () => {
  const { report } = await fuzz(project(), ["--contract", "Expiring", "--calls", "20000"]);
  expect(report.findings.map((finding) => lastCalls(finding).length)).toEqual([1]);
});

test("the terminal shows one assertion once, and the JSON has it for each handler", async () => {
  const root = project();
  const args = ["--contract", "Doors", "--calls", "20000"];
  expect((await fuzz(root, args)).report.findings.map(({ name }) => name).sort()).toEqual(["cellar", "north", "south"]);
  const { stdout } = await cupel(["fuzz", root, ...args]);
  expect(stdout.match(/assert\(x != 7\d\)/g)?.sort()).toEqual(["assert(x != 77)", "assert(x != 78)"]);
  expect(stdout).toMatch(/The same cause also breaks: (north|south)\n/);
  expect(stdout).toContain("3 findings from 2 causes.");
});

test.each([
  ["has no model", "", "({ delta }) => delta(() => mint.shares()) === 10n"],
  ["reads its model", ".update(() => { model.shares += 10n; })", "() => mint.shares() === model.shares"],
])("a spec that %s searches on behind a broken check", async (_, update, check) => {
  const root = project();
  writeFiles(root, {
    "mint.cupel.ts": `import { spec } from "cupel";
export default spec("mint", (s) => {
  const mint = s.deploy("Mint");
  const model = s.model({ shares: 0n });
  s.handler("deposit").call(() => mint.deposit())${update}.onSuccess("A-1: It mints 10", (_, outcome) => (${check})(outcome));
  s.handler("sweep").call(() => mint.sweep()).onSuccess("C-1: It follows from A-1", () => model.shares <= mint.shares());
  s.invariant("B-1: Never drained", () => !mint.drained());
});`,
  });
  const { report } = await fuzz(join(root, "mint.cupel.ts"), ["--calls", "3000"]);
  expect(report.findings.map(({ name, sequence, behind }) => [name, sequence.length, behind])).toEqual([
    ["A-1", 2, undefined],
    ["B-1", 4, ["A-1"]],
  ]);
});
