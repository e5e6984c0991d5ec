import { realpathSync } from "node:fs";
import { delimiter, isAbsolute, join } from "node:path";
import { isFile, isWithin, relativePath } from "../files.ts";

/** The PATH without what a project can put there: npx and npm scripts add its node_modules/.bin. */
export function trustedPath(root: string): string {
  const project = relativePath("/", realpathSync(root));
  return (process.env.PATH ?? "")
    .split(delimiter)
    .filter((folder) => isAbsolute(folder) && !folder.includes("node_modules"))
    .filter((folder) => ![project, relativePath("/", root)].some((base) => isWithin(relativePath("/", folder), base)))
    .join(delimiter);
}

/** A program that the user installed, as opposed to one of the project's. */
export function findProgram(name: string, root: string): string | undefined {
  const file = process.platform === "win32" ? `${name}.exe` : name;
  const folders = trustedPath(root).split(delimiter).filter(Boolean);
  return folders.map((folder) => join(folder, file)).find(isFile);
}
