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

function printText(run: Run): void {
  const paint = paintFor(process.stdout);
  const text = terminalReport(run, { paint, columns: process.stdout.columns || 100, cwd: process.cwd() });
  if (text) process.stdout.write(`\n${text}\n`);
  printProblems("error", run.report.errors);
  if (text) process.stdout.write(`${verdictLine(run.report, paint)}\n`);
}

export async function fuzzCommand(path: string, flags: FuzzOptions): Promise<number> {
  const progress = new ProgressPrinter(process.stderr);
  const release = reserveStandardOutput();
  const { signal, beforeSpec, settled } = interruption((message) => progress.say(message));
  const run = await runFuzz(path, { ...flags, listener: progress, signal, beforeSpec });
  release();
  progress.close();
  if (flags.json) {
    printProblems("warning", run.report.warnings);
    printProblems("error", run.report.errors);
    process.stdout.write(jsonText(run.report));
  } else {
    printText(run);
  }
  await settled();
  return EXIT_STATUS[run.report.status];
}
