/** `cupel replay`, `cupel pin` and `cupel export`. */

import { jsonText } from "../report/json.ts";
import { EXIT_STATUS, type Run } from "../report/model.ts";
import { ProgressPrinter } from "../report/progress.ts";
import { type Paint, paintFor } from "../report/style.ts";
import { caseLine, paragraphs, pathFrom } from "../report/terminal.ts";
import { counted, grouped, printable } from "../report/text.ts";
import { indent, placeLine, sequenceLines } from "../report/trace-lines.ts";
import type { ReplayedCase } from "../run/cases.ts";
import { runExport } from "../run/export.ts";
import type { Access } from "../run/options.ts";
import { runPin } from "../run/pin.ts";
import { runReplay } from "../run/replay.ts";
import type { SelectionOptions } from "../run/selection.ts";
import { printProblems } from "./exit.ts";
import { reserveStandardOutput } from "./standard-output.ts";

async function withProgress<T>(command: (access: Access) => Promise<T>): Promise<T> {
  const release = reserveStandardOutput();
  return command({ listener: new ProgressPrinter(process.stderr) }).finally(release);
}

function conclude({ report }: Run): number {
  printProblems("warning", report.warnings);
  printProblems("error", report.errors);
  return EXIT_STATUS[report.status];
}

/** Among several cases, only those that fail show their traces. */
function replayLines({ report, replay }: ReplayedCase, isAlone: boolean, paint: Paint): string[] {
  if (!replay) return [caseLine(report, paint)];
  const { failure, explanation } = replay;
  const others = new Set(explanation.failures.map(({ name }) => name).filter((name) => name !== report.name));
  const details = [
    ...(failure || isAlone
      ? ["", ...sequenceLines({ steps: explanation.steps, check: failure?.trace }, paint, true), ""]
      : []),
    ...(failure ? [paint("red", printable(failure.message))] : []),
    ...(failure?.place ? [placeLine(failure.place, paint)] : []),
    ...(others.size > 0 ? [paint("yellow", `These calls also break ${printable([...others].join(", "))}.`)] : []),
    ...(failure ? [""] : []),
  ];
  return [caseLine(report, paint), ...indent(details, 2)];
}

export async function replayCommand(path: string, flags: SelectionOptions & { json?: boolean }): Promise<number> {
  const { run, cases } = await withProgress((access) => runReplay(path, { ...flags, ...access }));
  if (flags.json) {
    const regressions = cases.map(({ report, replay }) => ({
      ...report,
      steps: replay?.explanation.steps,
      check: replay?.failure?.trace,
    }));
    process.stdout.write(jsonText({ ...run.report, regressions }));
  } else if (cases.length > 0) {
    const paint = paintFor(process.stdout);
    const tally = Object.entries({ failed: "failed", passed: "passed", skipped: "skipped", error: "could not run" })
      .map(([status, label]) => ({ label, count: cases.filter(({ report }) => report.status === status).length }))
      .filter(({ count }) => count > 0)
      .map(({ label, count }) => `${grouped(count)} ${label}`);
    const summary = paint([run.report.status === "passed" ? "green" : "red", "bold"], `${tally.join(", ")}.`);
    process.stdout.write(paragraphs([cases.flatMap((one) => replayLines(one, cases.length === 1, paint)), [summary]]));
  }
  return conclude(run);
}

export async function pinCommand(path: string, flags: SelectionOptions & { prefix?: string }): Promise<number> {
  const { run, pinned } = await withProgress((access) => runPin(path, { ...flags, ...access }));
  for (const { name, file, isNew, fails } of pinned) {
    const shown = pathFrom(process.cwd(), run.root, file);
    const line = isNew ? `Pinned ${name} as ${shown}` : `${name} is already ${shown}`;
    process.stdout.write(`${printable(line)}${isNew && !fails ? " (it passes now)" : ""}\n`);
  }
  return conclude(run);
}

export async function exportCommand(path: string, flags: SelectionOptions & { out: string }): Promise<number> {
  const { run, written, command } = await withProgress((access) => runExport(path, { ...flags, ...access }));
  if (written.length > 0) {
    const summary = `Wrote ${counted(written.length, "test")}. In the project: ${command}`;
    process.stdout.write(paragraphs([written.map(printable), [summary]]));
  }
  return conclude(run);
}
