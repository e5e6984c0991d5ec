import { join } from "node:path";
import type { Report } from "../../src/report/model.ts";
import { type ProcessOptions, repository, timeProcess } from "./process.ts";
import { type Tally, tallyHandlers } from "./tally.ts";

export const cupelBin: string = join(repository, "dist/cupel.js");

export interface CupelRun extends Tally {
  report: Report;
  peakMegabytes: number;
}

export interface CupelOptions extends ProcessOptions {
  /** Another build's `dist/cupel.js`. */
  command?: string;
  /** The run is so short that it may end with status 2, having tested nothing. */
  mayTestNothing?: boolean;
}

/** `cupel fuzz PATH --json ...flags`. It takes as many workers as it is given cores, unless the flags say otherwise. */
export async function runCupel(path: string, flags: string[], options: CupelOptions = {}): Promise<CupelRun> {
  const { cores = 1, command = cupelBin, mayTestNothing } = options;
  const workers = cores === "all" || flags.includes("--workers") ? [] : ["--workers", String(cores)];
  const node = [process.execPath, "--require", join(repository, "bench/support/peak-memory.cjs")];
  const finished = await timeProcess([...node, command, "fuzz", path, "--json", ...workers, ...flags], options);
  const statuses: (number | null)[] = mayTestNothing ? [0, 1, 2] : [0, 1];
  if (!statuses.includes(finished.status) || !finished.stdout) {
    throw new Error(`cupel fuzz ${path} ended with ${finished.status}:\n${finished.stderr}`);
  }
  const report: Report = JSON.parse(finished.stdout);
  return {
    processes: 1,
    wallSeconds: finished.wallSeconds,
    cpuSeconds: finished.cpuSeconds,
    peakMegabytes: (Number(finished.notes) * 1024) / 1e6,
    report,
    calls: report.calls,
    handlers: tallyHandlers(report.handlers.map((row) => ({ ...row, reverts: row.calls - row.successes }))),
    broken: report.findings.map((finding) => finding.name),
  };
}
