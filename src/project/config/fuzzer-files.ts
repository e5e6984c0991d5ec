/** Finds and reads Echidna's and Medusa's config files. */

import { basename, dirname, join, resolve } from "node:path";
import { InputError } from "../../support/errors.ts";
import { ancestors, entriesOf, isInside, relativePath } from "../files.ts";
import type { Configs, Outline, Project } from "../project.ts";
import { echidnaSchema } from "./echidna.ts";
import { medusaSchema } from "./medusa.ts";
import { check, fromJson, fromYaml, readConfigText } from "./parse.ts";

export const ECHIDNA_FILE = /^\.?echidna([-_.]config)?\.ya?ml$/;
export const MEDUSA_FILE = /^medusa\.json$/;

/** The paths are absolute. */
export interface FuzzerFiles {
  echidna?: string;
  medusa?: string;
}

export function findIn(folder: string, ...patterns: RegExp[]): string | undefined {
  const entry = entriesOf(folder).find(({ name }) => patterns.some((pattern) => pattern.test(name)));
  return entry && join(folder, entry.name);
}

/** Each is the nearest one from the folder up to the root. */
export function nearestFuzzerFiles(root: string, folder: string): FuzzerFiles {
  const inside = [...ancestors(folder)].filter((candidate) => isInside(candidate, root));
  const nearest = (pattern: RegExp): string | undefined => inside.map((place) => findIn(place, pattern)).find(Boolean);
  return { echidna: nearest(ECHIDNA_FILE), medusa: nearest(MEDUSA_FILE) };
}

/** A mode from the command line chooses Echidna's rules, with or without a file. */
export async function readFuzzerConfigs(
  root: string,
  files: FuzzerFiles,
  testMode: Configs["testMode"],
): Promise<Pick<Configs, "echidna" | "medusa">> {
  const configs: Configs = {};
  if (files.echidna) {
    const name = relativePath(root, files.echidna);
    const text = readConfigText(files.echidna, name);
    configs.echidna = check(echidnaSchema, await fromYaml(text, name), name, text);
  }
  if (testMode) {
    const { path = "--test-mode", values, ignored = [] } = configs.echidna ?? {};
    return { echidna: { path, values: { ...values, testMode }, ignored } };
  }
  if (files.medusa) {
    const name = relativePath(root, files.medusa);
    const text = readConfigText(files.medusa, name);
    configs.medusa = check(medusaSchema, await fromJson(text, name), name, text);
  }
  return configs;
}

const ECHIDNA_KEY = new RegExp(`^(${Object.keys(echidnaSchema.known).join("|")})\\s*:`, "m");

function stemOf(file: string): string {
  return basename(file).split(".")[0];
}

/** Whose config a file of any name is, by its keys. */
function ownerOf(file: string): keyof FuzzerFiles | undefined {
  try {
    if (/\.ya?ml$/.test(file)) return ECHIDNA_KEY.test(readConfigText(file, file)) ? "echidna" : undefined;
    return file.endsWith(".json") && /"fuzzing"\s*:/.test(readConfigText(file, file)) ? "medusa" : undefined;
  } catch (error) {
    if (error instanceof InputError) return undefined;
    throw error;
  }
}

/** The configs that lie beside a project's harnesses. They replace the project's, unless `--config` named that. */
export class NearbyConfigs {
  readonly #project: Project;
  readonly #listings = new Map<string, string[]>();
  readonly #loneFiles = new Map<string, FuzzerFiles | undefined>();
  readonly #projects = new Map<string, Project>();

  constructor(project: Project) {
    this.#project = project;
  }

  /** The project as that contract sees it. Contracts that share their files get the same object. */
  async projectOf(contract: Outline): Promise<Project> {
    const { root, configs } = this.#project;
    const files = configs.chosen
      ? undefined
      : (this.#namedAfter(contract) ?? this.#alone(contract) ?? this.#usual(contract));
    if (!files) return this.#project;
    const key = JSON.stringify(files);
    if (!this.#projects.has(key)) {
      const { echidna, medusa } = await readFuzzerConfigs(root, files, configs.testMode);
      this.#projects.set(key, { ...this.#project, configs: { ...configs, echidna, medusa } });
    }
    return this.#projects.get(key) as Project;
  }

  /** Files of other names that hold a config, in the root, and in and just below the contract's folder. */
  unused({ path }: Outline): string[] {
    const { root } = this.#project;
    const folder = dirname(resolve(root, path));
    const below = entriesOf(folder).filter((entry) => entry.isDirectory() && /conf/i.test(entry.name));
    const folders = new Set([folder, ...below.map(({ name }) => join(folder, name)), root]);
    return [...folders]
      .flatMap((place) => this.#filesIn(place).filter(ownerOf))
      .map((file) => relativePath(root, file));
  }

  /** `Tester.yaml` or `Tester.medusa.json`, after the contract or its file. */
  #namedAfter({ name, path }: Outline): FuzzerFiles | undefined {
    const folder = dirname(resolve(this.#project.root, path));
    const files = this.#filesIn(folder).filter((file) => [name, stemOf(path)].includes(stemOf(file)));
    const [echidna, medusa] = ["echidna", "medusa"].map((tool) => files.find((file) => ownerOf(file) === tool));
    return echidna || medusa ? { echidna, medusa } : undefined;
  }

  /** A file of any name that is the only one for its tool in the contract's folder. In the root it could be anyone's. */
  #alone({ path }: Outline): FuzzerFiles | undefined {
    const folder = dirname(resolve(this.#project.root, path));
    if (!this.#loneFiles.has(folder)) {
      const files = isInside(this.#project.root, folder) ? [] : this.#filesIn(folder);
      const hasUsual = files.some((file) => ECHIDNA_FILE.test(basename(file)) || MEDUSA_FILE.test(basename(file)));
      // A file that is named after a Solidity file belongs to that one.
      const stems = entriesOf(folder).flatMap(({ name }) => (name.endsWith(".sol") ? stemOf(name) : []));
      const [echidna, medusa] = ["echidna", "medusa"].map((tool) => {
        const own = hasUsual ? [] : files.filter((file) => !stems.includes(stemOf(file)) && ownerOf(file) === tool);
        return own.length === 1 ? own[0] : undefined;
      });
      this.#loneFiles.set(folder, echidna || medusa ? { echidna, medusa } : undefined);
    }
    return this.#loneFiles.get(folder);
  }

  /** The files of the nearest folder that has either, below the one that the project was opened at. */
  #usual({ path }: Outline): FuzzerFiles | undefined {
    const { root, scope } = this.#project;
    for (const folder of ancestors(dirname(resolve(root, path)))) {
      if (!isInside(folder, root) || isInside(resolve(root, scope), folder)) break;
      const [echidna, medusa] = [ECHIDNA_FILE, MEDUSA_FILE].map((pattern) =>
        this.#filesIn(folder).find((file) => pattern.test(basename(file))),
      );
      if (echidna || medusa) return { echidna, medusa };
    }
    return undefined;
  }

  #filesIn(folder: string): string[] {
    let files = this.#listings.get(folder);
    if (!files) {
      files = entriesOf(folder).flatMap(({ name }) => (/\.(ya?ml|json)$/.test(name) ? join(folder, name) : []));
      this.#listings.set(folder, files);
    }
    return files;
  }
}
