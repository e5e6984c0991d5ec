/** `cupel test`: finds, builds and runs a project's Solidity `test*` functions. */

import { signatureOf } from "../chain/index.ts";
import { buildProject, findArtifact, listContracts, openProject } from "../project/index.ts";
import { InputError } from "../support/errors.ts";
import { functionsOf } from "../targets/harness/deployment.ts";
import { selectTests, type TestFilter } from "./discover.ts";
import type { SuiteResult, TestReport, TestResult } from "./results.ts";
import { Suite, type SuiteOptions } from "./suite.ts";

export interface UnitTestOptions extends TestFilter, SuiteOptions {
  config?: string;
  progress?(message: string): void;
  onSuite?(suite: SuiteResult): void;
}

export async function runUnitTests(path: string, options: UnitTestOptions): Promise<TestReport> {
  const project = await openProject(path, { config: options.config });
  const outlines = await listContracts(project);
  const { contracts, wants } = selectTests(outlines, project.configs, options);
  const ids = contracts.map(({ id }) => id).sort();

  const suites: SuiteResult[] = [];
  if (ids.length > 0) {
    const build = await buildProject(project, { contracts: ids, progress: options.progress });
    for (const artifact of ids.map((id) => findArtifact(build, id))) {
      const items = functionsOf(artifact).filter((item) => wants(signatureOf(item)));
      if (items.length === 0) continue;
      const suite = await new Suite(project, build, artifact, options).run(items);
      suites.push(suite);
      options.onSuite?.(suite);
    }
  }
  if (suites.length === 0) {
    const filtered = selectTests(outlines, {}, {}).contracts.length > 0;
    throw new InputError(
      filtered
        ? `No test in ${path} passes the filters.`
        : `No contract in ${path} has a function that starts with "test".`,
    );
  }

  if (outlines.some(({ functions }) => functions.some(({ name }) => name.startsWith("invariant")))) {
    options.progress?.("The invariants were not run: that is what cupel fuzz does.");
  }

  const count = (wanted: TestResult["status"]): number =>
    suites.flatMap(({ tests }) => tests).filter(({ status }) => status === wanted).length;
  const [passed, failed, skipped] = [count("passed"), count("failed"), count("skipped")];
  return { version: 1, seed: String(options.seed), passed, failed, skipped, suites };
}
