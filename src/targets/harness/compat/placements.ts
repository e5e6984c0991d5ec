/** What Echidna's and Medusa's configs deploy besides the harness. */

import { existsSync, realpathSync } from "node:fs";
import { dirname, resolve } from "node:path";
import type { Address } from "../../../evm/types.ts";
import { readGenesis } from "../../../project/config/genesis.ts";
import { isInside, relativePath } from "../../../project/files.ts";
import { type Build, findArtifact, isNamedBy } from "../../../project/index.ts";
import { toAddress } from "../../../support/bytes.ts";
import { InputError } from "../../../support/errors.ts";
import type { DeploymentPlan, Placement } from "../plan.ts";
import { type Candidate, medusaTargets } from "./discovery.ts";

/** Older configs put libraries at addresses that later became precompiles. */
const LAST_PRECOMPILE = 0x100n;
const FIRST_ECHIDNA_LIBRARY = 0xffn;

function predeploysOf({ dialect, project: { configs } }: Candidate): [name: string, at: Address][] {
  if (dialect === "medusa") return Object.entries(configs.medusa?.values.fuzzing?.predeployedContracts ?? {});
  if (dialect === "echidna") return (configs.echidna?.values.deployContracts ?? []).map(([at, name]) => [name, at]);
  return [];
}

function companionsOf({ dialect, outline, project: { configs } }: Candidate): string[] {
  const listed = dialect === "medusa" ? medusaTargets(configs) : [];
  return listed.some((name) => isNamedBy(outline, name)) ? listed : [];
}

function genesisContractsOf({ dialect, project: { configs } }: Candidate): [name: string, at: Address][] {
  const mappings = dialect === "medusa" ? configs.medusa?.values.fuzzing?.chainConfig?.genesisContractMappings : {};
  return Object.entries(mappings ?? {}).map(([at, name]) => {
    if (/^0x[0-9a-f]{1,40}$/i.test(at)) return [name, toAddress(BigInt(at))];
    throw new InputError(`${configs.medusa?.path}: "${at}" in genesisContractMappings is not an address.`);
  });
}

/** The names that the build must also have bytecode for. */
export function placedNames(candidate: Candidate): string[] {
  const placed = [...predeploysOf(candidate), ...genesisContractsOf(candidate)].map(([name]) => name);
  return [...placed, ...companionsOf(candidate)].filter((name) => !isNamedBy(candidate.outline, name));
}

export function placeContracts(
  candidate: Candidate,
  build: Build,
  isLibrary: (name: string) => boolean,
  notes: string[],
): Pick<DeploymentPlan, "placements" | "libraries" | "genesis"> {
  const {
    outline,
    dialect,
    project: { root, configs },
  } = candidate;
  const fuzzing = dialect === "medusa" ? configs.medusa?.values.fuzzing : undefined;
  const companions = companionsOf(candidate);
  const predeploys = predeploysOf(candidate);
  const placements: Placement[] = [];
  const libraries: Record<string, Address> = {};
  const mapped = genesisContractsOf(candidate);
  const solcLibs = dialect === "echidna" ? (configs.echidna?.values.solcLibs ?? []) : [];
  for (const [index, name] of solcLibs.entries()) {
    const at = FIRST_ECHIDNA_LIBRARY + BigInt(index);
    if (at !== LAST_PRECOMPILE) libraries[name] = toAddress(at);
  }

  for (const [name, at] of predeploys) {
    if (isNamedBy(outline, name) || companions.includes(name)) continue;
    const named = build.artifacts.filter((artifact) => isNamedBy(artifact, name));
    if (isLibrary(name) || named.some(({ kind }) => kind === "library")) {
      if (named.length > 0 && BigInt(at) > LAST_PRECOMPILE) libraries[name] = at;
    } else if (named.length > 0) {
      placements.push({ artifact: findArtifact(build, name).id, at });
    } else {
      notes.push(`The config deploys ${name}, but the project has no such contract.`);
    }
  }
  if (dialect === "echidna") {
    for (const [at, creationCode] of configs.echidna?.values.deployBytecodes ?? [])
      placements.push({ at, creationCode });
  }
  for (const [index, name] of (companions.length > 0 ? companions : [outline.name]).entries()) {
    if (mapped.some(([other]) => other === name)) continue;
    placements.push({
      artifact: isNamedBy(outline, name) ? outline.id : findArtifact(build, name).id,
      at: predeploys.find(([other]) => other === name)?.[1],
      balance:
        companions.length > 0 || medusaTargets(configs).length === 0
          ? fuzzing?.targetContractsBalances?.[index]
          : undefined,
      args: fuzzing?.constructorArgs?.[name],
      fuzzed: true,
    });
  }
  for (const [name, at] of mapped) {
    placements.push({
      artifact: isNamedBy(outline, name) ? outline.id : findArtifact(build, name).id,
      at,
      fuzzed: true,
      exists: true,
    });
  }
  const file = fuzzing?.chainConfig?.genesisStateFile;
  if (!file) return { placements, libraries };
  const path = resolve(root, dirname(configs.medusa?.path ?? ""), file);
  if (existsSync(path) && !isInside(realpathSync(path), realpathSync(root))) {
    throw new InputError(`The genesisStateFile ${file} lies outside the project. Copy it into the project.`);
  }
  return { placements, libraries, genesis: readGenesis(path, relativePath(root, path)) };
}
