/** What is compiled together, and what comes of it. */

import type { Artifact, Build, Unit } from "../build.ts";
import { digest } from "../cache.ts";
import type { SolcSettings } from "../compiler-settings.ts";
import type { Scan } from "../scan.ts";

export interface JobFile extends Pick<Scan, "contracts" | "imports"> {
  /** The name that solc knows it by. */
  name: string;
  /** From the project's root. */
  path: string;
  text: string;
  hash: string;
  isOwn: boolean;
  /** The names of the files that it imports. */
  importedNames: string[];
}

/** Inside a job, files and contracts go by solc's names. */
export interface Job {
  version: string;
  settings: SolcSettings;
  remappings: string[];
  /** They are sorted by name, and hold all that they import. */
  files: JobFile[];
  /** The contracts that must get bytecode, as `name:Contract`. */
  roots: string[];
  keepsSettings?: boolean;
}

export interface Compiled {
  artifacts: Artifact[];
  unit: Unit;
  literals: Build["literals"];
}

export type CompileProgress = (message: string) => void;

/** The file and the name in a contract's id. */
export function splitId(id: string): [file: string, contract: string] {
  const colon = id.lastIndexOf(":");
  return [id.slice(0, colon), id.slice(colon + 1)];
}

export class ImportGraph {
  readonly #files: Map<string, JobFile>;
  readonly #digests = new Map<string, string>();

  constructor(files: readonly JobFile[]) {
    this.#files = new Map(files.map((file) => [file.name, file]));
  }

  /** The files and all that they import, sorted by name. */
  closure(names: readonly string[]): JobFile[] {
    const seen = new Set(names);
    for (const name of seen) for (const imported of this.#files.get(name)?.importedNames ?? []) seen.add(imported);
    return [...this.#files.values()].filter(({ name }) => seen.has(name));
  }

  /** It changes with the file and with anything that the file imports. */
  digestOf(name: string): string {
    let known = this.#digests.get(name);
    if (known === undefined) {
      known = digest(
        JSON.stringify([name, this.closure([name]).map((file) => [file.name, file.hash, file.importedNames])]),
      );
      this.#digests.set(name, known);
    }
    return known;
  }
}
