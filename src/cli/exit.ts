/** How a command ends. */

import { jsonText } from "../report/json.ts";
import { EXIT_STATUS, emptyRun, type Report } from "../report/model.ts";
import { paintFor } from "../report/style.ts";
import { problemLines } from "../report/terminal.ts";
import { addError } from "../run/problems.ts";

/** Waits for the output to drain, but not for whatever a spec or a library has left running. */
export async function exit(status: number): Promise<never> {
  await Promise.all([process.stdout, process.stderr].map((stream) => new Promise((done) => stream.write("", done))));
  process.exit(status);
}

export function printProblems(kind: "warning" | "error", problems: Report["errors"]): void {
  const paint = paintFor(process.stderr);
  for (const problem of problems) process.stderr.write(`${problemLines(kind, problem, paint).join("\n")}\n`);
}

/** For an error outside any run. */
export function fail(error: unknown, json: boolean): Promise<never> {
  const run = emptyRun(process.cwd(), "42");
  addError(run, error);
  printProblems("error", run.report.errors);
  if (json) process.stdout.write(jsonText(run.report));
  return exit(EXIT_STATUS.error);
}
