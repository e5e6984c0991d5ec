/** Regression cases: findings with a permanent id, in a folder that the project commits. */

import { existsSync } from "node:fs";
import { readdir } from "node:fs/promises";
import { join } from "node:path";
import * as v from "valibot";
import { withLock } from "../support/lock.ts";
import { OWN_FOLDER, prepareFolder, writeSafely } from "../support/safe-write.ts";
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

/** It has an empty file for each id given out here, so that another branch of this checkout does not reuse one. */
const GIVEN_IDS = `${OWN_FOLDER}/ids`;

const LEDGER_SIGNATURE = /"next"\s*:/;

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

export interface Pinned {
  id: string;
  file: string;
  /** It is false when another run has just pinned the same bug. */
  isNew: boolean;
}

interface PinRequest {
  folder: string;
  prefix: string;
  /** The ids of the cases that were there when the run began. */
  taken: readonly string[];
}

/** Runs at the same time take turns, so that they get different ids and do not pin one bug twice. */
export async function pinCase(root: string, request: PinRequest, finding: FindingRecord): Promise<Pinned> {
  prepareFolder({ root, path: join(root, request.folder) });
  const lock = join(prepareFolder({ root, path: join(root, OWN_FOLDER) }), "pin.lock");
  return withLock(lock, async () => {
    const cases = (await readFolder(root, request.folder, "regression case")).filter((stored) => "record" in stored);
    for (const { file, record } of cases) {
      const isSameBug = record.target === finding.target && record.key === finding.key;
      if (isSameBug && record.id && !request.taken.includes(record.id)) return { id: record.id, file, isNew: false };
    }
    const id = await takeId(
      root,
      request,
      cases.flatMap(({ record }) => record.id ?? []),
    );
    const file = `${request.folder}/${id}.json`;
    await writeRecord(root, file, { ...finding, id });
    return { id, file, isNew: true };
  });
}

/** It writes the ledger before the case is written: a crash between the two wastes an id, and never repeats one. */
async function takeId(root: string, { folder, prefix }: PinRequest, ids: readonly string[]): Promise<string> {
  const ledger = join(root, folder, LEDGER);
  const { next } = existsSync(ledger)
    ? await readStoredJson(ledger, ledgerFormat, `${folder}/${LEDGER}`)
    : { next: {} };

  // Prefixes that differ only in case share their numbers, since their files would collide on macOS and Windows.
  const series = prefix.toUpperCase();
  const names = (await readdir(join(root, folder))).map((name) => name.replace(/\.json$/i, ""));
  const given = prepareFolder({ root, path: join(root, GIVEN_IDS) });
  let number = Math.max(FIRST_NUMBER, next[series] ?? 0);
  for (const id of [...ids, ...names, ...(await readdir(given))]) {
    const [, itsPrefix, itsNumber] = ID_PATTERN.exec(id) ?? [];
    if (itsPrefix?.toUpperCase() === series) number = Math.max(number, Number(itsNumber) + 1);
  }
  const updated = { version: ledgerFormat.version, next: { ...next, [series]: number + 1 } };
  await writeSafely({ root, path: ledger, signature: LEDGER_SIGNATURE }, `${JSON.stringify(updated, null, 2)}\n`);
  await writeSafely({ root, path: join(given, `${series}-${number}`) }, "");
  return `${prefix}-${number}`;
}
