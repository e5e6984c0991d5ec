/** Foundry's keys as compiler settings. */

import { InputError } from "../../support/errors.ts";
import type { CompilerProfile, Compilers, Restriction, SolcSettings } from "../compiler-settings.ts";
import { globMatcher } from "../patterns.ts";
import { evmVersionRank, supported } from "../solc/versions.ts";
import type { FoundryConfig } from "./foundry.ts";
import { withPlainNumbers } from "./schema.ts";

const DEFAULT_EVM_VERSION = "osaka";
const DEFAULT_RUNS = 200;

/** `locate` gives the file that an import of that path from the root would mean. */
export function foundryCompilers(config: FoundryConfig, locate: (path: string) => string): Compilers {
  const version = pinnedVersion(config);
  const settings: SolcSettings = {
    optimizer: {
      enabled: config.optimizer ?? (config.optimizer_runs ?? 0) > 0,
      runs: config.optimizer_runs,
      details: config.optimizer_details && withPlainNumbers(config.optimizer_details),
    },
    viaIR: config.via_ir ?? false,
    evmVersion: config.evm_version ?? DEFAULT_EVM_VERSION,
    metadata: {
      useLiteralContent: config.use_literal_content ?? false,
      bytecodeHash: config.bytecode_hash ?? (config.cbor_metadata === false ? "none" : "ipfs"),
      appendCBOR: config.cbor_metadata ?? true,
    },
    debug: config.revert_strings && { revertStrings: config.revert_strings },
    libraries: librariesOf(config.libraries ?? [], locate),
    experimental: config.experimental,
    viaSSACFG: config.via_ssa_cfg,
  };
  const additional = (config.additional_compiler_profiles ?? [])
    .toSorted((a, b) => ((a.name ?? "") < (b.name ?? "") ? -1 : 1))
    .map(
      ({ via_ir, evm_version, optimizer, optimizer_runs, bytecode_hash }): CompilerProfile => ({
        version,
        settings: {
          ...settings,
          optimizer: {
            ...settings.optimizer,
            enabled: optimizer ?? (optimizer_runs ? true : settings.optimizer?.enabled),
            runs: optimizer_runs ?? settings.optimizer?.runs,
          },
          viaIR: via_ir ?? settings.viaIR,
          evmVersion: evm_version ?? settings.evmVersion,
          metadata: { ...settings.metadata, bytecodeHash: bytecode_hash ?? settings.metadata?.bytecodeHash },
        },
      }),
    );
  return {
    profiles: [{ version, settings }, ...additional],
    overrides: {},
    restrictions: (config.compilation_restrictions ?? []).map(toRestriction),
  };
}

/** `solc` may also be a program of the project's, which is never run. Its name often tells the version. */
function pinnedVersion({ solc = "" }: FoundryConfig): string | undefined {
  return /\d+\.\d+\.\d+(?!.*\d+\.\d+\.\d+)/.exec(solc)?.[0];
}

/** forge lowers its default to what a pinned compiler targets, but not a version that the file names. */
export function foundryEvmVersion(config: FoundryConfig): string | undefined {
  const version = pinnedVersion(config);
  const usual = { evmVersion: DEFAULT_EVM_VERSION };
  return config.hardfork ?? config.evm_version ?? (version ? supported(usual, version) : usual).evmVersion;
}

function librariesOf(entries: readonly string[], locate: (path: string) => string): SolcSettings["libraries"] {
  const libraries: NonNullable<SolcSettings["libraries"]> = {};
  for (const entry of entries) {
    const match = /^(.+):(.+):(0x[0-9a-fA-F]{40})$/.exec(entry.trim());
    if (!match) throw new InputError(`foundry.toml: the library "${entry}" must be written as path:Name:address.`);
    const path = locate(match[1]);
    libraries[path] = { ...libraries[path], [match[2]]: match[3] };
  }
  return libraries;
}

function toRestriction(entry: NonNullable<FoundryConfig["compilation_restrictions"]>[number]): Restriction {
  const isBetween = (value: number, min = Number.NEGATIVE_INFINITY, max = Number.POSITIVE_INFINITY): boolean =>
    min <= value && value <= max;
  const rank = (name: string | undefined): number | undefined => (name ? evmVersionRank(name) : undefined);
  const minRuns = entry.optimizer_runs ?? entry.min_optimizer_runs;
  const evmRange = [entry.evm_version ?? entry.min_evm_version, entry.evm_version ?? entry.max_evm_version].map(rank);
  return {
    appliesTo: globMatcher(entry.paths ? [entry.paths] : []),
    // Cargo puts commas between comparators, and npm spaces.
    version: entry.version?.replaceAll(",", " "),
    accepts: ({ optimizer, viaIR = false, evmVersion = DEFAULT_EVM_VERSION, metadata }) =>
      (entry.via_ir ?? viaIR) === viaIR &&
      (entry.bytecode_hash ?? metadata?.bytecodeHash) === metadata?.bytecodeHash &&
      isBetween(evmVersionRank(evmVersion), ...evmRange) &&
      isBetween(optimizer?.runs ?? DEFAULT_RUNS, minRuns, entry.optimizer_runs ?? entry.max_optimizer_runs) &&
      (!minRuns || optimizer?.enabled === true),
  };
}
