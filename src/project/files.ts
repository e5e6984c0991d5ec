/** Reading a project's files. Paths inside a project use forward slashes on every system. */

import { type Dirent, readdirSync, readFileSync, realpathSync, type Stats, statSync } from "node:fs";
import { dirname, relative, sep } from "node:path";
import { InputError } from "../support/errors.ts";

export { isInside } from "../support/paths.ts";

export const MIB = 2 ** 20;

function statOf(path: string): Stats | undefined {
  try {
    return statSync(path, { throwIfNoEntry: false });
  } catch {
    // A file in the middle of the path, a name that is too long, a loop of links.
    return undefined;
  }
}

export function isFile(path: string): boolean {
  return statOf(path)?.isFile() ?? false;
}

export function isFolder(path: string): boolean {
  return statOf(path)?.isDirectory() ?? false;
}

/** Sorted by name; empty for a folder that cannot be read. */
export function entriesOf(folder: string): Dirent[] {
  if (!isFolder(folder)) return [];
  try {
    return readdirSync(folder, { withFileTypes: true }).sort((a, b) => (a.name < b.name ? -1 : 1));
  } catch {
    return [];
  }
}

export function relativePath(from: string, to: string): string {
  return relative(from, to).replaceAll(sep, "/");
}

/**
 * A file's path from the root, spelled as the disk spells it. Windows and macOS find a file by any case, and macOS by
 * either form of an accent, so one file could otherwise have several names. A link keeps its own name.
 */
export function spelledPath(root: string, path: string): string {
  const given = relativePath(root, path);
  const real = relativePath(realpathSync.native(root), realpathSync.native(path));
  const folded = (name: string): string => name.normalize().toLowerCase();
  return folded(real) === folded(given) ? real : given;
}

export function* ancestors(folder: string): Generator<string> {
  yield folder;
  if (dirname(folder) !== folder) yield* ancestors(dirname(folder));
}

/** For paths from the root. */
export function isWithin(path: string, folder: string): boolean {
  return folder === "" || path === folder || path.startsWith(`${folder}/`);
}

const decoder = new TextDecoder();

/** The text without a BOM, and with plain line ends. */
export function plainText(bytes: Uint8Array): string {
  return decoder.decode(bytes).replace(/\r\n?/g, "\n");
}

/** `name` is what errors call the file. */
export function readText(path: string, name: string, maxBytes: number): string {
  const stats = statOf(path);
  if (!stats?.isFile()) throw new InputError(`${name} is not a file.`);
  if (stats.size > maxBytes) {
    throw new InputError(`${name} has ${stats.size} bytes, and the limit is ${maxBytes / MIB} MiB.`);
  }
  try {
    return plainText(readFileSync(path));
  } catch (error) {
    throw new InputError(`Cannot read ${name} (${(error as NodeJS.ErrnoException).code}).`);
  }
}

/** A `package.json` that is missing or damaged counts as empty. */
export function readManifest(path: string): Record<string, unknown> {
  try {
    return Object(JSON.parse(readText(path, "package.json", MIB)));
  } catch {
    return {};
  }
}

export function lineAt(text: string, offset: number): number {
  return text.slice(0, offset).split("\n").length;
}
