/** Gets a compiler that is not on the machine yet: a native one through the user's forge, or else solc-js from npm. */

import { spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import crossSpawn from "cross-spawn";
import { renamePatiently } from "../../support/atomic-write.ts";
import { InputError } from "../../support/errors.ts";
import { unwritable, userCache } from "../cache.ts";
import { isFile } from "../files.ts";
import { NativeCompilers } from "./native.ts";
import { findProgram, trustedPath } from "./programs.ts";
import { bundledVersion } from "./versions.ts";

/** The path of a program, or of solc-js's `soljson.js`. */
export type Executable = { native: string } | { js: string };

/** Their first packages on npm were faulty: that of 0.8.7 holds solc 0.7.5. */
const REPUBLISHED = ["0.8.7", "0.8.14", "0.8.23"];
const FORGE_TIMEOUT_MS = 120_000;

type Progress = (message: string) => void;

export function obtainCompiler(version: string, root: string, progress: Progress): Executable {
  const installed = (): string | undefined => new NativeCompilers(root).find(version);
  const forge = installed() || isFile(solcJsPath(version)) ? undefined : findProgram("forge", root);
  if (forge) {
    progress(`Getting solc ${version} through forge`);
    inEmptyFolder((folder) => askForge(forge, version, folder));
  }
  const native = installed();
  return native ? { native } : { js: solcJs(version, progress, root) };
}

/** The path of that release's `soljson.js`. */
function solcJs(version: string, progress: Progress, root: string = process.cwd()): string {
  const path = solcJsPath(version);
  if (!isFile(path)) {
    progress(`Getting solc ${version} from npm`);
    inEmptyFolder((folder) => renamePatiently(askNpm(version, folder, root), path));
  }
  return path;
}

function solcJsPath(version: string): string {
  if (version === bundledVersion()) return createRequire(import.meta.url).resolve("solc/soljson.js");
  return userCache("solc", `soljson-${npmVersion(version)}.cjs`);
}

function npmVersion(version: string): string {
  return REPUBLISHED.includes(version) ? `${version}-fixed` : version;
}

/** Both tools obey config files in their working directory, and forge runs the programs that those name. */
function inEmptyFolder(work: (folder: string) => void): void {
  let folder: string;
  try {
    mkdirSync(userCache("solc"), { recursive: true });
    folder = mkdtempSync(userCache("solc", "download-"));
  } catch (error) {
    throw unwritable(error);
  }
  try {
    work(folder);
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

/** forge installs the compiler that a build asks for. */
function askForge(forge: string, version: string, folder: string): void {
  writeFileSync(join(folder, "foundry.toml"), '[profile.default]\nsrc = "."\n');
  writeFileSync(join(folder, "Empty.sol"), "contract Empty {}\n");
  spawnSync(forge, ["build", "--root", ".", "--use", version], {
    cwd: folder,
    stdio: "ignore",
    timeout: FORGE_TIMEOUT_MS,
  });
}

function askNpm(version: string, folder: string, root: string): string {
  writeFileSync(join(folder, "package.json"), "{}");
  const args = [
    "install",
    "--prefix",
    ".",
    "--ignore-scripts",
    "--no-audit",
    "--no-fund",
    `solc@${npmVersion(version)}`,
  ];
  // Windows spells it `Path`, and would take either of two spellings.
  const others = Object.entries(process.env).filter(([name]) => name.toUpperCase() !== "PATH");
  const env = { ...Object.fromEntries(others), PATH: trustedPath(root) };
  // There npm is a batch file, which Node starts only through a shell.
  const npm = crossSpawn.sync("npm", args, { cwd: folder, env, encoding: "utf8" });
  if (npm.status === 0) return join(folder, "node_modules/solc/soljson.js");
  const reason = npm.error
    ? "npm is not installed"
    : `npm failed with ${/code (\w+)/.exec(npm.stderr)?.[1] ?? npm.status}`;
  throw new InputError(
    `Cannot get solc ${version}: ${reason}. Check the version and the network, or install that solc natively.`,
  );
}
