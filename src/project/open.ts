/** From a path on the command line to a project and its config files. */

import { existsSync } from "node:fs";
import { dirname, extname, join, resolve } from "node:path";
import { InputError } from "../support/errors.ts";
import { cupelSchema } from "./config/cupel.ts";
import { echidnaSchema } from "./config/echidna.ts";
import { readFoundryConfig } from "./config/foundry-file.ts";
import { medusaSchema } from "./config/medusa.ts";
import { check, fromJson, fromToml, fromYaml, readConfigText } from "./config/parse.ts";
import { entriesOf, isFile, isFolder, isWithin, relativePath } from "./files.ts";
import { hardhatFileIn, isProject } from "./markers.ts";
import type { Configs, Project } from "./project.ts";
import { ancestors } from "./sources.ts";

const ECHIDNA_FILE = /^\.?echidna([-_.]config)?\.ya?ml$/;
const MEDUSA_FILE = /^medusa\.json$/;
const PEERS_BY_EXTENSION: Record<string, Configs["chosen"]> = {
  ".yaml": "echidna",
  ".yml": "echidna",
  ".json": "medusa",
  ".toml": "foundry",
};

export interface OpenOptions {
  /** What `--config` names. */
  config?: string;
  /** Default: found from the path. */
  root?: string;
  /** Foundry's. Default: `FOUNDRY_PROFILE`. */
  profile?: string;
}

/** `path` is a folder, a Solidity file or any other file in a project. */
export async function openProject(path: string, options: OpenOptions = {}): Promise<Project> {
  const target = resolve(path);
  if (!existsSync(target)) throw new InputError(`${path} does not exist.`);
  const folder = isFolder(target) ? target : dirname(target);
  const root = options.root ? resolve(options.root) : findRoot(folder, folder !== target);
  const given = folder === target || target.endsWith(".sol") ? relativePath(root, target) : "";
  const configs = await readConfigs(root, folder, options);
  const kind = configs.foundry ? "foundry" : hardhatFileIn(root) ? "hardhat" : "plain";
  const scope = given === "" && kind === "plain" && !configs.echidna ? medusaTarget(root, configs) : given;
  return { root, scope, kind, configs };
}

/** The file or folder that Medusa would compile, if it is in the project. */
function medusaTarget(root: string, { medusa }: Configs): string {
  const target = medusa?.values.compilation?.platformConfig?.target;
  const path = medusa && target ? relativePath(root, resolve(root, dirname(medusa.path), target)) : "";
  return !path.startsWith("..") && existsSync(join(root, path)) ? path : "";
}

function findRoot(folder: string, forFile: boolean): string {
  const above: string[] = [];
  for (const candidate of ancestors(folder)) {
    if (isProject(candidate) || isFile(join(candidate, "cupel.toml"))) {
      return candidate;
    }
    above.push(candidate);
    if (existsSync(join(candidate, ".git"))) break;
  }
  // The peers are run from the folder that holds their config, often on a file below it.
  const reachable = above.filter((candidate) =>
    isWithin(relativePath("/", candidate), relativePath("/", process.cwd())),
  );
  const configured = reachable.find((candidate) => findIn(candidate, /^remappings\.txt$/, ECHIDNA_FILE, MEDUSA_FILE));
  if (configured || !forFile) return configured ?? folder;
  // A spec may have a folder of its own, beside the contracts.
  const holdsContracts = (candidate: string): boolean =>
    entriesOf(candidate).some(({ name }) => name.endsWith(".sol") || name === "contracts" || name === "src");
  return above.slice(0, 2).find(holdsContracts) ?? folder;
}

function findIn(folder: string, ...patterns: RegExp[]): string | undefined {
  const entry = entriesOf(folder).find(({ name }) => patterns.some((pattern) => pattern.test(name)));
  return entry && join(folder, entry.name);
}

async function readConfigs(root: string, folder: string, { config: flag, profile }: OpenOptions): Promise<Configs> {
  const configs: Configs = {};
  const read = (file: string): [text: string, name: string] => {
    const name = relativePath(root, file);
    return [readConfigText(file, name), name];
  };
  if (isFile(join(root, "cupel.toml"))) {
    const [text, name] = read(join(root, "cupel.toml"));
    configs.cupel = check(cupelSchema, fromToml(text, name), name, text);
  }

  const stated = configs.cupel?.values.config;
  const named = flag === undefined ? stated && resolve(root, stated) : locateNamed(flag, folder, root);
  if (named) {
    configs.chosen = PEERS_BY_EXTENSION[extname(named).toLowerCase()];
    if (!configs.chosen || named.endsWith("cupel.toml")) {
      throw new InputError(
        `${flag ?? stated} is not a peer's config: give Echidna's .yaml, Medusa's .json or Foundry's .toml. ` +
          "A cupel.toml at the project's root is read without being named.",
      );
    }
  }
  const inside = [...ancestors(folder)].filter((candidate) => candidate.length >= root.length);
  const fileOf = (peer: Configs["chosen"], pattern: RegExp): string | undefined => {
    if (named) return configs.chosen === peer ? named : undefined;
    return inside.map((candidate) => findIn(candidate, pattern)).find(Boolean);
  };

  const echidna = fileOf("echidna", ECHIDNA_FILE);
  if (echidna) {
    const [text, name] = read(echidna);
    configs.echidna = check(echidnaSchema, await fromYaml(text, name), name, text);
  }
  const medusa = fileOf("medusa", MEDUSA_FILE);
  if (medusa) {
    const [text, name] = read(medusa);
    configs.medusa = check(medusaSchema, await fromJson(text, name), name, text);
  }
  const foundry = named && configs.chosen === "foundry" ? named : join(root, "foundry.toml");
  if (foundry === named || isFile(foundry)) {
    const environment = { ...process.env, FOUNDRY_PROFILE: profile ?? process.env.FOUNDRY_PROFILE };
    configs.foundry = readFoundryConfig(root, relativePath(root, foundry), environment);
  }
  return configs;
}

/** From the working directory, as any argument; failing that, from the path that was given or from the root. */
function locateNamed(path: string, folder: string, root: string): string {
  const found = [process.cwd(), folder, root].map((base) => resolve(base, path)).find(isFile);
  if (!found) throw new InputError(`The config file ${path} does not exist.`);
  return found;
}
