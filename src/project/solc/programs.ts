import { realpathSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, isAbsolute, join } from "node:path";
import { isFile, isInside } from "../files.ts";

/** In the home folder, everything that the user installed would count as the project's, so there nothing does. */
export function belongsToProject(path: string, root: string): boolean {
  return !isInside(homedir(), root) && [root, realpathSync(root)].some((base) => isInside(path, base));
}

/** The PATH without what a project can put there: npx and npm scripts add its node_modules/.bin. */
export function trustedPath(root: string): string {
  return (process.env.PATH ?? "")
    .split(delimiter)
    .filter((folder) => isAbsolute(folder) && !folder.includes("node_modules") && !belongsToProject(folder, root))
    .join(delimiter);
}

/** A program that the user installed, as opposed to one of the project's. */
export function findProgram(name: string, root: string): string | undefined {
  const file = process.platform === "win32" ? `${name}.exe` : name;
  const folders = trustedPath(root).split(delimiter).filter(Boolean);
  return folders.map((folder) => join(folder, file)).find(isFile);
}
