// The code in docs/controls.md: titled blocks are files, and the other TypeScript blocks go inside the spec's function.

import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { typeErrors } from "../spec/support.ts";
import { edit, fuzz, repository, tempProject } from "../support/index.ts";

test("the examples type-check, run clean, and catch a signature that leaves out the amount", async () => {
  const guide = readFileSync(join(repository, "docs/controls.md"), "utf8");
  const blocks = [...guide.matchAll(/^```ts(?: title="(.*)")?\n([^`]*)```$/gm)];
  const files = Object.fromEntries(blocks.filter(([, title]) => title).map(([, title, code]) => [title, code]));
  const snippets = blocks.filter(([, title]) => !title).map(([, , code]) => code);
  files["till.cupel.ts"] = files["till.cupel.ts"].replace(/\}\);\n$/, () => `${snippets.join("\n")}});\n`);
  const root = tempProject(files);

  const { status, report } = await fuzz(root);
  expect([status, report.warnings]).toEqual([0, []]);
  const held = report.properties.filter(({ status }) => status === "held").map(({ name }) => name);
  expect(held).toEqual(["T-1", "closed", "forged", "till.answers", "zero", "redeem.guards"]);
  expect(await typeErrors(root)).toBe("");

  edit(root, "till.ts", "[id, amount]", "[id]");
  const { findings } = (await fuzz(root)).report;
  expect(findings.map(({ message }) => message)).toEqual([expect.stringContaining("With amount changed")]);
});
