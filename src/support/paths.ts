import { isAbsolute, relative, sep } from "node:path";

/** For absolute paths. It knows of drives, and of systems that ignore case. */
export function isInside(path: string, folder: string): boolean {
  const way = relative(folder, path);
  return way !== ".." && !way.startsWith(`..${sep}`) && !isAbsolute(way);
}
