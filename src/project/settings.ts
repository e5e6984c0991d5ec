/** Where a project keeps its files and how it compiles them, whichever tool it was set up for. */

import { join, posix, resolve } from "node:path";
import { InputError } from "../support/errors.ts";
import type { CompilerProfile, Compilers } from "./compiler-settings.ts";
import { cryticOptions } from "./config/crytic-compile.ts";
import { foundryCompilers, foundryEvmVersion } from "./config/foundry-compilers.ts";
import { isFile, isFolder, relativePath, spelledPath } from "./files.ts";
import { globMatcher } from "./patterns.ts";
import type { Project } from "./project.ts";
import {
  detectRemappings,
  parseRemapping,
  type Remapping,
  readRemappingsFile,
  rebase,
  remap,
  withoutRepeats,
} from "./remappings.ts";

/** Paths are relative to the root. */
export interface Folders {
  /** Where contracts are looked for when no path narrows it. */
  sources: string[];
  /** Its contracts can be named, but are not searched for harnesses. */
  scripts: string;
  libs: string[];
  includePaths: string[];
  generated: string[];
  remappings: Remapping[];
  /** The Hardhat whose rules give solc the names of files, and in 3 resolve imports. */
  hardhat?: 2 | 3;
  /** By Foundry's `skip`. */
  isSkipped(path: string): boolean;
}

export interface Settings {
  folders: Folders;
  compilers: Compilers;
  /** What the user must hear about these settings. */
  warnings: string[];
}

const GENERATED = ["out", "cache", "artifacts", "broadcast", "crytic-export", "typechain-types"];

const UNREADABLE_HARDHAT =
  "The Hardhat config does not state its compiler in plain values, so the pragmas decide. Set [build] in cupel.toml to choose.";

export function settingsOf(project: Project): Settings {
  const { kind, configs, hardhat } = project;
  const own = configs.cupel?.values.build ?? {};
  const crytic = cryticOptions(configs.echidna?.values, configs.medusa?.values, configs.cryticCompile?.values);
  const folders = foldersOf(project, kind === "plain" ? crytic.remappings : []);
  const locate = (path: string): string => locateLibrary(project.root, folders, path);

  let stated: Compilers = {
    profiles: [crytic.profile],
    overrides: {},
    restrictions: [],
  };
  if (kind === "foundry") stated = foundryCompilers(configs.foundry?.values ?? {}, locate);
  else if (hardhat?.profiles.length) stated = { ...hardhat, restrictions: [] };

  const adjust = ({ version, settings }: CompilerProfile): CompilerProfile => ({
    version: own.solc === undefined ? version : pinned(own.solc),
    settings: {
      ...settings,
      optimizer: {
        ...settings.optimizer,
        enabled: own.optimizer ?? settings.optimizer?.enabled ?? false,
        runs: own["optimizer-runs"] ?? settings.optimizer?.runs ?? 200,
      },
      viaIR: own["via-ir"] ?? settings.viaIR,
      evmVersion: own["evm-version"] ?? settings.evmVersion,
    },
  });
  return {
    folders,
    compilers: {
      profiles: stated.profiles.map(adjust),
      overrides: Object.fromEntries(Object.entries(stated.overrides).map(([path, profile]) => [path, adjust(profile)])),
      restrictions: stated.restrictions,
      evmVersion: evmVersionOf(project),
    },
    warnings: [
      ...(hardhat?.profiles.length === 0 && !own.solc ? [UNREADABLE_HARDHAT] : []),
      ...(configs.foundry?.warnings ?? []),
    ],
  };
}

/** The EVM that the project's config names for running its contracts. */
export function evmVersionOf({ kind, configs, hardhat }: Project): string | undefined {
  const own = configs.cupel?.values.build?.["evm-version"];
  if (own || kind === "hardhat") return own ?? hardhat?.evmVersion;
  if (kind === "foundry") return foundryEvmVersion(configs.foundry?.values ?? {});
  return cryticOptions(configs.echidna?.values, configs.medusa?.values, configs.cryticCompile?.values).profile.settings
    .evmVersion;
}

function foldersOf({ root, kind, configs, hardhat }: Project, cryticRemappings: string[]): Folders {
  const foundry = configs.foundry?.values ?? {};
  const local = (path: string): string =>
    (isFolder(resolve(root, path)) ? spelledPath : relativePath)(root, resolve(root, path));
  const src = foundry.src ?? (isFolder(join(root, "src")) || !isFolder(join(root, "contracts")) ? "src" : "contracts");
  // Phylax's `pcl test` has its own default.
  const test = !isFolder(join(root, "test")) && isFolder(join(root, "assertions/test")) ? "assertions/test" : "test";
  const sources = (kind === "foundry" ? [src, foundry.test ?? test] : (hardhat?.folders ?? [""])).map(local);
  const scripts = local(foundry.script ?? "script");
  const libs = (foundry.libs ?? ["lib"]).map(local);
  const stated = (texts: string[] | undefined, place: string): Remapping[] =>
    (texts ?? []).map((text) => rebase(root, "", parseRemapping(text, place)));
  const remappings = withoutRepeats([
    ...stated(configs.cupel?.values.build?.remappings, "cupel.toml"),
    ...stated(configs.foundry?.addedRemappings, "FOUNDRY_REMAPPINGS"),
    ...(hardhat?.major === 3 ? [] : readRemappingsFile(root)),
    ...stated(foundry.remappings, "foundry.toml"),
    ...stated(cryticRemappings, "--solc-remaps"),
  ]);
  if (foundry.auto_detect_remappings !== false) {
    remappings.push(...detectRemappings(root, libs, remappings, [...sources, scripts]));
  }
  // Echidna writes Foundry tests into its corpus.
  const corpus = configs.echidna?.values.corpusDir ?? ".";
  const corpora = configs.echidna ? [corpus, posix.join(posix.dirname(configs.echidna.path), corpus)] : [];
  const generated = [...corpora.map((folder) => `${folder}/foundry`), ...(foundry.out ? [foundry.out] : [])];
  return {
    sources,
    scripts,
    libs,
    includePaths: [...(foundry.include_paths ?? []), ...libs.filter((lib) => lib !== "node_modules")],
    generated: [...GENERATED, ...generated.map(local)],
    remappings,
    hardhat: hardhat?.major,
    isSkipped: globMatcher(foundry.skip ?? []),
  };
}

/** forge reads the path of a linked library as if the root imported it. */
function locateLibrary(root: string, { remappings, libs }: Folders, path: string): string {
  const plain = posix.normalize(path);
  const candidates = [remap(remappings, "", plain), plain, ...libs.map((lib) => posix.join(lib, plain))];
  return relativePath(root, resolve(root, candidates.find((name) => isFile(resolve(root, name))) ?? plain));
}

function pinned(version: string): string {
  if (/^\d+\.\d+\.\d+$/.test(version)) return version;
  throw new InputError(`cupel.toml: the compiler must be a version such as 0.8.28, but is "${version}".`);
}
