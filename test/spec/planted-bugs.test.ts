// Each bug is one small edit to the escrow example. All are compiled in one go, and swapped into the same plans.

import { readFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { runCampaign } from "../../src/campaign/campaign.ts";
import { type Build, buildProject, openProject } from "../../src/project/index.ts";
import { openSubject } from "../../src/targets/plan.ts";
import type { SpecPlan } from "../../src/targets/spec/plan.ts";
import { planSpec } from "../../src/targets/spec/planner.ts";
import type { Subject } from "../../src/targets/subject.ts";
import { edit, tempProject, writeFiles } from "../support/index.ts";
import { bugs } from "./planted-bugs.ts";

const plans: Record<string, SpecPlan> = {};
let faulty: Build;

beforeAll(async () => {
  const root = tempProject("examples/escrow");
  const project = await openProject(root);
  for (const name of ["authorization", "marketplace"]) [plans[name]] = await planSpec(project, `${name}.cupel.ts`);
  const contracts = bugs.map(({ contract, from, to }, index) => {
    const path = `src/Bug${index}.sol`;
    writeFiles(root, { [path]: readFileSync(join(root, `src/${contract}.sol`), "utf8") });
    edit(root, path, from, to);
    return `${path}:${contract}`;
  });
  faulty = await buildProject(project, { contracts });
});

test.each(bugs.map((bug, index) => ({ ...bug, index })))("$name", async ({ index, contract, spec, ids, steps }) => {
  const plan = plans[spec];
  const { creation, runtime } = faulty.artifacts.find(({ id }) => id === `src/Bug${index}.sol:${contract}`) ?? {};
  const artifacts = plan.build.artifacts.map((artifact) =>
    artifact.name === contract ? { ...artifact, creation, runtime } : artifact,
  );
  const faultyPlan = { ...plan, build: { ...plan.build, artifacts } as Build };

  // Shrinking is a local search. Now and then one more call stays, because it could only go if values changed too.
  let length = Number.POSITIVE_INFINITY;
  for (let seed = 42n; seed < 45n && length !== steps; seed++) {
    length = await shortestFinding(await openSubject(faultyPlan), seed, ids);
    expect(length).toBeLessThanOrEqual(steps + 1);
  }
  expect(length).toBe(steps);
});

/** Searches until the first id breaks. An id outside the list may break only behind one that is in it. */
async function shortestFinding(subject: Subject, seed: bigint, ids: string[]): Promise<number> {
  const knownFailures: string[] = [];
  for (;;) {
    const { findings } = await runCampaign({
      subject,
      seed,
      budget: { calls: 100_000 },
      stopOnFinding: true,
      knownFailures,
    });
    expect(findings).not.toEqual([]);
    for (const { calls } of findings) {
      const [first] = subject.explain(calls).failures;
      expect(ids, first.message).toContain(first.name);
    }
    const lengths = findings.filter(({ failure }) => failure.name === ids[0]).map(({ sequence }) => sequence.length);
    if (lengths.length > 0) return Math.min(...lengths);
    knownFailures.push(...findings.map(({ failure }) => failure.key));
  }
}
