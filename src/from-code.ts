/** Runs specs and harnesses from a program, such as a test under Vitest or `node:test`. */

import { fileURLToPath } from "node:url";
import type { Report, Run } from "./report/model.ts";
import { InputError } from "./support/errors.ts";

export type { Finding, Report } from "./report/model.ts";

/** The flags of `cupel fuzz` that matter in a test. */
export interface RunOptions {
  target?: string | readonly string[];
  contract?: string | readonly string[];
  seed?: number | bigint;
  calls?: number;
  iterations?: number;
  /** Seconds. */
  time?: number;
  /** Default: 1, since test runners use the other cores. */
  workers?: number;
  failFast?: boolean;
  corpus?: string;
  /** Where to write the coverage document. */
  markdown?: string;
  signal?: AbortSignal;
}

/** Thrown by `check`. Its message is what the command would print. */
export class FindingsError extends Error {
  override readonly name = "FindingsError";
  readonly report: Report;

  constructor(message: string, report: Report) {
    super(message);
    this.report = report;
  }
}

/** Gives the report of `cupel fuzz PATH --json`. Throws `InputError` where the command would exit with 2. */
export async function fuzz(path: string | URL, options: RunOptions = {}): Promise<Report> {
  return (await run(path, options)).report;
}

/** The same, but findings are thrown as a `FindingsError`, so that they fail a test. */
export async function check(path: string | URL, options: RunOptions = {}): Promise<Report> {
  const result = await run(path, options);
  if (result.report.status === "passed") return result.report;
  const [{ terminalReport }, { plain }] = await Promise.all([
    import("./report/terminal.ts"),
    import("./report/style.ts"),
  ]);
  const names = [...new Set(result.report.findings.map(({ name }) => name))];
  const text = terminalReport(result, { paint: plain, columns: 100, cwd: process.cwd() });
  throw new FindingsError(`Cupel broke ${names.join(", ")}.\n\n${text}`, result.report);
}

async function run(path: string | URL, { target, contract, seed, workers = 1, ...rest }: RunOptions): Promise<Run> {
  for (const [name, count] of Object.entries({ calls: rest.calls, iterations: rest.iterations, workers })) {
    if (count === undefined || (Number.isSafeInteger(count) && count > 0)) continue;
    throw new InputError(`The option ${name} must be a whole number above 0, not ${count}.`);
  }
  if (rest.time !== undefined && !(rest.time > 0))
    throw new InputError(`The option time must be above 0, not ${rest.time}.`);
  if (seed !== undefined && !/^\d+$/.test(`${seed}`))
    throw new InputError(`The seed must be a whole number, not ${seed}.`);
  const { runFuzz } = await import("./run/fuzz.ts");
  const result = await runFuzz(path instanceof URL ? fileURLToPath(path) : path, {
    ...rest,
    workers,
    target: target === undefined ? undefined : [target].flat(),
    contract: contract === undefined ? undefined : [contract].flat(),
    seed: seed === undefined ? undefined : BigInt(seed),
  });
  const { errors } = result.report;
  if (errors.length > 0) throw new InputError(errors.map(({ message }) => message).join("\n"));
  return result;
}
