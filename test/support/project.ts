import {
  cpSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  realpathSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { basename, dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { afterAll } from "vitest";

export const repository = fileURLToPath(new URL("../..", import.meta.url));

const scratchFolders: string[] = [];
afterAll(() => {
  for (const folder of scratchFolders.splice(0)) rmSync(folder, { recursive: true, force: true });
});

/**
 * A temporary project whose path has a space and an accent: a copy of a fixture (relative to the repository), or the
 * given files. The repository's npm packages resolve from it. It is removed after the test file.
 */
export function tempProject(source: string | Record<string, string>): string {
  const scratch = realpathSync(mkdtempSync(join(tmpdir(), "cupel-")));
  scratchFolders.push(scratch);
  symlinkSync(join(repository, "node_modules"), join(scratch, "node_modules"), "junction");
  const root = join(scratch, "my projét");
  mkdirSync(root);
  if (typeof source === "string") {
    const from = source.startsWith("/") ? source : join(repository, source);
    cpSync(from, root, { recursive: true, filter: (path) => basename(path) !== ".cupel" });
  } else {
    writeFiles(root, source);
  }
  return root;
}

export function writeFiles(root: string, files: Record<string, string>) {
  for (const [path, text] of Object.entries(files)) {
    mkdirSync(dirname(join(root, path)), { recursive: true });
    writeFileSync(join(root, path), text);
  }
}

/** Replaces the first occurrence of a text in a file, which must have it. */
export function edit(root: string, path: string, from: string, to: string) {
  const text = readFileSync(join(root, path), "utf8");
  if (!text.includes(from)) throw new Error(`${path} does not contain ${JSON.stringify(from)}`);
  writeFileSync(
    join(root, path),
    text.replace(from, () => to),
  );
}
