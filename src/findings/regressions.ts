/** Regression cases: findings with a permanent id, in a folder that the project commits. */

import { existsSync } from "node:fs";
import { mkdir, readdir, writeFile } from "node:fs/promises";
import { join } from "node:path";
import * as v from "valibot";
import { writeAtomically } from "../support/atomic-write.ts";
import { readStoredJson } from "../support/stored-json.ts";
import { ID_PATTERN } from "./id.ts";
import { type FindingRecord, writeRecord } from "./record.ts";
import { readFolder, type StoredFile } from "./store.ts";

export const DEFAULT_FOLDER = "regressions";
export const DEFAULT_PREFIX = "REG";
const FIRST_NUMBER = 100;

/** Committed with the cases, so that every clone knows the ids of deleted ones. */
const LEDGER = ".next-id.json";
const ledgerFormat = {
  noun: "list of ids",
  version: 1,
  maxMegabytes: 1,
  schema: v.object({ next: v.record(v.string(), v.pipe(v.number(), v.integer(), v.maxValue(999_999_999))) }),
};

/** An empty file for each id given out here. Making one is atomic, so runs at the same time get different ids. */
const CLAIMS_FOLDER = ".cupel/ids";

export async function readCases(root: string, folder: string): Promise<StoredFile[]> {
  const owners = new Map<string, string>();
  return (await readFolder(root, folder, "regression case")).map((stored) => {
    if ("damage" in stored) return stored;
    const { file, record } = stored;
    if (!record.id) return { file, damage: `The regression case ${file} has no "id". Use cupel pin to add a case.` };
    const owner = owners.get(record.id);
    if (owner) return { file, damage: `The regression cases ${owner} and ${file} both have the id ${record.id}.` };
    owners.set(record.id, file);
    return stored;
  });
}

async function claim(root: string, id: string): Promise<boolean> {
  try {
    await writeFile(join(root, CLAIMS_FOLDER, id), "", { flag: "wx" });
    return true;
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === "EEXIST") return false;
    throw error;
  }
}

/** `taken` has the ids of the existing cases, whose files may have been renamed. */
export async function pinCase(
  root: string,
  { folder, prefix, taken }: { folder: string; prefix: string; taken: readonly string[] },
  finding: FindingRecord,
): Promise<{ id: string; file: string }> {
  await mkdir(join(root, folder), { recursive: true });
  await mkdir(join(root, CLAIMS_FOLDER), { recursive: true });
  const ledger = join(root, folder, LEDGER);
  const { next } = existsSync(ledger)
    ? await readStoredJson(ledger, ledgerFormat, `${folder}/${LEDGER}`)
    : { next: {} };

  // Prefixes that differ only in case share their numbers, since their files would collide on macOS and Windows.
  const series = prefix.toUpperCase();
  const names = (await readdir(join(root, folder))).map((name) => name.replace(/\.json$/i, ""));
  let number = Math.max(FIRST_NUMBER, next[series] ?? 0);
  for (const id of [...taken, ...names]) {
    const [, itsPrefix, itsNumber] = ID_PATTERN.exec(id) ?? [];
    if (itsPrefix?.toUpperCase() === series) number = Math.max(number, Number(itsNumber) + 1);
  }
  while (!(await claim(root, `${series}-${number}`))) number++;

  // The ledger goes first: a crash between the two writes wastes an id, and never repeats one.
  const updated = { version: ledgerFormat.version, next: { ...next, [series]: number + 1 } };
  await writeAtomically(ledger, `${JSON.stringify(updated, null, 2)}\n`);
  const id = `${prefix}-${number}`;
  const file = `${folder}/${id}.json`;
  await writeRecord(join(root, file), { ...finding, id });
  return { id, file };
}
