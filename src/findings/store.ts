/** Where a project keeps its findings and regression cases. Paths are relative to its root, with forward slashes. */

import { createHash } from "node:crypto";
import { rmSync } from "node:fs";
import { lstat, readdir, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { InputError } from "../support/errors.ts";
import { OWN_FOLDER } from "../support/safe-write.ts";
import { type FindingRecord, readRecord, writeRecord } from "./record.ts";

export const FINDINGS_FOLDER = `${OWN_FOLDER}/findings`;

/** A file that was read, or the reason that it could not be. One damaged file must not hide the others. */
export type StoredFile = { file: string; record: FindingRecord } | { file: string; damage: string };

/** A later run replaces the file of the same failure, so the folder does not grow with the number of runs. */
function findingFile({ target, name, key }: FindingRecord): string {
  const hash = createHash("sha256").update(`${target}\n${key}`).digest("hex").slice(0, 8);
  return `${FINDINGS_FOLDER}/${name.replace(/\W+/g, "_").slice(0, 60)}-${hash}.json`;
}

export async function saveFinding(root: string, record: FindingRecord): Promise<string> {
  const file = findingFile(record);
  await writeRecord(root, file, record);
  return file;
}

export function discardFinding(root: string, file: string): void {
  rmSync(join(root, file), { force: true });
}

/** Keeps `.cupel/` out of the user's commits. A run never fails for this. */
export async function hideFromGit(root: string): Promise<void> {
  const folder = join(root, OWN_FOLDER);
  try {
    if ((await lstat(folder)).isDirectory()) await writeFile(join(folder, ".gitignore"), "*\n", { flag: "wx" });
  } catch {
    // There is no such folder, the file is there already, or the project is read-only.
  }
}

export async function readStored(root: string, file: string, noun: string): Promise<StoredFile> {
  try {
    return { file, record: await readRecord(join(root, file), noun, file) };
  } catch (error) {
    if (error instanceof InputError) return { file, damage: error.message };
    throw error;
  }
}

/** The names of a folder's JSON files, with numbers in order. Hidden files are drafts, or an editor's. */
async function jsonFilesIn(root: string, folder: string): Promise<string[]> {
  const names = await readdir(join(root, folder)).catch((error: NodeJS.ErrnoException) => {
    if (error.code === "ENOENT" || error.code === "ENOTDIR") return [];
    throw new InputError(`Cannot read the folder ${folder}: ${error.code}.`);
  });
  const sortKey = (name: string): string => name.replace(/\d+/g, (digits) => digits.padStart(12, "0"));
  return names.filter((name) => /^[^.].*\.json$/is.test(name)).sort((a, b) => (sortKey(a) < sortKey(b) ? -1 : 1));
}

export async function readFolder(root: string, folder: string, noun: string): Promise<StoredFile[]> {
  const files: StoredFile[] = [];
  for (const name of await jsonFilesIn(root, folder)) files.push(await readStored(root, `${folder}/${name}`, noun));
  return files;
}

export function readFindings(root: string): Promise<StoredFile[]> {
  return readFolder(root, FINDINGS_FOLDER, "finding");
}
