/** The user's cache. It lies outside every project, so that a project cannot ship bytecode for Cupel to trust. */

import { createHash } from "node:crypto";
import { readdirSync, readFileSync, rmSync, statSync, utimesSync } from "node:fs";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { writeAtomically } from "../support/atomic-write.ts";
import { InputError } from "../support/errors.ts";

const MAX_BUILD_BYTES = 2 ** 30;

export function userCache(...parts: string[]): string {
  const { CUPEL_CACHE_DIR, XDG_CACHE_HOME } = process.env;
  return resolve(CUPEL_CACHE_DIR || join(XDG_CACHE_HOME || join(homedir(), ".cache"), "cupel"), ...parts);
}

export function digest(text: string): string {
  return createHash("sha256").update(text).digest("hex").slice(0, 32);
}

/** An entry is a line with its checksum, and then its bytes. */
function entryPath(name: string): string {
  return userCache("builds", `${name}.entry`);
}

function checksumLine(name: string, bytes: Uint8Array): Buffer {
  return Buffer.from(`${createHash("sha256").update(name).update(bytes).digest("hex")}\n`);
}

/** An entry that is missing, or is not what was written under that name, is `undefined`. */
export function readEntryBytes(name: string): Buffer | undefined {
  const path = entryPath(name);
  let value: Buffer | undefined;
  try {
    const file = readFileSync(path);
    const start = file.indexOf("\n") + 1;
    if (!checksumLine(name, file.subarray(start)).equals(file.subarray(0, start))) return undefined;
    value = file.subarray(start);
    // The new time marks it as used, for `pruneEntries`.
    utimesSync(path, new Date(), new Date());
  } catch {}
  return value;
}

export async function writeEntryBytes(name: string, bytes: Uint8Array): Promise<void> {
  try {
    await writeAtomically(entryPath(name), [checksumLine(name, bytes), bytes]);
  } catch (error) {
    throw unwritable(error);
  }
}

export function readEntry<T>(name: string): T | undefined {
  const bytes = readEntryBytes(name);
  return bytes && JSON.parse(bytes.toString());
}

export function writeEntry(name: string, value: unknown): Promise<void> {
  return writeEntryBytes(name, Buffer.from(JSON.stringify(value)));
}

export function unwritable(cause: unknown): InputError {
  const reason = (cause as NodeJS.ErrnoException).code ?? String(cause);
  return new InputError(
    `Cannot write to the cache in ${userCache()} (${reason}). Set CUPEL_CACHE_DIR to another folder.`,
  );
}

/** `name` must be a digest of all that `compute` depends on. */
export async function cached<T>(name: string, compute: () => Promise<T>): Promise<T> {
  const known = readEntry<T>(name);
  if (known !== undefined) return known;
  const value = await compute();
  await writeEntry(name, value);
  return value;
}

/** Drops the least recently used entries beyond the size limit. */
export function pruneEntries(): void {
  const folder = userCache("builds");
  const entries = readdirSync(folder).flatMap((name) => {
    const stats = statSync(join(folder, name), { throwIfNoEntry: false });
    return stats ? [{ name, size: stats.size, used: stats.mtimeMs }] : [];
  });
  let total = 0;
  for (const entry of entries.sort((a, b) => b.used - a.used)) {
    total += entry.size;
    if (total > MAX_BUILD_BYTES) rmSync(join(folder, entry.name), { force: true });
  }
}
