/** Native compilers that the user has installed: by forge, solc-select or Hardhat, or on the PATH. */

import { spawnSync } from "node:child_process";
import { homedir, tmpdir } from "node:os";
import { join } from "node:path";
import { entriesOf, isFile } from "../files.ts";
import { belongsToProject, findProgram } from "./programs.ts";

const VERSION = /\d+\.\d+\.\d+/;

/** Programs by version. None is inside the project, whose own programs are never run. */
export class NativeCompilers {
  readonly #root: string;
  #stored?: Map<string, string>;
  #onPath?: Map<string, string>;

  constructor(root: string) {
    this.#root = root;
  }

  versions(): string[] {
    return [...this.#inStores().keys(), ...this.#fromPath().keys()];
  }

  find(version: string): string | undefined {
    return this.#inStores().get(version) ?? this.#fromPath().get(version);
  }

  #inStores(): Map<string, string> {
    this.#stored ??= new Map(
      stores(this.#root).flatMap((store) =>
        entriesOf(store).flatMap(({ name }): [string, string][] => {
          const version = VERSION.exec(name)?.[0];
          const files = [`solc-${version}`, `solc-${version}.exe`, "solc.exe", ""];
          const program = files.map((file) => join(store, name, file)).find(isFile);
          if (!version || !program || /\.(js|json|work|zip)$/.test(name)) return [];
          // Hardhat leaves this mark where a compiler cannot run, as on Alpine or a Mac without Rosetta.
          return isFile(`${program}.does.not.work`) ? [] : [[version, program]];
        }),
      ),
    );
    return this.#stored;
  }

  #fromPath(): Map<string, string> {
    if (this.#onPath) return this.#onPath;
    const program = findProgram("solc", this.#root);
    const said =
      program && spawnSync(program, ["--version"], { cwd: tmpdir(), encoding: "utf8", timeout: 10_000 }).stdout;
    const version = /Version: (\d+\.\d+\.\d+)\+/.exec(said ?? "")?.[1];
    this.#onPath = new Map(program && version ? [[version, program]] : []);
    return this.#onPath;
  }
}

/** A later folder wins. */
function stores(root: string): string[] {
  const home = homedir();
  const { XDG_DATA_HOME, XDG_CACHE_HOME, APPDATA, LOCALAPPDATA, VIRTUAL_ENV } = process.env;
  const data = [XDG_DATA_HOME || join(home, ".local/share"), join(home, "Library/Application Support"), APPDATA];
  const hardhat =
    {
      darwin: join(home, "Library/Caches/hardhat-nodejs"),
      win32: join(LOCALAPPDATA || join(home, "AppData/Local"), "hardhat-nodejs/Cache"),
    }[process.platform as string] ?? join(XDG_CACHE_HOME || join(home, ".cache"), "hardhat-nodejs");
  const system =
    { darwin: "macosx-amd64", win32: "windows-amd64" }[process.platform as string] ??
    `linux-${process.arch === "arm64" ? "arm64" : "amd64"}`;
  // solc-select installs into the active Python environment, which may be one that came with the checkout.
  const python = VIRTUAL_ENV && !belongsToProject(VIRTUAL_ENV, root) ? [VIRTUAL_ENV] : [];
  return [
    ...["compilers-v2", "compilers-v3"].map((folder) => join(hardhat, folder, system)),
    ...[home, ...python].map((folder) => join(folder, ".solc-select/artifacts")),
    ...data.flatMap((folder) => (folder ? [join(folder, "svm")] : [])),
    join(home, ".svm"),
  ];
}
