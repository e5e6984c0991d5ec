/** The files under `fixtures/version-1` were written by Cupel 0.1.0. They are never to be written again. */

import { cpSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { loadCorpus } from "../../src/campaign/corpus-store.ts";
import { readRecord } from "../../src/findings/record.ts";
import { cupel, edit, fuzz, tempProject } from "../support/index.ts";

const KINDS = [
  {
    kind: "harness",
    flags: ["--depth", "20", "--max-delay", "200000", "--reentrancy"],
    broken: ["audit", "echidna_solvent"],
    fix: ["Bank.sol", "total += msg.value;", "revert();"],
  },
  { kind: "spec", flags: [], broken: ["DIM"], fix: ["Lamp.sol", "lit >= 6", "lit >= 2"] },
  {
    kind: "assertion",
    flags: ["--contract", "Meter", "--assertion", "Cap", "--assertion-gas", "500000"],
    broken: ["withinCap"],
    fix: ["Meter.sol", "reading.amount <= 60", "total + reading.amount <= 100"],
  },
] as const;

describe.each(KINDS)("what 0.1.0 saved for a $kind", ({ kind, flags, broken, fix }) => {
  const root = tempProject(`test/findings/fixtures/version-1/${kind}`);
  const filesIn = (folder: string) =>
    readdirSync(join(root, folder))
      .filter((name) => !name.startsWith("."))
      .map((name) => join(root, folder, name));
  const parsed = (file: string) => JSON.parse(readFileSync(file, "utf8"));
  cpSync(join(root, "findings"), join(root, ".cupel/findings"), { recursive: true });

  test("opens whole", async () => {
    const records = [...filesIn("findings"), ...filesIn("regressions")];
    expect(records).toHaveLength(2 * broken.length);
    for (const file of records) {
      const { version: _, ...saved } = parsed(file);
      expect(await readRecord(file, "finding", file)).toMatchObject(saved);
    }
    const { target, sequences } = parsed(filesIn("corpus")[0]);
    expect(sequences.flat()).not.toEqual([]);
    expect(await loadCorpus(join(root, "corpus"), target)).toEqual(sequences);
  });

  test("fails while the bug is there, and passes once it is fixed", async () => {
    const { report, stderr } = await fuzz(root, [...flags, "--calls", "0", "--corpus", join(root, "corpus")]);
    expect(report.errors).toEqual([]);
    expect(stderr).toContain("replaying a corpus of");
    expect(JSON.stringify(report.warnings)).not.toContain("do not fit");
    expect(report.regressions.map(({ name, status }) => `${name} ${status}`).sort()).toEqual(
      broken.map((name) => `${name} failed`),
    );
    expect((await cupel(["replay", filesIn("findings")[0]], { cwd: root })).status).toBe(1);
    expect((await cupel(["pin"], { cwd: root })).stdout).toContain("is already regressions/REG-100.json");
    expect(filesIn("regressions")).toHaveLength(broken.length);

    edit(root, ...fix);
    expect((await cupel(["replay"], { cwd: root })).status).toBe(0);
  });
});
