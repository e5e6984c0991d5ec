/** Where a project keeps its files and how it compiles them, whichever tool it was set up for. */

import { join, posix, resolve } from "node:path";
import { InputError } from "../support/errors.ts";
import { withPlainNumbers } from "./config/schema.ts";
import { isFolder, relativePath } from "./files.ts";
import { readHardhatConfig } from "./hardhat.ts";
import { peerOptions } from "./peer-options.ts";
import type { Project } from "./project.ts";
import {
  detectRemappings,
  parseRemapping,
  type Remapping,
  readRemappingsFile,
  rebase,
  withoutRepeats,
} from "./remappings.ts";

/** Paths are relative to the root. */
export interface Layout {
  /** Where contracts are looked for when no path narrows it. */
  sources: string[];
  libs: string[];
  includePaths: string[];
  generated: string[];
  remappings: Remapping[];
  /** By Foundry's `skip`. */
  isSkipped(path: string): boolean;
}

/** The `settings` of solc's standard JSON. */
export interface SolcSettings {
  optimizer?: { enabled?: boolean; runs?: number; details?: unknown };
  viaIR?: boolean;
  evmVersion?: string;
  metadata?: { useLiteralContent?: boolean; bytecodeHash?: string; appendCBOR?: boolean };
  debug?: { revertStrings?: string };
  libraries?: Record<string, Record<string, string>>;
}

export interface Profile {
  /** Without one, the pragmas decide. */
  version?: string;
  settings: SolcSettings;
}

export interface Compilers {
  profiles: Profile[];
  /** By file. */
  overrides: Record<string, Profile>;
  /** What the user must hear about these settings. */
  caveat?: string;
}

const GENERATED = ["out", "cache", "artifacts", "broadcast", "crytic-export", "typechain-types"];

const UNREADABLE_HARDHAT =
  "The Hardhat config does not state its compiler in plain values, so the pragmas decide. Set [build] in cupel.toml to choose.";

export async function settingsOf(
  project: Project,
  forced: SolcSettings = {},
): Promise<{ layout: Layout; compilers: Compilers }> {
  const { root, kind, configs } = project;
  const foundry = configs.foundry?.values ?? {};
  const own = configs.cupel?.values.build ?? {};
  const peer = peerOptions(configs);
  const hardhat = kind === "hardhat" ? await readHardhatConfig(root) : undefined;
  const local = (path: string): string => relativePath(root, resolve(root, path));

  const src = foundry.src ?? (isFolder(join(root, "src")) || !isFolder(join(root, "contracts")) ? "src" : "contracts");
  const folders = kind === "foundry" ? [src, foundry.test ?? "test"] : (hardhat?.folders ?? [""]);
  const sources = folders.map(local);
  const libs = (foundry.libs ?? ["lib"]).map(local);
  const stated = (texts: string[] | undefined, place: string): Remapping[] =>
    (texts ?? []).map((text) => rebase(root, "", parseRemapping(text, place)));
  const remappings = withoutRepeats([
    ...stated(own.remappings, "cupel.toml"),
    ...readRemappingsFile(root),
    ...stated(foundry.remappings, "foundry.toml"),
    ...stated(kind === "plain" ? peer.remappings : [], "--solc-remaps"),
  ]);
  if (foundry.auto_detect_remappings !== false) {
    remappings.push(...detectRemappings(root, libs, remappings, [...sources, local(foundry.script ?? "script")]));
  }
  const corpora = [
    configs.echidna &&
      posix.join(posix.dirname(configs.echidna.path), configs.echidna.values.corpusDir ?? ".", "foundry"),
    foundry.out,
  ];
  const generated = [...GENERATED, ...corpora.flatMap((path) => (path ? [local(path)] : []))];
  const includePaths = [...(foundry.include_paths ?? []), ...libs.filter((lib) => lib !== "node_modules")];

  const fallback = kind === "foundry" ? foundryProfile(project) : peer.profile;
  const { profiles, overrides } = hardhat?.compilers ?? { profiles: [fallback], overrides: {} };
  const { optimizer, ...others } = forced;
  const adjust = ({ version, settings }: Profile): Profile => ({
    version: own.solc === undefined ? version : pinned(own.solc, "cupel.toml"),
    settings: {
      ...settings,
      optimizer: {
        ...settings.optimizer,
        enabled: own.optimizer ?? settings.optimizer?.enabled ?? false,
        runs: own["optimizer-runs"] ?? settings.optimizer?.runs ?? 200,
        ...optimizer,
      },
      viaIR: own["via-ir"] ?? settings.viaIR,
      evmVersion: own["evm-version"] ?? settings.evmVersion,
      ...others,
    },
  });
  return {
    layout: { sources, libs, includePaths, generated, remappings, isSkipped: await skipRule(foundry.skip ?? []) },
    compilers: {
      caveat: hardhat && !hardhat.compilers && !own.solc ? UNREADABLE_HARDHAT : undefined,
      profiles: profiles.map(adjust),
      overrides: Object.fromEntries(Object.entries(overrides).map(([path, profile]) => [path, adjust(profile)])),
    },
  };
}

async function skipRule(globs: string[]): Promise<(path: string) => boolean> {
  if (globs.length === 0) return () => false;
  const { default: picomatch } = await import("picomatch");
  // In Foundry's globs, a star also matches slashes.
  const matches = picomatch(globs.filter(Boolean), { bash: true, dot: true });
  return (path) => matches(path) || matches(`./${path}`);
}

function foundryProfile({ configs }: Project): Profile {
  const config = configs.foundry?.values ?? {};
  const libraries: NonNullable<SolcSettings["libraries"]> = {};
  for (const entry of config.libraries ?? []) {
    const match = /^(.+):(.+):(0x[0-9a-fA-F]{40})$/.exec(entry.trim());
    if (!match) throw new InputError(`foundry.toml: the library "${entry}" must be written as path:Name:address.`);
    const path = posix.normalize(match[1]);
    libraries[path] = { ...libraries[path], [match[2]]: match[3] };
  }
  return {
    // `solc` may also be a program of the project's, which is never run. Its name often tells the version.
    version: /\d+\.\d+\.\d+(?!.*\d+\.\d+\.\d+)/.exec(config.solc ?? "")?.[0],
    settings: {
      optimizer: {
        enabled: config.optimizer ?? (config.optimizer_runs ?? 0) > 0,
        runs: config.optimizer_runs,
        details: config.optimizer_details && withPlainNumbers(config.optimizer_details),
      },
      viaIR: config.via_ir ?? false,
      evmVersion: config.evm_version ?? "osaka",
      metadata: {
        useLiteralContent: config.use_literal_content ?? false,
        bytecodeHash: config.bytecode_hash ?? (config.cbor_metadata === false ? "none" : "ipfs"),
        appendCBOR: config.cbor_metadata ?? true,
      },
      debug: config.revert_strings && { revertStrings: config.revert_strings },
      libraries,
    },
  };
}

function pinned(version: string, place: string): string {
  if (/^\d+\.\d+\.\d+$/.test(version)) return version;
  throw new InputError(`${place}: the compiler must be a version such as 0.8.28, but is "${version}".`);
}
