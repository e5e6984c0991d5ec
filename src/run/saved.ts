/** The commands that work on saved findings and regression cases: replay, pin and export. */

import { existsSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { foundryTest } from "../findings/foundry-test.ts";
import { ID_PATTERN } from "../findings/id.ts";
import { DEFAULT_FOLDER, readCases } from "../findings/regressions.ts";
import { identityOf } from "../findings/replay.ts";
import { FINDINGS_FOLDER, readFindings, readStored, type StoredFile } from "../findings/store.ts";
import { entriesOf, isFile, isWithin, relativePath } from "../project/files.ts";
import { openProject, type Project } from "../project/index.ts";
import { emptyRun, type Run } from "../report/model.ts";
import { writeAtomically } from "../support/atomic-write.ts";
import { InputError } from "../support/errors.ts";
import { findingOfCase, Pins, type ReplayedCase, replayCases } from "./cases.ts";
import { type Access, DEFAULT_SEED, regressionsFolder } from "./options.ts";
import { addError, statusOf } from "./problems.ts";
import { Workspace } from "./workspace.ts";

interface Selection {
  workspace: Workspace;
  /** Every case of the project. */
  cases: StoredFile[];
  /** Set when PATH is one file or one id. */
  single?: StoredFile;
}

/** The root above a folder in which Cupel keeps records. */
function rootAbove(folder: string): string | undefined {
  if (basename(folder) === DEFAULT_FOLDER) return dirname(folder);
  return resolve(folder, "../..", FINDINGS_FOLDER) === folder ? resolve(folder, "../..") : undefined;
}

async function projectOfFile(file: string): Promise<Project> {
  const root = rootAbove(dirname(file));
  if (root) return openProject(root);
  const around = await openProject(dirname(file));
  const hasSources = entriesOf(around.root).some(({ name }) => /\.sol$|\.cupel\./.test(name));
  // A finding from elsewhere, such as a CI run's, is about the project that the user is in.
  return around.kind !== "plain" || around.configs.cupel || hasSources ? around : openProject(".");
}

async function select(run: Run, path: string, access: Access): Promise<Selection> {
  const absolute = resolve(path);
  const isId = !existsSync(path) && ID_PATTERN.test(path);
  const isRecord = isFile(path) && /\.json$/i.test(path);
  const holdsCases = !existsSync(join(path, DEFAULT_FOLDER)) && rootAbove(absolute);
  const project = isRecord ? await projectOfFile(absolute) : await openProject(isId ? "." : holdsCases || path);
  run.root = project.root;
  const workspace = new Workspace(project, access);
  const folder = regressionsFolder(project);
  const cases = await readCases(project.root, folder);

  if (isRecord) {
    const file = relativePath(project.root, absolute);
    return {
      workspace,
      cases,
      single: cases.find((stored) => stored.file === file) ?? (await readStored(project.root, file, "finding")),
    };
  }
  if (!isId) return { workspace, cases };
  const single = cases.find(
    (stored) => ("record" in stored ? stored.record.id : basename(stored.file, ".json")) === path,
  );
  if (!single) throw new InputError(`${path} does not exist, and no case in ${folder}/ has that id.`);
  return { workspace, cases, single };
}

/** Like `runFuzz`, these print nothing and never throw. */
async function guarded(
  path: string,
  access: Access,
  command: (run: Run, selection: Selection) => Promise<void>,
): Promise<Run> {
  const run = emptyRun(resolve(path), String(DEFAULT_SEED));
  await select(run, path, access)
    .then((selection) => command(run, selection))
    .catch((error) => addError(run, error));
  run.report.status = statusOf(run.report);
  return run;
}

export async function runReplay(path: string, access: Access): Promise<{ run: Run; cases: ReplayedCase[] }> {
  let replayed: ReplayedCase[] = [];
  const run = await guarded(path, access, async (run, { workspace, cases, single }) => {
    if (!single && cases.length === 0) {
      const saved = (await readFindings(run.root)).map(({ file }) => file);
      const hint =
        saved.length > 0
          ? `Name a saved finding, or make cases of them with \`cupel pin\`:\n${saved.join("\n")}`
          : "`cupel fuzz --pin` makes one of each finding.";
      throw new InputError(`There are no regression cases in ${regressionsFolder(workspace.project)}/.\n${hint}`);
    }
    replayed = await replayCases(run, workspace, single ? [single] : cases);
    run.report.regressions = replayed.map(({ report }) => report);
    run.report.findings = replayed.flatMap((one) => findingOfCase(run, one) ?? []);
    run.report.seed = replayed[0].record?.seed ?? run.report.seed;
    run.report.calls = replayed.reduce((total, { replay }) => total + (replay?.calls.length ?? 0), 0);
    if (replayed.every(({ report }) => report.status === "skipped")) {
      throw new InputError("Nothing was tested: every case was skipped.");
    }
  });
  return { run, cases: replayed };
}

export interface PinResult {
  name: string;
  file: string;
  isNew: boolean;
}

export async function runPin(
  path: string,
  options: Access & { prefix?: string },
): Promise<{ run: Run; pinned: PinResult[] }> {
  const pinned: PinResult[] = [];
  const run = await guarded(path, options, async (run, { workspace, cases, single }) => {
    const findings = single ? [single] : await readFindings(run.root);
    if (findings.length === 0) throw new InputError(`There are no saved findings in ${FINDINGS_FOLDER}/.`);
    const targets = new Set(findings.map((stored) => "record" in stored && stored.record.target));
    const related = cases.filter((stored) => "damage" in stored || targets.has(stored.record.target));
    const pins = new Pins(workspace, cases, await replayCases(run, workspace, related));
    if (run.report.errors.length > 0) {
      throw new InputError("Nothing was pinned, since a case that cannot be replayed may hold the same finding.");
    }
    for (const { record, replay, target } of await replayCases(run, workspace, findings)) {
      if (!record || !replay) continue;
      const prefix = options.prefix ?? workspace.project.configs.cupel?.values.regressions?.prefix ?? target?.prefix;
      const existing = pins.caseOf(record, replay.failure);
      const { file } = existing ?? (await pins.pin(record, replay.failure, prefix));
      pinned.push({ name: record.name, file, isNew: !existing });
    }
  });
  return { run, pinned };
}

export async function runExport(
  path: string,
  options: Access & { out: string },
): Promise<{ run: Run; written: string[] }> {
  const written: string[] = [];
  const run = await guarded(path, options, async (run, { workspace, cases, single }) => {
    const stored = single ? [single] : [...cases, ...(await readFindings(run.root))];
    if (stored.length === 0)
      throw new InputError("There is no finding or regression case to export. Run `cupel fuzz` first.");
    const out = relativePath(run.root, resolve(options.out));
    const folder = isWithin(out, "..") ? undefined : out;
    const warn = (message: string): void => void run.report.warnings.push({ message });

    const tests = new Map<ReplayedCase, { contract: string; text: string; unstated?: string }>();
    const replayed = await replayCases(run, workspace, stored, {
      afterReplay: (one, subject) => {
        const { record, replay, report } = one;
        const recipe = subject.exportRecipe(replay.calls, replay.failure ?? record);
        if (recipe)
          tests.set(one, { ...foundryTest(record, recipe, { stem: report.id, folder }), unstated: recipe.unstated });
        else warn(`${report.id} was not exported: ${record.target} cannot be set up from Solidity.`);
      },
    });
    const seen = new Set<string>();
    for (const one of replayed) {
      const test = tests.get(one);
      if (one.report.status === "skipped") warn(`${one.report.id} was not exported: ${one.report.message}`);
      if (!test || !one.record) continue;
      // A finding that has been pinned is exported once, as its case.
      const identity = identityOf(one.record, one.replay?.failure);
      if (!one.record.id && seen.has(identity)) continue;
      seen.add(identity);
      const file = join(options.out, `${test.contract}.t.sol`);
      await writeAtomically(file, test.text);
      written.push(file);
      if (test.unstated) warn(`${test.contract} makes the calls but does not check the result: ${test.unstated}`);
    }
    if (written.length === 0 && run.report.errors.length === 0) throw new InputError("Nothing could be exported.");
  });
  return { run, written };
}
