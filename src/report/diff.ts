/** The results of `cupel diff`, for a terminal. */

import type { Run } from "./model.ts";
import { type TerminalOptions, terminalReport } from "./terminal.ts";

/** A table of every function of every contract would bury the differences. The warnings name those that never succeeded. */
export function diffReport(run: Run, options: TerminalOptions): string {
  return terminalReport({ ...run, report: { ...run.report, handlers: [], properties: [] } }, options);
}
