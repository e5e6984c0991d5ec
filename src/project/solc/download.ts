/** Finds solc-js in a given version, getting it from npm the first time. */

import { spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { InputError } from "../../support/errors.ts";
import { unwritable, userCache } from "../cache.ts";
import { isFile } from "../files.ts";
import { bundledVersion } from "./versions.ts";

/** The path of the compiler's `soljson.js`. */
export function solcJs(version: string, progress: (message: string) => void): string {
  if (version === bundledVersion()) return createRequire(import.meta.url).resolve("solc/soljson.js");
  const path = userCache("solc", `soljson-${version}.cjs`);
  if (isFile(path)) return path;
  progress(`Getting solc ${version} from npm`);
  let folder: string;
  try {
    mkdirSync(dirname(path), { recursive: true });
    folder = mkdtempSync(join(dirname(path), "download-"));
  } catch (error) {
    throw unwritable(error);
  }
  try {
    // A package of its own keeps npm from reading any project's .npmrc.
    writeFileSync(join(folder, "package.json"), "{}");
    const args = ["install", "--prefix", ".", "--ignore-scripts", "--no-audit", "--no-fund", `solc@${version}`];
    const npm = spawnSync("npm", args, { cwd: folder, encoding: "utf8", shell: process.platform === "win32" });
    if (npm.status !== 0) {
      const reason = npm.error
        ? "npm is not installed"
        : `npm failed with ${/code (\w+)/.exec(npm.stderr)?.[1] ?? npm.status}`;
      throw new InputError(
        `Cannot get solc ${version}: ${reason}. Check the version and the network, or install that solc natively.`,
      );
    }
    renameSync(join(folder, "node_modules/solc/soljson.js"), path);
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
  return path;
}
