/** Remappings: as solc applies them, and as Foundry gathers them. */

import { join, posix, resolve } from "node:path";
import { InputError } from "../support/errors.ts";
import { readLibraryConfig } from "./config/foundry-file.ts";
import { entriesOf, isFile, isFolder, MIB, readText, relativePath } from "./files.ts";

export interface Remapping {
  context: string;
  prefix: string;
  target: string;
}

const NO_SOURCES = /^(\..*|lib|node_modules|tests?|demo)$/;
const MAX_LIBRARY_DEPTH = 4;

export function parseRemapping(text: string, place: string): Remapping {
  const match = /^(?:([^:=]*):)?([^=]+)=(.*)$/.exec(text.trim());
  if (!match) throw new InputError(`${place}: "${text}" is not a remapping. Write it as prefix=path.`);
  return { context: match[1] ?? "", prefix: match[2].trim(), target: match[3].trim() };
}

export function formatRemapping({ context, prefix, target }: Remapping): string {
  return `${context && `${context}:`}${prefix}=${target}`;
}

export function remap(remappings: readonly Remapping[], importer: string, path: string): string {
  const best = bestRemapping(remappings, importer, path);
  return best ? best.target + path.slice(best.prefix.length) : path;
}

/** The longest context wins, then the longest prefix. */
export function bestRemapping<T extends Remapping>(
  remappings: readonly T[],
  importer: string,
  path: string,
): T | undefined {
  let best: T | undefined;
  for (const candidate of remappings) {
    if (!path.startsWith(candidate.prefix) || !importer.startsWith(candidate.context)) continue;
    const lead =
      best && (candidate.context.length - best.context.length || candidate.prefix.length - best.prefix.length);
    if (lead === undefined || lead >= 0) best = candidate;
  }
  return best;
}

/** The `remappings.txt` of a folder, with targets made relative to the root. */
export function readRemappingsFile(root: string, folder = ""): Remapping[] {
  const name = posix.join(folder, "remappings.txt");
  if (!isFile(join(root, name))) return [];
  return readText(join(root, name), name, MIB)
    .split("\n")
    .flatMap((line, index) =>
      /^\s*(#|\/\/|$)/.test(line) ? [] : [rebase(root, folder, parseRemapping(line, `${name}:${index + 1}`))],
    );
}

/** Foundry reads both sides as folders, unless they name a file. */
export function rebase(root: string, folder: string, { context, prefix, target }: Remapping): Remapping {
  const asFolder = (path: string): string => (/(\/|\.sol)$|^$/.test(path) ? path : `${path}/`);
  return {
    context: context && posix.join(folder, context),
    prefix: asFolder(prefix),
    target: asFolder(relativePath(root, resolve(root, folder, target))),
  };
}

/** Earlier ones win. */
export function withoutRepeats(remappings: readonly Remapping[]): Remapping[] {
  const byKey = new Map<string, Remapping>();
  for (const remapping of remappings) {
    const key = `${remapping.context}:${remapping.prefix}`;
    if (!byKey.has(key)) byKey.set(key, remapping);
  }
  return [...byKey.values()];
}

/**
 * One remapping for each library, nested ones included, and those that the libraries declare themselves. The nearest
 * library wins, and none may shadow one of `stated` or of the project's own `folders`.
 */
export function detectRemappings(
  root: string,
  libs: readonly string[],
  stated: readonly Remapping[],
  folders: readonly string[],
): Remapping[] {
  const found = libs.flatMap((lib) => librariesIn(root, lib, 1));
  const depth = ({ target }: Remapping): number => target.split("/").length;
  const taken = stated.filter(({ context }) => context === "").map(({ prefix }) => prefix);
  return withoutRepeats(found.sort((a, b) => depth(a) - depth(b)))
    .filter(({ prefix }) => !taken.some((other) => prefix.startsWith(other)) && !folders.includes(prefix.slice(0, -1)))
    .sort((a, b) => (formatRemapping(a) < formatRemapping(b) ? -1 : 1));
}

function librariesIn(root: string, lib: string, depth: number): Remapping[] {
  // Packages are found by name when they are imported.
  if (depth > MAX_LIBRARY_DEPTH || posix.basename(lib) === "node_modules") return [];
  return entriesOf(join(root, lib)).flatMap(({ name }) => {
    const folder = posix.join(lib, name);
    const inside = entriesOf(join(root, folder)).map((entry) => entry.name);
    if (name.startsWith(".") || inside.length === 0) return [];
    const declared = declaredBy(root, folder);
    const sources = sourcesOf(root, folder, declared.src);
    const own = { context: "", prefix: `${name}/`, target: `${posix.join(folder, sources)}/` };
    return [own, ...declared.remappings, ...librariesIn(root, `${folder}/lib`, depth + 1)];
  });
}

/** As Foundry sees it: `contracts` counts only when a library has no other sources. */
function sourcesOf(root: string, folder: string, declared: string | undefined): string {
  const has = (name: string): boolean => isFolder(join(root, folder, name));
  if (declared && !["contracts", "lib"].includes(declared) && has(declared)) return declared;
  if (holdsSolidity(join(root, folder, "src"))) return "src";
  return has("contracts") && !holdsSolidity(join(root, folder), "contracts") ? "contracts" : "";
}

function holdsSolidity(folder: string, except?: string): boolean {
  return entriesOf(folder).some((entry) =>
    entry.isDirectory()
      ? entry.name !== except && !NO_SOURCES.test(entry.name) && holdsSolidity(join(folder, entry.name))
      : entry.name.endsWith(".sol"),
  );
}

function declaredBy(root: string, folder: string): { src?: string; remappings: Remapping[] } {
  const path = posix.join(folder, "foundry.toml");
  if (!isFile(join(root, path))) return { remappings: [] };
  try {
    const { src, remappings = [] } = readLibraryConfig(root, path);
    const listed = remappings.map((text) => rebase(root, folder, parseRemapping(text, path)));
    return { src, remappings: [...readRemappingsFile(root, folder), ...listed] };
  } catch (error) {
    // A dependency's broken config is not the user's to fix; an import that needed it is reported instead.
    if (error instanceof InputError) return { remappings: [] };
    throw error;
  }
}
