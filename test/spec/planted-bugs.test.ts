// Each bug is one small edit to the escrow example. All are compiled in one go, and swapped into the same plans.

import { readFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { runCampaign } from "../../src/campaign/campaign.ts";
import type { CampaignFinding } from "../../src/campaign/types.ts";
import { type Build, buildProject, openProject } from "../../src/project/index.ts";
import { openSubject } from "../../src/targets/plan.ts";
import { planSpec, type SpecPlan } from "../../src/targets/spec/index.ts";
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
  const subject = await openSubject({ ...plan, build: { ...plan.build, artifacts } as Build });
  const found: CampaignFinding[] = [];
  const lengths = () => found.filter(({ failure }) => failure.name === ids[0]).map(({ sequence }) => sequence.length);
  while (lengths().length === 0) {
    const knownFailures = found.map(({ failure }) => failure.key);
    const budget = { calls: 100_000 };
    const { findings } = await runCampaign({ subject, seed: 42n, budget, stopOnFinding: true, knownFailures });
    expect(findings).not.toEqual([]);
    for (const { failure } of findings) expect(ids, failure.message).toContain(failure.name);
    found.push(...findings);
  }
  expect(Math.min(...lengths())).toBe(steps);
});
