/** Checks, before the work starts, that its results can be written and would replace nothing of the user's own. */

import { access, constants, mkdir } from "node:fs/promises";
import { dirname } from "node:path";
import { isFolder } from "../project/files.ts";
import { InputError } from "../support/errors.ts";

/** As in `cupel fuzz --html Vault.sol`, where the flag was taken for a switch. */
const SOURCE_OR_CONFIG = /\.(sol|[cm]?[jt]s|toml|ya?ml)$|\bmedusa\.json$/i;

/** `folder` is made if it is missing. */
export async function requireFolder(flag: string, path: string, folder: string = path): Promise<void> {
  try {
    await mkdir(folder, { recursive: true });
    await access(folder, constants.W_OK);
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    const isBlocked = code === "EEXIST" || code === "ENOTDIR";
    const cause = isBlocked ? "a file is where a folder must be" : `the folder cannot be written to (${code})`;
    throw new InputError(`Cannot write ${flag} ${path}: ${cause}.`);
  }
}

export async function requireReportFile(flag: string, path: string): Promise<void> {
  if (isFolder(path)) throw new InputError(`Cannot write ${flag} ${path}: it is a folder.`);
  if (SOURCE_OR_CONFIG.test(path)) {
    throw new InputError(
      `Cannot write ${flag} ${path}: that is a source or a config. ${flag} takes the report's name.`,
    );
  }
  await requireFolder(flag, path, dirname(path));
}
