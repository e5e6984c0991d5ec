/**
 * The Solidity files of another revision of a project: a folder, or a commit. A checkout's git config can name programs,
 * so only git's plumbing runs in it, which applies no filter, hook or driver.
 */

import { spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, posix } from "node:path";
import { InputError } from "../support/errors.ts";
import { entriesOf, isFile, MIB, plainText } from "./files.ts";
import { findProgram } from "./solc/programs.ts";

/** Text by path from the project's root, as `readText` would give it. */
export type SourceTexts = Map<string, string>;

const MAX_GIT_OUTPUT = 1024 * MIB;
const GIT_SETTINGS = ["-c", "core.fsmonitor=", "-c", "protocol.allow=never"];

function git(root: string, args: string[], { cwd = root, input = "" } = {}): { ok: boolean; output: Buffer } {
  const program = findProgram("git", root);
  if (!program) throw new InputError("git is not installed, and a revision cannot be read without it.");
  const env = { ...process.env, GIT_NO_LAZY_FETCH: "1" };
  const ran = spawnSync(program, [...GIT_SETTINGS, ...args], { cwd, env, input, maxBuffer: MAX_GIT_OUTPUT });
  if (ran.error) throw new InputError(`git could not be run: ${ran.error.message}`);
  return { ok: ran.status === 0, output: ran.stdout };
}

/** The commit's hash; undefined if `reference` names none, or the project is in no repository. */
export function findCommit(root: string, reference: string): string | undefined {
  const { ok, output } = git(root, ["rev-parse", "--verify", "--quiet", "--end-of-options", `${reference}^{commit}`]);
  return ok ? output.toString().trim() : undefined;
}

/** Where the present branch left the history of `commit`, which is what a pull request is compared with. */
export function branchPoint(root: string, commit: string): string {
  const { ok, output } = git(root, ["merge-base", commit, "HEAD"]);
  return ok ? output.toString().trim() : commit;
}

/** Submodules are no part of a commit. */
export function sourcesAtCommit(root: string, commit: string): SourceTexts {
  const listing = git(root, ["ls-tree", "-r", "-z", commit]).output.toString();
  const files = [...listing.matchAll(/100\d+ blob (\w+)\t([^\0]*\.sol)\0/g)];
  const { ok, output } = git(root, ["cat-file", "--batch"], { input: files.map(([, blob]) => `${blob}\n`).join("") });
  let at = 0;
  return new Map(
    files.map(([, , path]) => {
      const start = output.indexOf("\n", at) + 1;
      const size = Number(output.toString("latin1", at, start).split(" ")[2]);
      if (!ok || Number.isNaN(size)) throw new InputError(`The repository does not hold ${path} as of ${commit}.`);
      at = start + size + 1;
      return [path, plainText(output.subarray(start, start + size))];
    }),
  );
}

export function sourcesInFolder(folder: string): SourceTexts {
  const texts: SourceTexts = new Map();
  const visit = (inside: string): void => {
    for (const entry of entriesOf(join(folder, inside))) {
      const path = posix.join(inside, entry.name);
      if (entry.name.startsWith(".") || entry.name === "node_modules") continue;
      if (entry.isDirectory()) visit(path);
      else if (path.endsWith(".sol") && isFile(join(folder, path))) {
        texts.set(path, plainText(readFileSync(join(folder, path))));
      }
    }
  };
  visit("");
  return texts;
}

/** For each file of `after`, the numbers of its lines that `before` does not have. */
export function changedLines(root: string, before: SourceTexts, after: SourceTexts): Map<string, Set<number>> {
  const paths = [...after.keys()].filter((path) => before.get(path) !== after.get(path));
  const changed = new Map(paths.map((path) => [path, new Set<number>()]));
  const cwd = mkdtempSync(join(tmpdir(), "cupel-"));
  try {
    for (const [side, texts] of Object.entries({ before, after })) {
      mkdirSync(join(cwd, side));
      for (const [index, path] of paths.entries()) writeFileSync(join(cwd, side, String(index)), texts.get(path) ?? "");
    }
    const flags = ["--no-index", "--no-ext-diff", "--no-color", "--no-prefix", "--text", "--unified=0"];
    const patch = git(root, ["diff", ...flags, "--inter-hunk-context=0", "before", "after"], { cwd }).output.toString();
    let lines: Set<number> | undefined;
    for (const [, index, first, count = "1"] of patch.matchAll(
      /^(?:diff --git before\/(\d+)|@@ \S+ \+(\d+)(?:,(\d+))?)/gm,
    )) {
      if (index !== undefined) lines = changed.get(paths[Number(index)]);
      else for (let line = 0; line < Number(count); line++) lines?.add(Number(first) + line);
    }
    return changed;
  } finally {
    rmSync(cwd, { recursive: true, force: true });
  }
}
