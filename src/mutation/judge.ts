/** A judge is whatever can fail on a mutant: a contract of unit tests, a harness, a spec, or regression cases. */

import type { Chain } from "../chain/index.ts";
import type { Build } from "../project/build.ts";
import type { Call } from "../search/target.ts";
import { TestContract, type TestPlan, type UnitTest } from "../targets/harness/test-contract.ts";
import { openSubject, type Plan } from "../targets/plan.ts";
import type { StoredCall, Subject } from "../targets/subject.ts";

export type Judge =
  | { kind: "tests"; plan: TestPlan }
  /** `calls` is the budget of the search that learns what it reaches. */
  | { kind: "properties"; plan: Plan; corpus: StoredCall[][]; calls: number }
  | { kind: "cases"; plan: Plan; cases: { id: string; sequence: StoredCall[] }[] };

/** One thing that a judge can run: a test without parameters, one case of a test with them, or a sequence. */
export interface KeptRun {
  /** The test or regression case that it belongs to. A sequence of a harness or a spec belongs to all properties. */
  check?: string;
  test?: UnitTest;
  calls?: Call[];
  stored?: StoredCall[];
  /** The switches that it asks. */
  asks: Set<number>;
  /** In gas. */
  cost: number;
}

/** What a judge does on the contracts as they are. */
export interface Baseline {
  /** The checks that fail, each with its reason. */
  failures: [check: string, reason: string][];
  /** The checks that ran and passed. */
  checks: string[];
  setUpAsks: Set<number>;
  /** Of the state after set-up. */
  setUpDigest: string;
  /** Equal for judges that deploy the same system. */
  fingerprint: string;
  /** The cheapest first. */
  runs: KeptRun[];
  /** Tests with parameters, with all that their searches asked. */
  fuzzed: KeptRun[];
  warnings: string[];
}

/** How one mutant is brought about: by a switch in the common build, or by a build of its own. */
export interface MutantBuild {
  /** 0 with a build of its own. */
  switch: number;
  /** An index into `Suite.rebuilds`. */
  rebuild?: number;
}

/** All that a thread needs, as plain data. */
export interface Suite {
  judges: Judge[];
  /** For each further build, the judges that it changes, by index. */
  rebuilds: Map<number, Build>[];
  seed: bigint;
}

export const SET_UP = "setUp()";

export function checkName({ plan }: Judge, check: string): string {
  return `${plan.name}.${check}`;
}

/** Throws `InputError` if set-up fails. */
export async function openJudge(judge: Judge, build: Build, onChain: (chain: Chain) => void): Promise<Subject> {
  if (judge.kind === "tests") return new TestContract({ ...judge.plan, build }, { onChain });
  return openSubject({ ...judge.plan, build }, { onChain });
}
