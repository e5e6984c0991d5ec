/** Reads the settings in a Hardhat config. That file is a program, so it is parsed and never run. */

import { join } from "node:path";
import compare from "semver/functions/compare.js";
import type { CompilerProfile } from "../compiler-settings.ts";
import { ancestors, isFile, readManifest } from "../files.ts";
import type { FoundryFile, HardhatConfig } from "../project.ts";
import { evmVersionRank } from "../solc/versions.ts";
import { foundrySchema } from "./foundry.ts";
import { readHardhatExport, UNKNOWN } from "./hardhat-export.ts";
import { check } from "./parse.ts";
import { asTable, isTable, snakeCase, type Table, unreadKeys } from "./schema.ts";

/** Hardhat's names for the keys of `test.solidity` that Foundry calls otherwise. The rest differ only in spelling. */
const FOUNDRY_NAMES: Record<string, string> = {
  from: "sender",
  coinbase: "block_coinbase",
  prevRandao: "block_prevrandao",
  url: "eth_rpc_url",
  blockNumber: "fork_block_number",
};

export interface HardhatProfiles {
  build?: string;
  test?: string;
}

export async function readHardhatConfig(
  root: string,
  path: string,
  wanted: HardhatProfiles,
): Promise<{ hardhat: HardhatConfig; tests: FoundryFile }> {
  const { solidity, paths, test, network } = await readHardhatExport(root, path);
  const major = majorVersion(root, path);
  const folders = (entry: unknown, fallback: string): string[] => {
    const named = [asTable(entry).solidity ?? entry].flat().filter(isText);
    return named.length > 0 ? named : [fallback];
  };
  const chosen = buildProfile(solidity, wanted.build);
  const toProfile = (entry: unknown): CompilerProfile[] => compilerOf(entry, major, chosen);
  const listed = [asTable(chosen.entry).compilers ?? chosen.entry].flat();
  const overrides = Object.entries(asTable(asTable(chosen.entry).overrides)).flatMap(([file, entry]) =>
    toProfile(entry).map((profile) => [file, profile]),
  );
  const entries = [...listed, ...Object.values(asTable(asTable(chosen.entry).overrides))];
  const targets = entries.map((entry) => asTable(asTable(entry).settings).evmVersion);
  // The chain must run the code of every compiler, and one that names no target may use the newest.
  const newest = targets.every(isText) ? targets.sort((a, b) => evmVersionRank(b) - evmVersionRank(a))[0] : undefined;
  const hardhat: HardhatConfig = {
    major,
    folders: [...folders(asTable(paths).sources, "contracts"), ...folders(asTable(paths).tests, "test")],
    profiles: listed.flatMap(toProfile),
    overrides: Object.fromEntries(overrides),
    evmVersion: [asTable(network).hardfork, newest].find(isText)?.replace(/^merge$/, "paris"),
  };
  const tests = testSettings(path, test, wanted.test);
  const unknown = hardhat.profiles.length > 0 ? unknownKeys(chosen.entry, "solidity") : [];
  unknown.push(...unknownKeys(test, "test.solidity"));
  if (unknown.length > 0)
    tests.warnings.push(`Only running ${path} would tell ${unknown.join(", ")}. Defaults are used.`);
  return { hardhat, tests };
}

function isText(value: unknown): value is string {
  return typeof value === "string" && value !== UNKNOWN;
}

function unknownKeys(value: unknown, name: string): string[] {
  if (value === UNKNOWN) return [name];
  if (typeof value !== "object" || value === null) return [];
  return Object.entries(value).flatMap(([key, item]) => unknownKeys(item, `${name}.${key}`));
}

function withoutUnknown(value: unknown): Table {
  return JSON.parse(JSON.stringify(asTable(value), (_key, item) => (item === UNKNOWN ? undefined : item)));
}

/** That of the installed Hardhat, or of the one that the project asks for. Hardhat 3 alone needs an ES module. */
function majorVersion(root: string, path: string): 2 | 3 {
  const installed = [...ancestors(root)].map((base) => join(base, "node_modules/hardhat/package.json")).find(isFile);
  const { type, dependencies, devDependencies } = readManifest(join(root, "package.json"));
  const version =
    readManifest(installed ?? "").version ?? asTable(devDependencies).hardhat ?? asTable(dependencies).hardhat;
  const major = /^\D{0,2}(\d+)\./.exec(String(version))?.[1];
  return (major ? Number(major) >= 3 : type === "module" && !/\.c[jt]s$/.test(path)) ? 3 : 2;
}

interface BuildProfile {
  entry: unknown;
  optimizes: boolean;
  /** Hardhat 3 makes up a missing `production` profile from the default one's versions alone. */
  keepsSettings: boolean;
}

function buildProfile(solidity: unknown, name = "default"): BuildProfile {
  const profiles = asTable(asTable(solidity).profiles ?? { default: solidity });
  const optimizes = name === "production";
  return { entry: profiles[name] ?? profiles.default, optimizes, keepsSettings: !optimizes || name in profiles };
}

function compilerOf(entry: unknown, major: number, { optimizes, keepsSettings }: BuildProfile): CompilerProfile[] {
  const version = asTable(entry).version ?? entry;
  if (typeof version !== "string" || !/^\d+\.\d+\.\d+$/.test(version)) return [];
  const given = keepsSettings ? withoutUnknown(asTable(entry).settings) : {};
  const { optimizer, viaIR, evmVersion, metadata, debug, libraries, experimental, viaSSACFG } =
    given as CompilerProfile["settings"];
  return [
    {
      version,
      settings: {
        optimizer: optimizes ? { enabled: true, ...optimizer } : optimizer,
        viaIR,
        // Hardhat 2 keeps new compilers from using PUSH0.
        evmVersion: evmVersion ?? (major === 2 && compare(version, "0.8.20") >= 0 ? "paris" : undefined),
        metadata,
        debug,
        libraries,
        experimental,
        viaSSACFG,
      },
    },
  ];
}

/** Hardhat 3 runs Solidity tests with Foundry's rules, so `test.solidity` is read as a Foundry profile. */
function testSettings(path: string, test: unknown, wanted = "default"): FoundryFile {
  const profiles = asTable(asTable(test).profiles ?? { default: test });
  const profile = Object.hasOwn(profiles, wanted) ? wanted : "default";
  const { forking, transactionGasCap, blockGasLimit, ...others } = withoutUnknown(profiles[profile]);
  const renamed = (table: Table): Table =>
    Object.fromEntries(
      Object.entries(table).map(([key, value]) => [
        Object.hasOwn(FOUNDRY_NAMES, key) ? FOUNDRY_NAMES[key] : snakeCase(key),
        (key === "fuzz" || key === "invariant") && isTable(value) ? renamed(value) : value,
      ]),
    );
  const given = { ...others, ...asTable(forking), ...(blockGasLimit ? { blockGasLimit } : {}) };
  const settings = renamed(given);
  // A transaction gets no more gas than the cap.
  if (transactionGasCap) settings.gas_limit ??= transactionGasCap;
  return {
    ...check(foundrySchema, settings, `${path}: test.solidity`),
    path,
    ignored: unreadKeys(foundrySchema, settings).map((key) => key.replace(/_(.)/g, (_, next) => next.toUpperCase())),
    profile,
    variables: {},
    warnings: profile === wanted ? [] : [`${path} has no test profile named ${wanted}, so the default one is used.`],
  };
}
