/**
 * Imports by the rules of Hardhat 3. Every file belongs to an npm package, whose `exports` and `remappings.txt` files
 * apply. solc knows a file as `project/PATH` or `npm/NAME@VERSION/PATH`, and that name goes into the bytecode's hash.
 */

import { realpathSync } from "node:fs";
import { dirname, join, posix } from "node:path";
import { exports as resolveExports } from "resolve.exports";
import { ancestors, entriesOf, isFile, isInside, MIB, readManifest, readText, relativePath } from "./files.ts";
import { bestRemapping, parseRemapping, type Remapping } from "./remappings.ts";

interface Package {
  /** Absolute, with no link in it. */
  folder: string;
  /** What the names of its files begin with. */
  prefix: string;
  exports?: unknown;
  remappings?: OwnRemapping[];
}

/** Its context is a name for solc. Its target is too, unless it lies in another package. */
interface OwnRemapping extends Remapping {
  dependency?: string;
}

export interface PackageImport {
  /** Absolute. */
  file: string;
  /** What solc needs in order to find it. */
  remapping: Remapping;
}

/** forge-std is installed from git, and declares no exports. */
const FORGE_STD_EXPORTS = { "./src/*.sol": "./src/*.sol", "./*.sol": "./src/*.sol" };
const PACKAGE_PATH = /^((?:@[^/]+\/)?[^/]+)\/(.*)$/;

export class Packages {
  readonly #project: Package;
  readonly #byFolder = new Map<string, Package>();

  constructor(root: string) {
    this.#project = { folder: realpathSync.native(root), prefix: "project" };
    this.#byFolder.set(this.#project.folder, this.#project);
  }

  /** `file` is absolute, with no link in it. */
  sourceName(file: string): string {
    const { prefix, folder } = this.#ownerOf(file);
    return `${prefix}/${relativePath(folder, file)}`;
  }

  /** For a path that is not relative. The file need not exist. */
  resolve(importer: string, path: string): PackageImport | undefined {
    const from = this.#ownerOf(importer);
    from.remappings ??= readRemappings(from, "");
    const own = bestRemapping(from.remappings, this.sourceName(importer), path);
    if (own) {
      const to = own.dependency ? this.#dependency(from, own.dependency) : from;
      if (!to) return undefined;
      const file = join(to.folder, own.target + path.slice(own.prefix.length));
      return {
        file,
        remapping: { context: own.context, prefix: own.prefix, target: posix.join(to.prefix, own.target, "/") },
      };
    }
    const [, name, subpath] = PACKAGE_PATH.exec(path) ?? [];
    const to = name ? this.#dependency(from, name) : undefined;
    if (!to) return undefined;
    const exported = exportedPath(to, subpath);
    const [prefix, target] = exported === subpath ? [`${name}/`, ""] : [path, exported];
    return {
      file: join(to.folder, exported),
      remapping: { context: `${from.prefix}/`, prefix, target: `${to.prefix}/${target}` },
    };
  }

  #dependency(from: Package, name: string): Package | undefined {
    const manifest = [...ancestors(from.folder)]
      .map((base) => join(base, "node_modules", name, "package.json"))
      .find(isFile);
    return manifest ? this.#at(dirname(realpathSync.native(manifest))) : undefined;
  }

  #at(folder: string): Package {
    let found = this.#byFolder.get(folder);
    if (!found) {
      const { name, version, exports } = readManifest(join(folder, "package.json"));
      const isInMonorepo = !folder.includes("node_modules") && !isInside(folder, this.#project.folder);
      found = {
        folder,
        prefix: `npm/${name}@${isInMonorepo ? "local" : version}`,
        exports: exports ?? (name === "forge-std" ? FORGE_STD_EXPORTS : undefined),
      };
      this.#byFolder.set(folder, found);
    }
    return found;
  }

  /** The nearest package that is known or installed. */
  #ownerOf(file: string): Package {
    const isInstalled = (folder: string): boolean => /(^|[/\\])node_modules[/\\](@[^/\\]+[/\\])?[^/\\@]+$/.test(folder);
    const folder = [...ancestors(dirname(file))].find((place) => this.#byFolder.has(place) || isInstalled(place));
    return folder ? this.#at(folder) : this.#project;
  }
}

/** A file that the package does not export is looked for where it lies. */
function exportedPath({ exports }: Package, subpath: string): string {
  try {
    return resolveExports({ name: "", exports }, `./${subpath}`, { unsafe: true })?.[0].slice(2) ?? subpath;
  } catch {
    return subpath;
  }
}

/** Each `remappings.txt` of a package applies to the files in and below its folder. */
function readRemappings(owner: Package, folder: string): OwnRemapping[] {
  return entriesOf(join(owner.folder, folder)).flatMap((entry): OwnRemapping[] => {
    const name = posix.join(folder, entry.name);
    if (entry.isDirectory()) return /^(node_modules$|\.)/.test(entry.name) ? [] : readRemappings(owner, name);
    if (entry.name !== "remappings.txt") return [];
    const lines = readText(join(owner.folder, name), name, MIB).split("\n");
    return lines.flatMap((line, index): OwnRemapping[] => {
      if (/^\s*(#|\/\/|$)/.test(line)) return [];
      const written = parseRemapping(line, `${name}:${index + 1}`);
      const [prefix, target] = [written.prefix, written.target].map((part) => part.replace(/\/?$/, "/"));
      const context = written.context.startsWith("npm/")
        ? written.context
        : posix.join(owner.prefix, `${folder}/`, written.context);
      const installed = /^(?:\.\.?\/)*node_modules\/(.*)/.exec(target)?.[1];
      if (installed === undefined) return [{ context, prefix, target: posix.join(folder, target) }];
      const [, dependency, inside] = PACKAGE_PATH.exec(installed) ?? [];
      return dependency && installed !== prefix ? [{ context, prefix, target: inside, dependency }] : [];
    });
  });
}
