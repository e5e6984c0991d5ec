import { jsonText } from "../report/json.ts";
import { EXIT_STATUS, type Run } from "../report/model.ts";
import { ProgressPrinter } from "../report/progress.ts";
import { paintFor } from "../report/style.ts";
import { terminalReport, verdictLine } from "../report/terminal.ts";
import { runFuzz } from "../run/fuzz.ts";
import type { FuzzOptions } from "../run/options.ts";
import { printProblems } from "./exit.ts";
import { interruption } from "./interruption.ts";
import { reserveStandardOutput } from "./standard-output.ts";

type Render = typeof terminalReport;

function printText(run: Run, render: Render): void {
  const paint = paintFor(process.stdout);
  const text = render(run, { paint, columns: process.stdout.columns || 100, cwd: process.cwd() });
  if (text) process.stdout.write(`\n${text}\n`);
  printProblems("error", run.report.errors);
  if (text) process.stdout.write(`${verdictLine(run.report, paint)}\n`);
}

export function fuzzCommand(path: string, flags: FuzzOptions): Promise<number> {
  return searchCommand(flags, (options) => runFuzz(path, options), terminalReport);
}

/** Runs a search with progress and Ctrl-C, and prints its report. */
export async function searchCommand(
  flags: FuzzOptions,
  search: (options: FuzzOptions) => Promise<Run>,
  render: Render,
): Promise<number> {
  const progress = new ProgressPrinter(process.stderr);
  const release = reserveStandardOutput();
  const { signal, beforeSpec, settled } = interruption((message) => progress.say(message));
  const run = await search({ ...flags, listener: progress, signal, beforeSpec });
  release();
  progress.close();
  if (flags.json) {
    printProblems("warning", run.report.warnings);
    printProblems("error", run.report.errors);
    process.stdout.write(jsonText(run.report));
  } else {
    printText(run, render);
  }
  await settled();
  return EXIT_STATUS[run.report.status];
}
