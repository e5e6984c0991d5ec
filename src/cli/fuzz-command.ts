import { jsonText } from "../report/json.ts";
import { EXIT_STATUS, type Run } from "../report/model.ts";
import { ProgressPrinter } from "../report/progress.ts";
import { paintFor } from "../report/style.ts";
import { terminalReport, verdictLine } from "../report/terminal.ts";
import { runFuzz } from "../run/fuzz.ts";
import type { FuzzOptions } from "../run/options.ts";
import { printProblems } from "./exit.ts";
import { reserveStandardOutput } from "./standard-output.ts";

/** `npx` and `timeout` pass a signal on to a process that has had it already, so a quick second one is the same. */
const SAME_SIGNAL_MS = 500;

/** The first signal ends the run with its report, and a second ends the process. */
function interruption(progress: ProgressPrinter): AbortSignal {
  const controller = new AbortController();
  let firstAt = 0;
  const interrupt = (): void => {
    if (controller.signal.aborted) {
      if (performance.now() - firstAt > SAME_SIGNAL_MS) process.exit(130);
      return;
    }
    firstAt = performance.now();
    progress.say("Stopping. Press Ctrl-C again to quit without a report.");
    controller.abort();
  };
  process.on("SIGINT", interrupt).on("SIGTERM", interrupt);
  return controller.signal;
}

function printText(run: Run): void {
  const paint = paintFor(process.stdout);
  const text = terminalReport(run, { paint, columns: process.stdout.columns || 100, cwd: process.cwd() });
  if (text) process.stdout.write(`\n${text}\n`);
  printProblems("error", run.report.errors);
  if (text) process.stdout.write(`${verdictLine(run.report, paint)}\n`);
}

export async function fuzzCommand(path: string, flags: FuzzOptions & { json?: boolean }): Promise<number> {
  const progress = new ProgressPrinter(process.stderr);
  const release = reserveStandardOutput();
  const run = await runFuzz(path, { ...flags, listener: progress, signal: interruption(progress) });
  release();
  progress.close();
  if (flags.json) {
    printProblems("warning", run.report.warnings);
    printProblems("error", run.report.errors);
    process.stdout.write(jsonText(run.report));
  } else {
    printText(run);
  }
  return EXIT_STATUS[run.report.status];
}
