/** Runs specs and harnesses from a program, such as a test under Vitest or `node:test`. */

import { fileURLToPath } from "node:url";
import { type GivenValues, parseGiven } from "./flags/flag.ts";
import { FUZZ_FLAGS } from "./flags/fuzz.ts";
import type { Report, Run } from "./report/model.ts";
import { InputError } from "./support/errors.ts";

export type { Finding, Report } from "./report/model.ts";

/**
 * The flags of `cupel fuzz`, in camel case. `workers` defaults to 1 here, since test runners use the other cores.
 *
 * @example
 * await check("vault.cupel.ts", { calls: 5000, depth: 20, fork: process.env.RPC_URL });
 */
export interface RunOptions extends Omit<GivenValues<typeof FUZZ_FLAGS>, "json"> {
  /** Ends the run soon, with the report so far. */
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

async function run(path: string | URL, { signal, ...given }: RunOptions): Promise<Run> {
  const flags = parseGiven(FUZZ_FLAGS, given);
  const { runFuzz } = await import("./run/fuzz.ts");
  const result = await runFuzz(path instanceof URL ? fileURLToPath(path) : path, {
    workers: 1,
    ...flags,
    signal,
    isCalledFromCode: true,
  });
  const { errors } = result.report;
  if (errors.length > 0) throw new InputError(errors.map(({ message }) => message).join("\n"));
  return result;
}
