/** `cupel diff`: a search like any other, of a target that holds two revisions. */

import { resolve } from "node:path";
import { DIFF_FLAGS } from "../flags/diff.ts";
import { isFolder, relativePath } from "../project/files.ts";
import { openProject } from "../project/index.ts";
import { findCommit } from "../project/revision.ts";
import type { Run } from "../report/model.ts";
import { runFuzz } from "./fuzz.ts";
import type { FuzzOptions } from "./options.ts";

export interface DiffOptions extends FuzzOptions {
  /** A git revision, or a folder. */
  against: string;
}

/** Findings store the revision, so it must mean the same later and from any folder. What means nothing is left as it is. */
async function pinnedRevision(path: string, { against, config }: DiffOptions): Promise<string> {
  const { root } = await openProject(path, { config });
  if (isFolder(against)) return relativePath(root, resolve(against)) || ".";
  return isFolder(resolve(root, against)) ? against : (findCommit(root, against) ?? against);
}

export async function runDiff(path: string, options: DiffOptions): Promise<Run> {
  // Whatever goes wrong here goes wrong again in the run, which reports it.
  const against = await pinnedRevision(path, options).catch(() => options.against);
  const pinned: DiffOptions = { ...options, against };
  return runFuzz(path, pinned, { name: "diff", flags: DIFF_FLAGS });
}
