import { jsonText } from "../report/json.ts";
import { EXIT_STATUS } from "../report/model.ts";
import { mutationReport, scoreLine, stageReporter } from "../report/mutation.ts";
import { ProgressPrinter } from "../report/progress.ts";
import { paintFor } from "../report/style.ts";
import { type MutationOptions, runMutate } from "../run/mutate.ts";
import { printProblems } from "./exit.ts";
import { interruption } from "./interruption.ts";
import { reserveStandardOutput } from "./standard-output.ts";

export async function mutateCommand(path: string, flags: MutationOptions): Promise<number> {
  const listener = new ProgressPrinter(process.stderr);
  const say = (message: string): void => listener.say(message);
  const release = reserveStandardOutput();
  const { signal, beforeSpec, settled } = interruption(say);
  const run = await runMutate(path, { ...flags, listener, signal, beforeSpec, onProgress: stageReporter(say) });
  const { report } = run;
  release();
  listener.close();
  const paint = paintFor(process.stdout);
  if (flags.json) printProblems("warning", report.warnings);
  const text = flags.json
    ? ""
    : mutationReport(run, { paint, columns: process.stdout.columns || 100, cwd: process.cwd() });
  if (text) process.stdout.write(`\n${text}\n`);
  printProblems("error", report.errors);
  if (flags.json) process.stdout.write(jsonText(report));
  else if (report.mutants.length > 0) process.stdout.write(`${scoreLine(run, paint)}\n`);
  await settled();
  return EXIT_STATUS[report.status];
}
