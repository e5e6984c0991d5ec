/** From a path on the command line to a project and its config files. */

import { existsSync } from "node:fs";
import { dirname, extname, join, resolve } from "node:path";
import { InputError } from "../support/errors.ts";
import { CRYTIC_COMPILE_FILE, cryticCompileSchema } from "./config/crytic-compile.ts";
import { cupelSchema } from "./config/cupel.ts";
import type { EchidnaConfig } from "./config/echidna.ts";
import { readFoundryConfig } from "./config/foundry-file.ts";
import { readFoundryVariables } from "./config/foundry-variables.ts";
import { ECHIDNA_FILE, findIn, MEDUSA_FILE, nearestFuzzerFiles, readFuzzerConfigs } from "./config/fuzzer-files.ts";
import { check, fromJson, fromToml, readConfigText } from "./config/parse.ts";
import { ancestors, entriesOf, isFile, isFolder, isInside, relativePath, spelledPath } from "./files.ts";
import { hardhatFileIn, isProject } from "./markers.ts";
import type { Configs, Project } from "./project.ts";

const TOOLS_BY_EXTENSION: Record<string, Configs["chosen"]> = {
  ".yaml": "echidna",
  ".yml": "echidna",
  ".json": "medusa",
  ".toml": "foundry",
};
/** With these, Hardhat 3 selects its profiles. */
const HARDHAT_VARIABLES = ["HARDHAT_BUILD_PROFILE", "HARDHAT_TEST_PROFILE"];

export interface ProjectOptions {
  /** What `--config` names. */
  config?: string;
  /** Default: found from the path. */
  root?: string;
  /** Foundry's, or Hardhat's for tests. Default: `FOUNDRY_PROFILE` or `HARDHAT_TEST_PROFILE`. */
  profile?: string;
  /** The `variables` of an earlier run's Foundry config. They stand in for the environment's settings. */
  variables?: Readonly<Record<string, string>>;
  /** Echidna's mode, which wins over its file. Giving one chooses Echidna's rules. */
  testMode?: EchidnaConfig["testMode"];
}

/** `path` is a folder, a Solidity file or any other file in a project. */
export async function openProject(path: string, options: ProjectOptions = {}): Promise<Project> {
  const target = resolve(path);
  if (!existsSync(target)) throw new InputError(`${path} does not exist.`);
  const folder = isFolder(target) ? target : dirname(target);
  const root = options.root ? resolve(options.root) : findRoot(folder, folder !== target);
  const given = folder === target || target.endsWith(".sol") ? spelledPath(root, target) : "";
  const configs = await readConfigs(root, folder, options);
  if (configs.foundry) return { root, scope: given, kind: "foundry", configs };
  const hardhatFile = hardhatFileIn(root);
  if (hardhatFile) return withHardhat({ root, scope: given, kind: "hardhat", configs }, hardhatFile, options);
  return {
    root,
    scope: given === "" && !configs.echidna ? medusaTarget(root, configs) : given,
    kind: "plain",
    configs,
  };
}

async function withHardhat(project: Project, file: string, options: ProjectOptions): Promise<Project> {
  const { readHardhatConfig } = await import("./config/hardhat.ts");
  const [build, test] = HARDHAT_VARIABLES.map((name) => (options.variables ?? process.env)[name] || undefined);
  const { hardhat, tests } = await readHardhatConfig(project.root, file, { build, test: options.profile ?? test });
  if (build) tests.variables.HARDHAT_BUILD_PROFILE = build;
  return { ...project, hardhat, configs: { ...project.configs, foundry: tests } };
}

/** The file or folder that Medusa would compile, if it is in the project. */
function medusaTarget(root: string, { medusa }: Configs): string {
  const target = medusa?.values.compilation?.platformConfig?.target;
  const path = medusa && target ? resolve(root, dirname(medusa.path), target) : root;
  return isInside(path, root) && existsSync(path) ? relativePath(root, path) : "";
}

function findRoot(folder: string, forFile: boolean): string {
  const above: string[] = [];
  for (const candidate of ancestors(folder)) {
    if (isProject(candidate) || isFile(join(candidate, "cupel.toml"))) return candidate;
    above.push(candidate);
    if (existsSync(join(candidate, ".git"))) break;
  }
  // Echidna and Medusa are run from the folder that holds their config, often on a file below it.
  const configured = above
    .filter((candidate) => isInside(candidate, process.cwd()))
    .find((candidate) =>
      findIn(candidate, /^(remappings\.txt|crytic_compile\.config\.json)$/, ECHIDNA_FILE, MEDUSA_FILE),
    );
  if (configured || !forFile) return configured ?? folder;
  // A spec may have a folder of its own, beside the contracts.
  const holdsContracts = (candidate: string): boolean =>
    entriesOf(candidate).some(({ name }) => name.endsWith(".sol") || name === "contracts" || name === "src");
  return above.slice(0, 2).find(holdsContracts) ?? folder;
}

function textOf(root: string, file: string): [text: string, name: string] {
  const name = relativePath(root, file);
  return [readConfigText(file, name), name];
}

async function readConfigs(root: string, folder: string, options: ProjectOptions): Promise<Configs> {
  const configs: Configs = {};
  if (isFile(join(root, "cupel.toml"))) {
    const [text, name] = textOf(root, join(root, "cupel.toml"));
    configs.cupel = check(cupelSchema, fromToml(text, name), name, text);
  }

  const stated = configs.cupel?.values.config;
  const named =
    options.config === undefined ? stated && resolve(root, stated) : locateNamed(options.config, folder, root);
  if (named) {
    configs.chosen = TOOLS_BY_EXTENSION[extname(named).toLowerCase()];
    if (!configs.chosen || named.endsWith("cupel.toml")) {
      throw new InputError(
        `${options.config ?? stated} is not another fuzzer's config: give Echidna's .yaml, Medusa's .json or Foundry's .toml. ` +
          "A cupel.toml at the project's root is read without being named.",
      );
    }
  }
  const { chosen } = configs;
  configs.testMode = options.testMode;
  if (configs.testMode && chosen && chosen !== "echidna") {
    throw new InputError(`--test-mode is Echidna's flag, but ${options.config ?? stated} is not Echidna's config.`);
  }
  const files = named ? { [chosen ?? ""]: named } : nearestFuzzerFiles(root, folder);
  Object.assign(configs, await readFuzzerConfigs(root, files, configs.testMode));
  const crytic = [root, process.cwd()].map((base) => join(base, CRYTIC_COMPILE_FILE));
  const cryticFile = crytic.find((file) => isInside(file, root) && isFile(file));
  if (cryticFile) {
    const [text, name] = textOf(root, cryticFile);
    configs.cryticCompile = check(cryticCompileSchema, await fromJson(text, name), name, text);
  }

  const usual = join(root, "foundry.toml");
  if (chosen === "foundry" || isFile(usual) || process.env.FOUNDRY_CONFIG) {
    const variables = readFoundryVariables(root, options.variables);
    const file = named && chosen === "foundry" ? named : resolve(root, variables.configFile || usual);
    const profile = options.profile ?? variables.profile;
    configs.foundry = readFoundryConfig(root, relativePath(root, file), { ...variables, profile });
  }
  return configs;
}

/** From the working directory, as any argument; failing that, from the path that was given or from the root. */
function locateNamed(path: string, folder: string, root: string): string {
  const found = [process.cwd(), folder, root].map((base) => resolve(base, path)).find(isFile);
  if (!found) throw new InputError(`The config file ${path} does not exist.`);
  return found;
}
