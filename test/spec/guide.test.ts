// The code in docs/specs.md: titled blocks are files, and the other TypeScript blocks go inside the spec's function.

import { mkdirSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { edit, fuzz, repository, start, tempProject } from "../support/index.ts";
import { typeErrors } from "./support.ts";

function guideProject() {
  const guide = readFileSync(join(repository, "docs/specs.md"), "utf8");
  const blocks = [...guide.matchAll(/^```(\w+)(?: title="(.*)")?\n([^`]*)```$/gm)];
  const files = Object.fromEntries(blocks.filter(([, , title]) => title).map(([, , title, code]) => [title, code]));
  const snippets = blocks.filter(([, language, title]) => language === "ts" && !title).map(([, , , code]) => code);
  expect(snippets.length).toBeGreaterThanOrEqual(5);
  files["vault.cupel.ts"] = files["vault.cupel.ts"].replace(/\}\);\n$/, () => `${snippets.join("\n")}});\n`);
  return tempProject(files);
}

test("the examples type-check, run clean, and reach all that they state", async () => {
  const root = guideProject();
  const { status, report } = await fuzz(root, ["--calls", "5000"]);
  expect([status, report.warnings.filter(({ message }) => !message.includes("overdraw never succeeded"))]).toEqual([
    0,
    [],
  ]);
  expect(report.targets.map(({ name }) => name)).toEqual(["everything", "flows"]);
  expect(report.properties.filter(({ name, status }) => name.startsWith("V-") && status !== "held")).toEqual([]);
  expect(await typeErrors(root)).toBe("");
});

test("under node:test the spec passes, and fails with its finding once the vault has a bug", async () => {
  const root = guideProject();
  mkdirSync(join(root, "node_modules"));
  symlinkSync(repository, join(root, "node_modules/cupel"), "junction");
  const run = () => start(process.execPath, ["--test", "vault.test.mjs"], { cwd: root }).exited;
  expect((await run()).status).toBe(0);

  edit(root, "src/Vault.sol", "total -= amount;", "");
  const { status, stdout } = await run();
  expect(status).toBe(1);
  expect(stdout).toMatch(/Cupel broke V-3[\s\S]*withdraw\(amount: 1\)/);
});
