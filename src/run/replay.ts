import type { Run } from "../report/model.ts";
import { InputError } from "../support/errors.ts";
import { findingOfCase, type ReplayedCase, replayCases } from "./cases.ts";
import { regressionsFolder } from "./options.ts";
import { type Selection, type SelectionOptions, withSelection } from "./selection.ts";

async function nothingToReplay({ workspace, allCases, findings }: Selection): Promise<InputError> {
  const folder = regressionsFolder(workspace.project);
  if (allCases.length > 0) return new InputError(`None of the regression cases in ${folder}/ is of those targets.`);
  const saved = (await findings()).map(({ file }) => file);
  const hint =
    saved.length > 0
      ? `Name a saved finding, or make cases of them with \`cupel pin\`:\n${saved.join("\n")}`
      : "`cupel fuzz --pin` makes one of each finding.";
  return new InputError(`There are no regression cases in ${folder}/.\n${hint}`);
}

export async function runReplay(path: string, options: SelectionOptions): Promise<{ run: Run; cases: ReplayedCase[] }> {
  let cases: ReplayedCase[] = [];
  const run = await withSelection(path, options, async (run, selection) => {
    const files = selection.single ? [selection.single] : selection.cases;
    if (files.length === 0) throw await nothingToReplay(selection);
    cases = await replayCases(run, selection.workspace, files);
    const { report } = run;
    report.regressions = cases.map((replayed) => replayed.report);
    report.findings = cases.flatMap((replayed) => findingOfCase(run, replayed) ?? []);
    report.seed = cases[0].record?.seed ?? report.seed;
    report.calls = cases.reduce((total, { replay }) => total + (replay?.calls.length ?? 0), 0);
    if (report.regressions.every(({ status }) => status === "skipped")) {
      throw new InputError("Nothing was tested: every case was skipped.");
    }
  });
  return { run, cases };
}
