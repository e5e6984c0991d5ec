/** What `cupel mutate` finds, as plain data. Every string may hold users' text. */

import type { StoredCall } from "../targets/subject.ts";
import type { OperatorName } from "./operators.ts";

export interface Mutant {
  file: string;
  line: number;
  /** The function, modifier or variable that it is in, as in `Pool.swap`. */
  function: string;
  operator: OperatorName;
  /** Byte offsets in the file as it is saved. */
  start: number;
  end: number;
  original: string;
  replacement: string;
}

export type MutantStatus = "killed" | "survived" | "unreached" | "indistinct";

export interface JudgedMutant extends Mutant {
  status: MutantStatus;
  /** The name of a check. */
  killedBy?: string;
  /** For a survivor: the calls that show it, and what differs. Without `difference`, no search could look for one. */
  sequence?: (StoredCall & { text: string; from?: string })[];
  difference?: string;
  /** What the last call takes as given, where calls alone showed no difference. */
  premise?: string;
  /** The test contract, harness or spec whose set-up the calls follow. */
  setUp?: string;
  /** The test that `--out` wrote for it. */
  test?: string;
}

/** A mutant without a verdict. It counts neither way. */
export interface SkippedMutant extends Mutant {
  reason: string;
}

export interface Score extends Record<MutantStatus, number> {
  /** In percent: the killed, of all but the indistinct. It is null where there is nothing to score, or no search. */
  score: number | null;
}

export interface FileScore extends Score {
  file: string;
  functions: (Score & { name: string })[];
}

export interface CheckReport {
  /** As in `PoolTest.testSwap(uint256)`. */
  name: string;
  kind: "test" | "property" | "case";
  /** Indexes into `mutants`. A mutant is not run on after its first killer, so the list holds some of what it kills. */
  kills: number[];
}

/** The JSON document. It holds no clock time, absolute path or worker count. */
export interface MutationReport extends Score {
  version: 1;
  /** "failed": the score is under `--min-score`. */
  status: "passed" | "failed" | "error";
  interrupted?: true;
  seed: string;
  /** What the searches were given. */
  calls: number;
  /** How many times the project was compiled with mutants in it. */
  builds: number;
  files: FileScore[];
  checks: CheckReport[];
  mutants: JudgedMutant[];
  skipped: SkippedMutant[];
  warnings: { message: string }[];
  errors: { message: string }[];
}

/** A report, with what only the terminal and the page show. */
export interface MutationRun {
  report: MutationReport;
  /** The project's root, absolute. */
  root: string;
  /** The text of each mutated file, with no BOM and plain line ends. */
  sources: Record<string, string>;
  minScore?: number;
  /** What runs the tests that `--out` wrote. */
  testCommand?: string;
}
