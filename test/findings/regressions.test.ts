import { cpSync, existsSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { cupel, edit, fuzz, tempProject, writeFiles } from "../support/index.ts";
import { BUDGET, bank, fixAudit, fixSolvency, names } from "./bank.ts";

const casesIn = (root: string, folder = "regressions") =>
  readdirSync(join(root, folder))
    .filter((name) => !name.startsWith("."))
    .sort();

async function pinnedBank() {
  const root = bank();
  const { report } = await fuzz(root, [...BUDGET, "--pin"]);
  const idOf = (name: string) => report.findings.find((finding) => finding.name === name)?.regression as string;
  return { root, solvency: idOf("echidna_solvent"), audit: idOf("audit") };
}

describe("a pinned finding", () => {
  test("fails on replay while its bug is there, and passes once it is fixed", async () => {
    const { root, solvency, audit } = await pinnedBank();
    expect(casesIn(root)).toEqual(["REG-100.json", "REG-101.json"]);

    const both = await cupel(["replay", root]);
    expect(both.status).toBe(1);
    expect(both.stdout).toContain("2 failed.");
    expect(both.stdout).toMatch(/emit .*Deposited\(/);
    expect(both.stdout).toMatch(/balances\[.+\]: 0 → 1\n/);
    expect(both.stdout).toContain("Bank.sol:26");

    fixSolvency(root);
    const one = await cupel(["replay", root, "--json"]);
    const statuses = Object.fromEntries(JSON.parse(one.stdout).regressions.map(({ id, status }) => [id, status]));
    expect([one.status, statuses]).toEqual([1, { [solvency]: "passed", [audit]: "failed" }]);
    expect((await cupel(["replay", solvency], { cwd: root })).status).toBe(0);

    fixAudit(root);
    expect((await cupel(["replay", root])).status).toBe(0);
  });

  test("is replayed by fuzz, whatever the search finds", async () => {
    const { root } = await pinnedBank();
    const { status, report } = await fuzz(root, ["--calls", "1"]);
    expect(status).toBe(1);
    expect(report.findings.map(({ regression }) => regression)).toEqual(["REG-100", "REG-101"]);
    expect(report.properties.find(({ name }) => name === "echidna_solvent")?.status).toBe("broken");
  });

  test("is not pinned or reported twice, under another seed or after an edit", async () => {
    const { root } = await pinnedBank();
    fixSolvency(root);
    const { report } = await fuzz(root, [...BUDGET, "--pin", "--seed", "7"]);
    expect(names(report.findings)).toEqual(["audit"]);
    expect((await cupel(["pin", root])).stdout).not.toContain("Pinned");
    expect(casesIn(root)).toHaveLength(2);
  });

  test("is an error when its function or its property is gone", async () => {
    const { root, solvency, audit } = await pinnedBank();
    edit(root, "Bank.sol", "function audit(", "function review(");
    edit(root, "Bank.sol", "echidna_solvent", "echidna_sound");
    const { status, stderr } = await cupel(["replay", root]);
    expect(status).toBe(2);
    expect(stderr).toMatch(new RegExp(`${audit}.json cannot be replayed: .*audit`));
    expect(stderr).toMatch(new RegExp(`${solvency}.json cannot be replayed: .*echidna_solvent`));

    const fuzzed = await fuzz(root, BUDGET);
    expect([fuzzed.status, names(fuzzed.report.findings)]).toEqual([2, ["echidna_sound", "review"]]);

    // Saved findings that have gone out of date do not stand in the way of newer ones.
    rmSync(join(root, "regressions"), { recursive: true });
    const pinned = await cupel(["pin", root]);
    expect([pinned.status, casesIn(root).length, pinned.stderr.match(/^warning:/gm)?.length]).toEqual([0, 2, 2]);
  });
});

describe("ids", () => {
  test("are not reused in a fresh clone after cases are deleted, nor here after their folder is", async () => {
    const { root } = await pinnedBank();
    const clone = tempProject(root);
    for (const name of casesIn(clone)) rmSync(join(clone, "regressions", name));
    rmSync(join(root, "regressions"), { recursive: true });
    for (const project of [clone, root]) {
      await fuzz(project, [...BUDGET, "--pin"]);
      expect(casesIn(project)).toEqual(["REG-102.json", "REG-103.json"]);
    }
  });

  test("take their prefix from the flag, else from cupel.toml", async () => {
    const root = bank();
    writeFiles(root, { "cupel.toml": '[regressions]\ndir = "test/cases"\nprefix = "CT-REG"\n' });
    const { report } = await fuzz(root, BUDGET);
    await cupel(["pin", join(root, report.findings[0].file as string), "--prefix", "AUDIT"]);
    await cupel(["pin", root]);
    expect(casesIn(root, "test/cases")).toEqual(["AUDIT-100.json", "CT-REG-100.json"]);
    expect((await cupel(["replay", join(root, "test/cases/AUDIT-100.json")])).status).toBe(1);
  });
});

describe("a saved finding", () => {
  test("can be pinned after its bug is fixed, and then catches the bug's return", async () => {
    const root = bank();
    const faulty = readFileSync(join(root, "Bank.sol"), "utf8");
    await fuzz(root, BUDGET);
    fixSolvency(root);
    fixAudit(root);
    expect((await cupel(["pin", root])).status).toBe(0);
    expect((await cupel(["replay", root])).stdout).toContain("2 passed.");
    writeFiles(root, { "Bank.sol": faulty });
    expect((await cupel(["replay", root])).stdout).toContain("2 failed.");
  });

  test("replays from outside the project, as when it comes from CI", async () => {
    const root = bank();
    const { report } = await fuzz(root, BUDGET);
    const download = join(tempProject({}), "finding.json");
    cpSync(join(root, report.findings[0].file as string), download);
    expect((await cupel(["replay", download], { cwd: root })).status).toBe(1);
  });
});

test("a case passes when its fix removes the contract's last assertion", async () => {
  const root = tempProject({
    "A.sol": "contract A { uint x; function set(uint v) external { x = v; assert(v != 77); } }",
  });
  expect((await fuzz(root, [...BUDGET, "--pin"])).status).toBe(1);
  edit(root, "A.sol", "assert", "require");
  expect((await cupel(["replay", root])).status).toBe(0);
});

test("a case still fails when its label is reworded", async () => {
  const source = `abstract contract CryticAsserts {
    event Log(string label);
    function t(bool holds, string memory label) internal { if (!holds) { emit Log(label); assert(false); } }
  }
  contract A is CryticAsserts { function set(uint v) external { t(v != 77, "SET-01: too big"); } }`;
  const root = tempProject({ "A.sol": source });
  expect(names((await fuzz(root, [...BUDGET, "--pin"])).report.findings)).toEqual([expect.stringContaining("SET-01")]);
  edit(root, "A.sol", "SET-01", "LIMIT-01");
  expect((await cupel(["replay", root])).status).toBe(1);
});

test("no case makes a spec run when a harness or a Solidity file is named", async () => {
  const { root } = await pinnedBank();
  const marker = join(root, "spec-ran");
  writeFiles(root, { "trap.cupel.ts": `import fs from "node:fs"; fs.writeFileSync(${JSON.stringify(marker)}, "");` });
  edit(root, "regressions/REG-100.json", '"path": "."', '"path": "trap.cupel.ts", "reentrancy": false');
  edit(root, "regressions/REG-101.json", '"path": "."', '"path": ".", "reentrancy": false');
  for (const choice of [[root, "--contract", "Bank"], [join(root, "Bank.sol")]]) {
    const { status, stderr } = await cupel(["fuzz", ...choice, "--calls", "100"]);
    expect([status, stderr]).toEqual([1, expect.stringContaining("Left out: 1 regression case of other targets.")]);
    await cupel(["replay", ...choice]);
  }
  expect(existsSync(marker)).toBe(false);
  await cupel(["replay", root]);
  expect(existsSync(marker)).toBe(true);
});

test("a project without cases does not pass", async () => {
  const { status, stderr } = await cupel(["replay", bank()]);
  expect([status, stderr]).toEqual([2, expect.stringContaining("no regression cases")]);
});

test("a damaged case is an error, and the others still run", async () => {
  const { root } = await pinnedBank();
  writeFiles(root, { "regressions/REG-100.json": '{\n  "version": 1,\n<<<<<<< HEAD\n' });
  const { status, stdout, stderr } = await cupel(["replay", root]);
  expect(status).toBe(2);
  expect(stderr).toMatch(/regressions\/REG-100.json: it is not valid JSON at line 3, column 1/);
  expect(stdout).toContain("1 failed, 1 could not run.");
});

test("a case is not run against a harness of the same name in another folder", async () => {
  const harness = (name: string) =>
    `contract Tester { bool hit; function ${name}() external { hit = true; }
      function echidna_calm() external view returns (bool) { return !hit; } }`;
  const root = tempProject({ "cupel.toml": "", "one/T.sol": harness("poke"), "two/T.sol": harness("prod") });
  for (const [folder, id] of [
    ["one", "REG-100"],
    ["two", "REG-101"],
    ["one/T.sol", "REG-100"],
  ]) {
    const { status, report } = await fuzz(join(root, folder), [...BUDGET, "--pin"]);
    expect([status, report.findings.map(({ regression }) => regression)]).toEqual([1, [id]]);
  }
});
