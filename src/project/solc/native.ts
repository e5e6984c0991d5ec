/** Native compilers that the user has installed: by forge, solc-select or Hardhat, or on the PATH. */

import { spawnSync } from "node:child_process";
import { homedir, tmpdir } from "node:os";
import { join } from "node:path";
import { entriesOf, isFile } from "../files.ts";
import { findProgram } from "./programs.ts";

const VERSION = /\d+\.\d+\.\d+/;

/** Programs by version. None is inside the project, whose own programs are never run. */
export class NativeCompilers {
  private readonly root: string;
  private stored?: Map<string, string>;
  private onPath?: Map<string, string>;

  constructor(root: string) {
    this.root = root;
  }

  versions(): string[] {
    return [...this.inStores().keys(), ...this.fromPath().keys()];
  }

  find(version: string): string | undefined {
    return this.inStores().get(version) ?? this.fromPath().get(version);
  }

  private inStores(): Map<string, string> {
    this.stored ??= new Map(
      stores().flatMap((store) =>
        entriesOf(store).flatMap(({ name }): [string, string][] => {
          const version = VERSION.exec(name)?.[0];
          const program = [join(store, name, `solc-${version}`), join(store, name)].find(isFile);
          return version && program && !/\.(js|json|work)$/.test(name) ? [[version, program]] : [];
        }),
      ),
    );
    return this.stored;
  }

  private fromPath(): Map<string, string> {
    if (this.onPath) return this.onPath;
    const program = findProgram("solc", this.root);
    const said =
      program && spawnSync(program, ["--version"], { cwd: tmpdir(), encoding: "utf8", timeout: 10_000 }).stdout;
    const version = /Version: (\d+\.\d+\.\d+)\+/.exec(said ?? "")?.[1];
    this.onPath = new Map(program && version ? [[version, program]] : []);
    return this.onPath;
  }
}

function stores(): string[] {
  const home = homedir();
  const { XDG_DATA_HOME, XDG_CACHE_HOME, APPDATA } = process.env;
  const data = [XDG_DATA_HOME || join(home, ".local/share"), join(home, "Library/Application Support"), APPDATA];
  const hardhat = [XDG_CACHE_HOME || join(home, ".cache"), join(home, "Library/Caches")].flatMap((cache) =>
    ["linux-amd64", "linux-arm64", "macosx-amd64"].map((system) => join(cache, "hardhat-nodejs/compilers-v2", system)),
  );
  return [
    ...hardhat,
    join(home, ".solc-select/artifacts"),
    ...data.flatMap((folder) => (folder ? [join(folder, "svm")] : [])),
    join(home, ".svm"),
  ];
}
