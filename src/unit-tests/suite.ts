/** Runs some tests of one contract, on any thread. */

import type { Chain } from "../chain/index.ts";
import { InputError } from "../support/errors.ts";
import { isolatedPlan, PASSES_ISOLATED } from "../targets/harness/compat/isolation.ts";
import { TestContract, type TestPlan, type UnitTest } from "../targets/harness/test-contract.ts";
import { redactedData, secretsOf } from "../targets/secrets/guard.ts";
import type { KnownSecrets } from "../targets/secrets/secrets.ts";
import { fuzzTest } from "./fuzz-test.ts";
import type { TestResult } from "./results.ts";

export interface TestRun {
  plans: TestPlan[];
  /** Keeps logs and traces of tests that pass. */
  explain?: boolean;
  /** A test that fails is run again under isolation, to say whether that decides it. */
  triesIsolation?: boolean;
}

export interface TestJob {
  /** An index into `TestRun.plans`. */
  plan: number;
  tests: UnitTest[];
}

export interface TestJobResult {
  /** `setUp()` alone, if that failed. */
  tests: TestResult[];
  warnings: [message: string, test: string][];
  /** The blocks of the forks that the tests opened, as `--fork-block` takes them. */
  forkBlock?: string;
}

export const SET_UP = "setUp()";
export const TEST_FAIL_REFUSAL = "testFail functions are not run, as in forge: use vm.expectRevert";

function unusable(name: string, error: unknown): TestResult {
  if (!(error instanceof InputError)) throw error;
  return { name, status: "failed", reason: error.message };
}

async function runTest(
  contract: TestContract,
  { signature: name, fuzz }: UnitTest,
  { seed = 0n, explain, warn }: { seed?: bigint; explain?: boolean; warn(message: string): void },
): Promise<TestResult> {
  if (contract.skipped !== undefined) return { name, status: "skipped", reason: contract.skipped };
  if (name.startsWith("testFail")) return { name, status: "failed", reason: TEST_FAIL_REFUSAL };
  if (!fuzz) return { name, ...contract.runPlain(name, (status) => explain || status === "failed") };
  const skipped = contract.reasonToSkip(name);
  if (skipped !== undefined) return { name, status: "skipped", reason: skipped };

  const { finding, summary, runs, reason } = await fuzzTest(contract, { signature: name, fuzz }, { seed });
  if (finding) {
    const { steps, failures } = contract.explain(finding.calls);
    const [place, counterexample, trace] = [failures[0]?.place, steps[0]?.text, steps[0]?.traces[0]];
    return { name, status: "failed", reason, runs, place, counterexample, trace };
  }
  // The contract's other tests were not offered to the search.
  for (const { code, message } of summary.warnings) if (code !== "never-called") warn(message);
  return { name, status: reason === undefined ? "passed" : "failed", reason, runs };
}

function withoutSecrets(secrets: KnownSecrets, { tests, warnings, forkBlock }: TestJobResult): TestJobResult {
  return {
    forkBlock,
    tests: tests.map((test) => ({ ...redactedData(secrets, test), name: test.name })),
    warnings: warnings.map(([message, test]) => [secrets.redact(message), test]),
  };
}

/** `onChain` gets the chain before anything is deployed on it. */
export async function runTestJob(
  { plans, explain, triesIsolation }: TestRun,
  job: TestJob,
  onChain?: (chain: Chain) => void,
): Promise<TestJobResult> {
  let opened: Chain | undefined;
  const raw = await runTests(plans[job.plan], job.tests, explain, (chain) => {
    opened = chain;
    onChain?.(chain);
  });
  const result = opened ? withoutSecrets(secretsOf(opened, plans[job.plan].outside?.root), raw) : raw;
  const failed = new Set(result.tests.filter(({ status }) => status === "failed").map(({ name }) => name));
  const isolated = triesIsolation && failed.size > 0 ? isolatedPlan(plans[job.plan]) : undefined;
  if (!isolated) return result;
  const { tests } = await runTests(
    isolated,
    job.tests.filter(({ signature }) => failed.has(signature)),
  );
  const passing = tests.filter(({ status }) => status === "passed").map(({ name }) => name);
  // With no tests to run, a failure can only be that of set-up.
  if (failed.has(SET_UP) && tests.length === 0) passing.push(SET_UP);
  for (const name of passing) result.warnings.push([PASSES_ISOLATED, name]);
  return result;
}

async function runTests(
  plan: TestPlan,
  chosen: readonly UnitTest[],
  explain?: boolean,
  onChain?: (chain: Chain) => void,
): Promise<TestJobResult> {
  const { tests, warnings }: TestJobResult = { tests: [], warnings: [] };
  let running = SET_UP;
  const warn = (message: string): void => void warnings.push([message, running]);
  let contract: TestContract;
  try {
    contract = new TestContract(plan, { warn, onChain });
  } catch (error) {
    return { tests: [unusable(SET_UP, error)], warnings: [] };
  }
  for (const test of chosen) {
    running = test.signature;
    const result = runTest(contract, test, { seed: plan.seed, explain, warn });
    tests.push(await result.catch((error) => unusable(running, error)));
    for (const name of Object.keys(contract.chain.cheats.drainUnsupported())) {
      warn(`The cheatcode ${name} is not available.`);
    }
  }
  return { tests, warnings, forkBlock: contract.chain.forks.forkBlock };
}
