/** `cupel test`: finds, builds and runs a project's Solidity `test*` functions. */

import { requireEndpoints } from "../fork/foresee.ts";
import { buildProject, findArtifact, listContracts, type Outline, type Project } from "../project/index.ts";
import { InputError } from "../support/errors.ts";
import { JobPool } from "../support/job-pool.ts";
import { planTests, type TestPlan, type TestRequest } from "../targets/harness/test-contract.ts";
import { selectTests, type TestFilter } from "./discover.ts";
import type { SuiteResult, TestReport, TestResult } from "./results.ts";
import { runTestJob, SET_UP, type TestJob, type TestJobResult, type TestRun } from "./suite.ts";

export interface UnitTestRequest extends TestFilter, TestRequest {
  progress?(message: string): void;
}

export interface UnitTestOptions extends UnitTestRequest {
  workers: number;
  /** Keeps logs and traces of tests that pass. */
  explain?: boolean;
  /** In the order of the report. */
  onSuite?(suite: SuiteResult): void;
}

/** Each job deploys its contract and warms an engine anew, which pays only if it has about this many cases to run. */
const CASES_PER_JOB = 10_000;

/** Compiles the test contracts that pass the filters, and no others. */
export async function planUnitTests(
  project: Project,
  outlines: readonly Outline[],
  request: UnitTestRequest,
): Promise<TestPlan[]> {
  const { contracts, wants } = selectTests(outlines, project.configs, request);
  const ids = contracts.map(({ id }) => id).sort();
  if (ids.length === 0) return [];
  requireEndpoints(
    contracts.map((outline) => ({ project, outline, dialect: "foundry" })),
    request.fork,
  );
  const build = await buildProject(project, { contracts: ids, progress: request.progress });
  return ids.flatMap((id) => planTests(project, build, findArtifact(build, id), wants, request));
}

/** The split does not depend on the number of workers, so neither does any result. */
function jobsOf(plans: readonly TestPlan[]): TestJob[] {
  const jobs: TestJob[] = [];
  for (const [plan, { chosen }] of plans.entries()) {
    let cases = CASES_PER_JOB;
    for (const test of chosen) {
      if (cases >= CASES_PER_JOB) {
        jobs.push({ plan, tests: [] });
        cases = 0;
      }
      jobs[jobs.length - 1].tests.push(test);
      cases += test.fuzz?.runs ?? 1;
    }
  }
  return jobs;
}

function suiteOf(contract: string, parts: readonly TestJobResult[]): SuiteResult {
  const tests = parts.flatMap((part) => part.tests).sort((a, b) => (a.name < b.name ? -1 : 1));
  const setUp = tests.find(({ name }) => name === SET_UP);
  const warned = new Map<string, Set<string>>();
  for (const [message, test] of parts.flatMap((part) => part.warnings)) {
    warned.set(message, (warned.get(message) ?? new Set<string>()).add(test));
  }
  const warnings = [...warned].map(([message, names]) => `${message} In ${[...names].join(", ")}.`);
  const forkBlock = parts.findLast((part) => part.forkBlock)?.forkBlock;
  return { contract, tests: setUp ? [setUp] : tests, warnings, forkBlock };
}

async function runSuites(plans: TestPlan[], options: UnitTestOptions): Promise<SuiteResult[]> {
  const data: TestRun = { plans, explain: options.explain, triesIsolation: true };
  const jobs = jobsOf(plans);
  const workers = Math.min(options.workers, jobs.length);
  const pool = new JobPool({
    workers,
    script: "dist/test-thread.js",
    data,
    run: (job: TestJob) => runTestJob(data, job),
  });
  const contractOf = (job: TestJob | undefined): string | undefined => job && plans[job.plan].contract;
  const results: TestJobResult[] = [];
  const suites: SuiteResult[] = [];
  let [first, next] = [0, 0];
  try {
    await pool.each(jobs, (result, index) => {
      results[index] = result;
      while (results[next]) {
        const contract = contractOf(jobs[next++]) as string;
        if (contract === contractOf(jobs[next])) continue;
        suites.push(suiteOf(contract, results.slice(first, next)));
        options.onSuite?.(suites[suites.length - 1]);
        first = next;
      }
    });
  } finally {
    await pool.close();
  }
  return suites;
}

/** `path` is what the user named, for messages. */
export async function runUnitTests(project: Project, path: string, options: UnitTestOptions): Promise<TestReport> {
  const outlines = await listContracts(project);
  const plans = await planUnitTests(project, outlines, options);
  if (plans.length === 0) {
    const filtered = selectTests(outlines, {}, {}).contracts.length > 0;
    throw new InputError(
      filtered
        ? `No test in ${path} passes the filters.`
        : `No contract in ${path} has a function that starts with "test".`,
    );
  }
  const suites = await runSuites(plans, options);
  if (outlines.some(({ functions }) => functions.some(({ name }) => name.startsWith("invariant")))) {
    options.progress?.("The invariants were not run: that is what cupel fuzz does.");
  }

  const count = (wanted: TestResult["status"]): number =>
    suites.flatMap(({ tests }) => tests).filter(({ status }) => status === wanted).length;
  const [passed, failed, skipped] = [count("passed"), count("failed"), count("skipped")];
  return { version: 1, seed: String(options.seed), passed, failed, skipped, suites };
}
