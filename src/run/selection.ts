/** What PATH means to the commands that work on saved files: a project, a part of one, a file or a case's id. */

import { existsSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { ID_PATTERN } from "../findings/id.ts";
import type { FindingRecord } from "../findings/record.ts";
import { DEFAULT_FOLDER, readCases } from "../findings/regressions.ts";
import { FINDINGS_FOLDER, readFindings, readStored, type StoredFile } from "../findings/store.ts";
import { entriesOf, isFile, isWithin, relativePath } from "../project/files.ts";
import { openProject, type Project } from "../project/index.ts";
import { emptyRun, type Run } from "../report/model.ts";
import { InputError } from "../support/errors.ts";
import { type Access, DEFAULT_SEED, regressionsFolder } from "./options.ts";
import { addError, statusOf } from "./problems.ts";
import { Workspace } from "./workspace.ts";

export interface SelectionOptions extends Access {
  contract?: string[];
  target?: string[];
}

export interface Selection {
  workspace: Workspace;
  /** Every case of the project, selected or not. */
  allCases: StoredFile[];
  /** The one file that PATH names, by its path or its id. */
  single?: StoredFile;
  cases: StoredFile[];
  findings(): Promise<StoredFile[]>;
}

/** The root above a folder in which Cupel keeps records. */
function rootAbove(folder: string): string | undefined {
  if (basename(folder) === DEFAULT_FOLDER && !existsSync(join(folder, DEFAULT_FOLDER))) return dirname(folder);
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

async function select(run: Run, path: string, options: SelectionOptions): Promise<Selection> {
  const absolute = resolve(path);
  const isId = !existsSync(path) && ID_PATTERN.test(path);
  const isRecord = isFile(path) && /\.json$/i.test(path);
  const project = isRecord
    ? await projectOfFile(absolute)
    : await openProject(isId ? "." : (rootAbove(absolute) ?? path));
  const { root } = project;
  run.root = root;
  const folder = regressionsFolder(project);
  const allCases = await readCases(root, folder);
  const part = relativePath(root, absolute);

  let single: StoredFile | undefined;
  if (isRecord) single = allCases.find(({ file }) => file === part) ?? (await readStored(root, part, "finding"));
  if (isId) {
    single = allCases.find(
      (stored) => ("record" in stored ? stored.record.id : basename(stored.file, ".json")) === path,
    );
    if (!single) throw new InputError(`${path} does not exist, and no case in ${folder}/ has that id.`);
  }

  const isAll = part === folder || part === FINDINGS_FOLDER;
  const names = [...(options.contract ?? []), ...(options.target ?? [])];
  const isSelected = ({ target, setup }: FindingRecord): boolean =>
    (isAll || setup.path === "." || isWithin(setup.path, part) || isWithin(part, setup.path)) &&
    (names.length === 0 || names.some((name) => `${target}.`.startsWith(`${name}.`)));
  const selected = (files: StoredFile[]): StoredFile[] =>
    files.filter((file) => "damage" in file || isSelected(file.record));
  return {
    workspace: new Workspace(project, { ...options, named: path }),
    allCases,
    single,
    cases: selected(allCases),
    findings: async () => selected(await readFindings(root)),
  };
}

/** Like `runFuzz`, it prints nothing and never throws. */
export async function withSelection(
  path: string,
  options: SelectionOptions,
  command: (run: Run, selection: Selection) => Promise<void>,
): Promise<Run> {
  const run = emptyRun(resolve(path), String(DEFAULT_SEED));
  await select(run, path, options)
    .then((selection) => command(run, selection))
    .catch((error) => addError(run, error));
  run.report.status = statusOf(run.report);
  return run;
}
