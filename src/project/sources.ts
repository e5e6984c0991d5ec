/**
 * A project's Solidity files and their imports. Files are read afresh for every build, so nothing is stale; only their
 * scans are cached, by content. A file's name is its path from the root, and solc calls it the same, except
 * in a Hardhat project.
 */

import { realpathSync } from "node:fs";
import { dirname, join, posix, resolve } from "node:path";
import { InputError } from "../support/errors.ts";
import { packageFile } from "../support/package-files.ts";
import { digest, readEntry, writeEntry } from "./cache.ts";
import { ancestors, entriesOf, isFile, isWithin, lineAt, MIB, readText, relativePath, spelledPath } from "./files.ts";
import { isProject } from "./markers.ts";
import { Packages } from "./packages.ts";
import { formatRemapping, type Remapping, remap } from "./remappings.ts";
import { type Import, type Scan, scan } from "./scan.ts";
import type { Folders } from "./settings.ts";

export interface SourceFile extends Scan {
  name: string;
  text: string;
  hash: string;
}

/** Raise it when `scan` changes what it returns. */
const SCAN_FORMAT = 2;
const MAX_SOURCE_BYTES = 8 * MIB;
const MAX_ENTRIES = 200_000;
export const BUNDLED = "credible-std/";
const BUNDLED_IMPORT = /(?:^|\/)credible-std\/(?:src\/)?([\w/]+\.sol)$/;

export class Sources {
  /** Folders that `find` passed over, since their contracts need their own build settings. */
  readonly nestedProjects = new Set<string>();
  readonly #root: string;
  readonly #folders: Folders;
  readonly #files = new Map<string, SourceFile>();
  readonly #targets = new Map<SourceFile, (string | undefined)[]>();
  readonly #bundled = new Map<string, string>();
  readonly #scansEntry: string;
  readonly #scans: Record<string, [hash: string, scan: Scan]>;
  readonly #packages?: Packages;
  #scansChanged = false;
  readonly #overlay: Map<string, string>;

  constructor(root: string, folders: Folders, overlay: Readonly<Record<string, string>> = {}) {
    this.#overlay = new Map(Object.entries(overlay));
    this.#root = root;
    this.#folders = folders;
    this.#packages = folders.hardhat === 3 ? new Packages(root) : undefined;
    this.#scansEntry = `scans-${SCAN_FORMAT}-${digest(root)}`;
    this.#scans = readEntry(this.#scansEntry) ?? {};
  }

  async saveScans(): Promise<void> {
    if (this.#scansChanged) await writeEntry(this.#scansEntry, this.#scans);
    this.#scansChanged = false;
  }

  get(name: string): SourceFile {
    let source = this.#files.get(name);
    const overlaid = this.#overlay.get(name);
    if (!source && overlaid !== undefined) {
      source = { ...scan(overlaid), name, text: overlaid, hash: digest(overlaid) };
      this.#files.set(name, source);
    } else if (!source) {
      const text = readText(this.#bundled.get(name) ?? resolve(this.#root, name), name, MAX_SOURCE_BYTES);
      const hash = digest(text);
      if (this.#scans[name]?.[0] !== hash) {
        this.#scans[name] = [hash, scan(text)];
        this.#scansChanged = true;
      }
      source = { ...this.#scans[name][1], name, text, hash };
      this.#files.set(name, source);
    }
    return source;
  }

  has(name: string): boolean {
    return this.#overlay.has(name) || isFile(join(this.#root, name));
  }

  /** The project's own, as opposed to a dependency's. */
  isOwn(name: string): boolean {
    if (this.#bundled.has(name) || name.split("/").includes("node_modules")) return false;
    return !this.#folders.libs.some((lib) => posix.dirname(name).startsWith(`${lib}/`));
  }

  /** The Solidity files at or under these paths, without dependencies, build output and hidden folders. */
  find(paths: readonly string[]): SourceFile[] {
    const names = new Set<string>();
    let visited = 0;
    const visit = (folder: string, explicit: boolean): void => {
      for (const entry of entriesOf(join(this.#root, folder))) {
        if (++visited > MAX_ENTRIES) {
          throw new InputError(`The project holds over ${MAX_ENTRIES} files. Name the folder that has the contracts.`);
        }
        const name = posix.join(folder, entry.name);
        if (entry.name.startsWith(".") || entry.name === "node_modules") continue;
        if (!entry.isDirectory()) {
          if (name.endsWith(".sol") && isFile(join(this.#root, name))) names.add(name);
        } else if (explicit || !(this.#folders.generated.includes(name) || this.#folders.libs.includes(folder))) {
          if (!explicit && isProject(join(this.#root, name))) this.nestedProjects.add(name);
          else visit(name, explicit);
        }
      }
    };
    for (const path of paths) {
      if (isFile(join(this.#root, path))) names.add(path);
      else
        visit(
          path,
          this.#folders.libs.some((lib) => isWithin(path, lib)),
        );
    }
    return [...names].map((name) => this.get(name));
  }

  /** The file that each import means; `undefined` where there is none. */
  importsOf(source: SourceFile): (SourceFile | undefined)[] {
    let targets = this.#targets.get(source);
    if (!targets) {
      targets = source.imports.map(({ path }) => this.#locate(source.name, path));
      this.#targets.set(source, targets);
    }
    return targets.map((name) => (name === undefined ? undefined : this.get(name)));
  }

  /** The files and all that they import, sorted by name. */
  closure(roots: readonly SourceFile[]): SourceFile[] {
    const seen = new Set(roots);
    for (const source of seen) for (const target of this.importsOf(source)) if (target) seen.add(target);
    return [...seen].sort((a, b) => (a.name < b.name ? -1 : 1));
  }

  /** What solc calls a file. The name goes into the hash at the end of the code, so it is the one that Hardhat gives. */
  solcName(name: string): string {
    if (this.#bundled.has(name)) return name;
    if (this.#packages) return this.#packages.sourceName(this.#realPath(name));
    const inPackage = this.#folders.hardhat ? /^(?:\.\.\/)*node_modules\/(.*)/.exec(name)?.[1] : undefined;
    return inPackage === undefined || this.has(inPackage) ? name : inPackage;
  }

  /** The project's remappings, and one more for each import that solc would not find by them. */
  remappingsFor(sources: readonly SourceFile[]): string[] {
    const stated = this.#packages ? this.#packageRemappings(this.#packages, sources) : this.#folders.remappings;
    const extra = sources.flatMap((source) =>
      this.importsOf(source).flatMap((imported, index): Remapping[] => {
        if (!imported) throw this.#missing(source, source.imports[index]);
        const [context, target] = [this.solcName(source.name), this.solcName(imported.name)];
        const prefix = importedName(context, source.imports[index].path);
        return remap(stated, context, prefix) === target ? [] : [{ context, prefix, target }];
      }),
    );
    return [...stated, ...extra].map(formatRemapping);
  }

  /** Hardhat 3 compiles the whole project at once, with the remappings that any of its imports use. */
  #packageRemappings(packages: Packages, sources: readonly SourceFile[]): Remapping[] {
    const used = new Map<string, Remapping>();
    for (const source of this.closure([...sources, ...this.find(this.#folders.sources)])) {
      for (const { path } of source.imports.filter((entry) => !isRelative(entry.path))) {
        const found = packages.resolve(this.#realPath(source.name), path);
        if (found && isFile(found.file)) used.set(formatRemapping(found.remapping), found.remapping);
      }
    }
    return [...used].sort(([a], [b]) => (a < b ? -1 : 1)).map(([, remapping]) => remapping);
  }

  #realPath(name: string): string {
    const path = resolve(realpathSync.native(this.#root), name);
    return name.includes("node_modules") && isFile(path) ? realpathSync.native(path) : path;
  }

  #missing(source: SourceFile, { path, offset }: Import): InputError {
    const mapped = remap(this.#folders.remappings, source.name, importedName(source.name, path));
    const advice = isRelative(path)
      ? ""
      : BUNDLED_IMPORT.test(path)
        ? " Cupel's own credible-std has only the core: install phylaxsystems/credible-std, and remap credible-std/ to it."
        : " Install the project's dependencies (git submodule update --init --recursive, or npm install), or add a remapping.";
    const place = `${source.name}:${lineAt(source.text, offset)}`;
    return new InputError(
      `${place}: cannot find "${path}"${mapped === path || isRelative(path) ? "" : `, which stands for ${mapped}`}.${advice}`,
    );
  }

  #locate(importer: string, path: string): string | undefined {
    if (!this.#bundled.has(importer)) {
      for (const candidate of this.#candidates(importer, path)) {
        if (isFile(candidate) && this.#mayImport(candidate)) return this.#nameOf(candidate);
        if (this.#overlay.has(relativePath(this.#root, candidate))) return relativePath(this.#root, candidate);
      }
    }
    const inPackage = BUNDLED_IMPORT.exec(isRelative(path) ? posix.join(posix.dirname(importer), path) : path);
    if (!inPackage) return undefined;
    const name = BUNDLED + inPackage[1];
    const file = join(dirname(packageFile("package.json")), "solidity", name);
    if (!isFile(file)) return undefined;
    this.#bundled.set(name, file);
    return name;
  }

  *#candidates(importer: string, path: string): Generator<string> {
    const [root, folders] = [this.#root, this.#folders];
    const folder = dirname(resolve(root, importer));
    const inPackage = isRelative(path) ? undefined : this.#packages?.resolve(this.#realPath(importer), path);
    if (inPackage) yield join(root, relativePath(realpathSync.native(root), inPackage.file));
    const direct = isRelative(path) ? posix.join(posix.dirname(importer), path) : path;
    const mapped = remap(folders.remappings, importer, direct);
    yield resolve(root, mapped);
    if (isRelative(path)) return yield resolve(folder, path);
    for (const base of folders.includePaths) yield resolve(root, base, mapped);
    // Projects disagree on which of a library's folders its name stands for.
    for (const lib of folders.libs) {
      for (const folder of ["", "src/", "contracts/"]) yield resolve(root, lib, path.replace("/", `/${folder}`));
    }
    // A library's files may import from its own root, and a plain folder's from beside them.
    for (const base of ancestors(folder)) if (base.length > root.length) yield join(base, path);
    for (const start of [folder, realpathSync.native(folder)]) {
      for (const base of ancestors(start)) {
        yield join(base, "node_modules", mapped.replace(/^node_modules\//, ""));
        yield join(base, "node_modules", path);
        yield join(base, "node_modules", path.replace("/", "/src/"));
      }
    }
  }

  /** An error message quotes source lines, so an import of any other file could show the user's secrets. */
  #mayImport(path: string): boolean {
    return realpathSync.native(path).endsWith(".sol");
  }

  /** Package managers link one file into many places. It gets one name: that of the project's own link, if any. */
  #nameOf(path: string): string {
    const name = spelledPath(this.#root, path);
    const inPackage = /.*node_modules\/(.*)/.exec(name)?.[1];
    if (inPackage === undefined) return name;
    const real = realpathSync.native(path);
    const links = [...ancestors(this.#root)].map((base) => join(base, "node_modules", inPackage));
    const own = links.find((link) => isFile(link) && realpathSync.native(link) === real);
    return own ? relativePath(this.#root, own) : relativePath(realpathSync.native(this.#root), real);
  }
}

function isRelative(path: string): boolean {
  return /^\.\.?\//.test(path);
}

/** The name that solc looks up before remapping. Unlike a file system, it drops a `..` that has nothing to cancel. */
function importedName(importer: string, path: string): string {
  if (!isRelative(path)) return path;
  const segments = importer.split("/").slice(0, -1);
  for (const segment of path.split("/")) {
    if (segment === "..") segments.pop();
    else if (segment !== "." && segment !== "") segments.push(segment);
  }
  return segments.join("/");
}
