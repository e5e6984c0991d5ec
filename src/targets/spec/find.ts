import { join, posix } from "node:path";
import { entriesOf, isFile } from "../../project/files.ts";
import type { Project } from "../../project/project.ts";

export const SPEC_FILE = /\.cupel\.[cm]?[jt]s$/;

const NOT_SEARCHED = /^(\..*|node_modules)$/;
const NOT_SEARCHED_AT_ROOT = /^(lib|dependencies|out|cache|artifacts|broadcast)$/;
const PROJECT_FILE = /^(foundry\.toml|cupel\.toml|hardhat\.config\.[cm]?[jt]s)$/;

/** The specs in the project's scope, relative to its root. Those of dependencies and of inner projects are left out. */
export function findSpecs({ root, scope }: Project): string[] {
  const search = (folder: string): string[] => {
    const entries = entriesOf(join(root, folder));
    if (folder !== scope && entries.some(({ name }) => PROJECT_FILE.test(name))) return [];
    return entries.flatMap((entry) => {
      const path = posix.join(folder, entry.name);
      if (NOT_SEARCHED.test(entry.name) || NOT_SEARCHED_AT_ROOT.test(path)) return [];
      if (entry.isDirectory()) return search(path);
      return SPEC_FILE.test(entry.name) && isFile(join(root, path)) ? [path] : [];
    });
  };
  return search(scope);
}
