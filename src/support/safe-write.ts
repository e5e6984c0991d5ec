/**
 * The one way to write into a user's project or to a path that they name. A checkout may be hostile, so nothing is
 * written through a link that leaves it, or into `.git`, and only a file that Cupel wrote is ever replaced.
 */

import { accessSync, closeSync, constants, lstatSync, mkdirSync, openSync, readSync, realpathSync } from "node:fs";
import { dirname, join, parse, relative, resolve, sep } from "node:path";
import { writeAtomically } from "./atomic-write.ts";
import { InputError } from "./errors.ts";
import { isInside } from "./paths.ts";

/** All that lies in this folder of a project is Cupel's own. */
export const OWN_FOLDER = ".cupel";

/** A signature is looked for in this much of a file's start. */
const HEAD_BYTES = 2 ** 18;

export interface Destination {
  /** The project's root. */
  root: string;
  /** Absolute, or relative to the working directory. */
  path: string;
  /** Matches the start of a file that Cupel wrote. Without it, only a file in `OWN_FOLDER` is replaced. */
  signature?: RegExp;
  /** What errors call it, as in `--html report.html`. The default is its path from the root. */
  shownAs?: string;
}

/** Gives undefined for a path that leads nowhere. */
function realPathOf(path: string): string | undefined {
  try {
    return realpathSync.native(path);
  } catch {
    return undefined;
  }
}

function entryAt(path: string): import("node:fs").Stats | undefined {
  try {
    return lstatSync(path, { throwIfNoEntry: false });
  } catch {
    // A file stands in the middle of the path, which making the folder reports.
    return undefined;
  }
}

function refusal({ root, path, shownAs }: Destination, cause: string): InputError {
  return new InputError(`Cannot write ${shownAs ?? relative(root, path).replaceAll(sep, "/")}: ${cause}.`);
}

/** Where `folder` really is, or would be once it is made. It is followed one part at a time, to see every link. */
function locate(destination: Destination, folder: string): string {
  const root = realPathOf(destination.root) ?? resolve(destination.root);
  const absolute = resolve(folder);
  let real = parse(absolute).root;
  for (const part of absolute.slice(real.length).split(sep)) {
    const next = join(real, part);
    const entry = entryAt(next);
    const target = entry ? realPathOf(next) : next;
    if (target === undefined) throw refusal(destination, `${part} is a link that leads nowhere`);
    if (entry?.isSymbolicLink() && isInside(real, root) && !isInside(target, root)) {
      throw refusal(destination, `${part} is a link that leads out of the project`);
    }
    real = target;
  }
  return real;
}

function refuseGitFolder(destination: Destination, real: string): void {
  // Windows passes over dots and spaces at the end of a name.
  const isGit = (part: string): boolean => /^\.git[. ]*$/i.test(part);
  const root = realPathOf(destination.root) ?? destination.root;
  if (relative(root, real).split(sep).some(isGit)) throw refusal(destination, "it is inside .git");
}

function headOf(path: string): string {
  const head = Buffer.alloc(HEAD_BYTES);
  const file = openSync(path, "r");
  try {
    // Git or an editor may have added a BOM or changed the line ends.
    return new TextDecoder().decode(head.subarray(0, readSync(file, head))).replaceAll("\r\n", "\n");
  } finally {
    closeSync(file);
  }
}

function makeReal(destination: Destination, real: string): void {
  try {
    mkdirSync(real, { recursive: true });
    accessSync(real, constants.W_OK);
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    const isBlocked = code === "EEXIST" || code === "ENOTDIR";
    throw refusal(
      destination,
      isBlocked ? "a file is where a folder must be" : `the folder cannot be written to (${code})`,
    );
  }
}

/** Makes the folder if it is missing, and gives its real path. Throws `InputError` if it is not to be written to. */
export function prepareFolder(destination: Destination): string {
  const real = locate(destination, destination.path);
  refuseGitFolder(destination, real);
  makeReal(destination, real);
  return real;
}

/** The same for a file, whose folder it makes. Calling it early refuses a bad path before the work, not after. */
export function prepareFile(destination: Destination): string {
  const { root, path, signature } = destination;
  const real = join(locate(destination, dirname(resolve(path))), parse(resolve(path)).base);
  refuseGitFolder(destination, real);
  const entry = entryAt(real);
  if (entry && !entry.isFile()) {
    const kind = entry.isDirectory() ? "a folder" : entry.isSymbolicLink() ? "a link" : "no ordinary file";
    throw refusal(destination, `it is ${kind}`);
  }
  const isInOwnFolder = isInside(real, join(realPathOf(root) ?? root, OWN_FOLDER));
  // An empty file holds nothing to lose, and is what `mktemp` gives.
  if (entry && entry.size > 0 && !isInOwnFolder && !signature?.test(headOf(real))) {
    throw refusal(destination, "a file is there that Cupel did not write. Move it, or choose another name");
  }
  makeReal(destination, dirname(real));
  return real;
}

/** Writes the file whole or not at all. */
export async function writeSafely(destination: Destination, text: string): Promise<void> {
  await writeAtomically(prepareFile(destination), text);
}

/** Writes a file that becomes the user's, unless anything is at its path. Gives whether it did. */
export async function writeIfMissing(destination: Destination, text: () => string): Promise<boolean> {
  if (entryAt(resolve(destination.path))) return false;
  await writeSafely(destination, text());
  return true;
}
