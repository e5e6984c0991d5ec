import { readdirSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { audit, CASES, caseProject, expectationOf, fix, functionsIn } from "./support.ts";

const names = readdirSync(CASES).filter((name) => !name.endsWith(".md"));
/** Most flaws show within a few thousand calls. These need several calls to fit together. */
const BUDGETS = { "credit-desk": 20_000, "time-locker": 30_000 };

describe("a project with unit tests and no harness", () => {
  test.each(names.filter((name) => expectationOf(name).flaw))(
    "%s: the flaw is found, and is gone once fixed",
    async (name) => {
      const { checks, calls } = expectationOf(name);
      const root = caseProject(name);
      const flawed = await audit(root, "--calls", String(BUDGETS[name] ?? 4000), "--pin");
      expect(flawed.report.errors).toEqual([]);
      const isTrue = ({ check, sequence }) =>
        checks.includes(check) && functionsIn(sequence).some((called) => new RegExp(calls).test(called));
      expect(flawed.report.findings.some(isTrue)).toBe(true);
      expect(flawed.status).toBe(1);

      fix(root, name);
      const fixed = await audit(root, "--calls", "3000");
      expect(fixed.report.findings).toEqual([]);
      expect(fixed.report.regressions.map(({ status }) => status)).toEqual(flawed.report.findings.map(() => "passed"));
      expect(fixed.status).toBe(0);
    },
  );

  test.each(names.filter((name) => expectationOf(name).sound))("%s: nothing is found", async (name) => {
    const { report, status } = await audit(caseProject(name), "--calls", "6000");
    expect(report.findings).toEqual([]);
    expect(report.unreached.map((one) => one.function)).toEqual(expectationOf(name).unreached ?? []);
    expect(status).toBe(0);
  });
});
