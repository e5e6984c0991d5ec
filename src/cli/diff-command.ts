import { diffReport } from "../report/diff.ts";
import { type DiffOptions, runDiff } from "../run/diff.ts";
import { searchCommand } from "./fuzz-command.ts";

export function diffCommand(first: string, second: string, flags: Partial<DiffOptions>): Promise<number> {
  const [against, path] = flags.against === undefined ? [first, second] : [flags.against, first];
  return searchCommand(flags, (options) => runDiff(path, { ...options, against }), diffReport);
}
