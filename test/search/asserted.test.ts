import { join } from "node:path";
import { expect, test } from "vitest";
import { fuzz, tempProject } from "../support/index.ts";

test("solves a comparison that only an assertion cheatcode makes", async () => {
  const root = tempProject(join(import.meta.dirname, "fixtures/asserted"));
  const { report } = await fuzz(root, ["--contract", "Asserted", "--calls", "20000"]);
  expect(report.findings.map(({ name }) => name).sort()).toEqual(["differs", "outsideWindow"]);
});
