/** What a run found. `Report` is the JSON document; `Run` adds what only the other reports show. */

import type { FileCoverage } from "../chain/coverage/types.ts";
import type { CallTrace, SourcePlace } from "../chain/trace.ts";
import type {
  AccessRow,
  ExplainedStep,
  HandlerSummary,
  Impact,
  PropertySummary,
  StoredCall,
  Unreached,
} from "../targets/results.ts";

const REPORT_VERSION = 1;

export interface Problem {
  message: string;
  target?: string;
}

export interface TargetReport {
  name: string;
  /** "skipped": it was not run, for the `reason` given. "error": see `Report.errors`. */
  status: "passed" | "failed" | "error" | "skipped";
  reason?: string;
  seed: string;
  iterations: number;
  calls: number;
  /** Branch directions taken. */
  edges: number;
}

export interface HandlerReport extends HandlerSummary {
  target: string;
}

export interface PropertyReport extends PropertySummary {
  target: string;
  status: "held" | "broken" | "unreached";
}

export interface SequenceEntry extends StoredCall {
  /** As in `Vault.deposit(5, alice)`. */
  text: string;
}

/** Another way to a finding's failure, which ends in another handler. */
export interface Variant {
  sequence: SequenceEntry[];
}

export interface Finding {
  name: string;
  message: string;
  target: string;
  seed: string;
  iteration: number;
  sequence: SequenceEntry[];
  variants?: Variant[];
  /** What the same calls break at an earlier step, and so may be the cause. */
  behind?: string[];
  place?: SourcePlace;
  /** These two are set by a built-in check: its name, and the function most to blame. */
  check?: string;
  function?: string;
  /** Who gained and lost what. */
  impact?: Impact[];
  /** The id of the regression case that holds it. */
  regression?: string;
  /** Where it is kept, relative to the project's root. */
  file?: string;
  /** The command that finds it again, from the project's root. */
  repeat?: string;
}

export interface Optimum {
  name: string;
  target: string;
  /** In decimal. */
  value: string;
  sequence: SequenceEntry[];
}

export interface CaseReport {
  /** The case's id; for a saved finding or a damaged case, the file's name. */
  id: string;
  file: string;
  target?: string;
  name?: string;
  status: "passed" | "failed" | "error" | "skipped";
  /** The failure, or why the case could not run. */
  message?: string;
}

/** It holds no clock time, absolute path or worker count. */
export interface Report {
  version: typeof REPORT_VERSION;
  status: "passed" | "failed" | "error";
  interrupted?: true;
  seed: string;
  calls: number;
  forkBlock?: string;
  targets: TargetReport[];
  handlers: HandlerReport[];
  properties: PropertyReport[];
  findings: Finding[];
  /** These three are an audit's. A lead is an anomaly for a person to judge, and fails no run. */
  leads?: Finding[];
  access?: AccessRow[];
  unreached?: Unreached[];
  optima: Optimum[];
  regressions: CaseReport[];
  warnings: Problem[];
  errors: Problem[];
}

/** A sequence as it ran, call by call. */
export interface Evidence {
  steps: ExplainedStep[];
  /** The check that failed, when that was a call of its own. */
  check?: CallTrace;
  target?: string;
  /** The saved finding, unless it holds what a report must not. */
  fileText?: string;
}

export interface CoverageReport {
  files: FileCoverage[];
  sources: Record<string, string>;
  /** Blockers have the closest operands of every call of the run, and not only of its first calls and kept sequences. */
  hasClosestOfAll?: boolean;
}

export interface Run {
  report: Report;
  /** The project's root, absolute. */
  root: string;
  evidence: Map<Finding | Variant | Optimum, Evidence>;
  /** What finds each finding again. `variables` are as in `NAME=value`, and `path` is relative to the root. */
  repeats: Map<Finding, { variables: string[]; command: string; path: string; flags: string[] }>;
  /** What `cupel replay` must be given again, because a file cannot hold it. */
  replayFlags: string[];
  /** Branch directions taken against calls made, for each target. */
  growth: Map<string, { calls: number; edges: number }[]>;
  /** The file that defines each target, relative to the root. */
  targetFiles: Map<string, string>;
  /** Which configs and rules applied. */
  notices: string[];
  coverage?: CoverageReport;
}

export const EXIT_STATUS = { passed: 0, failed: 1, error: 2 } as const;

export function emptyRun(root: string, seed: string): Run {
  const report: Report = {
    version: REPORT_VERSION,
    status: "error",
    interrupted: undefined,
    seed,
    calls: 0,
    forkBlock: undefined,
    targets: [],
    handlers: [],
    properties: [],
    findings: [],
    leads: undefined,
    access: undefined,
    unreached: undefined,
    optima: [],
    regressions: [],
    warnings: [],
    errors: [],
  };
  return {
    report,
    root,
    evidence: new Map(),
    repeats: new Map(),
    replayFlags: [],
    growth: new Map(),
    targetFiles: new Map(),
    notices: [],
  };
}

/** Calls that neither succeeded nor were skipped. */
export function revertsOf(handler: HandlerSummary): number {
  return handler.calls - handler.successes - handler.skips;
}

/** Its errors with their counts, the commonest first. */
export function usualReverts(handler: HandlerSummary): [string, number][] {
  return Object.entries(handler.reverts).sort(([, a], [, b]) => b - a);
}

/** What the broken property promises, where the finding's message does not say so already. */
export function descriptionOf({ properties }: Report, { target, name, message }: Finding): string | undefined {
  const description = properties.find((property) => property.target === target && property.name === name)?.description;
  return description && !message.includes(description) ? description : undefined;
}

/** It was meant to succeed at times, and never did. */
export function isDead({ calls, successes, mustRevert }: HandlerSummary): boolean {
  return calls > 0 && successes === 0 && !mustRevert;
}
