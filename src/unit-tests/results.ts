/** What `cupel test` finds, as plain data. Every string may hold users' text. */

import type { CallTrace, SourcePlace } from "../chain/trace.ts";

export interface TestResult {
  /** Its signature, or `setUp()` when the contract could not be set up. */
  name: string;
  status: "passed" | "failed" | "skipped";
  reason?: string;
  place?: SourcePlace;
  /** For a test without parameters. */
  gas?: number;
  /** For a test with parameters: how many cases ran without being rejected, and the shrunk one that fails. */
  runs?: number;
  counterexample?: string;
  /** Kept for a failure, and for the others on request. */
  logs?: string[];
  trace?: CallTrace;
}

export interface SuiteResult {
  /** `path:Name`. */
  contract: string;
  tests: TestResult[];
  warnings: string[];
  /** The `--fork-block` that repeats its forks. */
  forkBlock?: string;
}

export interface TestReport {
  version: 1;
  seed: string;
  passed: number;
  failed: number;
  skipped: number;
  suites: SuiteResult[];
}
