/** What Echidna's and Medusa's configs deploy besides the harness. */

import type { Address } from "../../evm/types.ts";
import { type Build, type Configs, findArtifact, isNamedBy } from "../../project/index.ts";
import { type Candidate, medusaTargets } from "./discovery.ts";
import type { Placement, Scene } from "./plan.ts";

/** Older configs put libraries at addresses that later became precompiles. */
const LAST_PRECOMPILE = 0x100n;

function predeploysOf({ dialect }: Candidate, configs: Configs): [name: string, at: Address][] {
  if (dialect === "medusa") return Object.entries(configs.medusa?.values.fuzzing?.predeployedContracts ?? {});
  if (dialect === "echidna") return (configs.echidna?.values.deployContracts ?? []).map(([at, name]) => [name, at]);
  return [];
}

function companionsOf({ dialect, outline }: Candidate, configs: Configs): string[] {
  const listed = dialect === "medusa" ? medusaTargets(configs) : [];
  return listed.some((name) => isNamedBy(outline, name)) ? listed : [];
}

/** The names that the build must also have bytecode for. */
export function placedNames(candidate: Candidate, configs: Configs): string[] {
  return [...predeploysOf(candidate, configs).map(([name]) => name), ...companionsOf(candidate, configs)].filter(
    (name) => !isNamedBy(candidate.outline, name),
  );
}

export function placeContracts(
  candidate: Candidate,
  configs: Configs,
  build: Build,
  isLibrary: (name: string) => boolean,
  notes: string[],
): Pick<Scene, "placements" | "libraries"> {
  const { outline, dialect } = candidate;
  const fuzzing = dialect === "medusa" ? configs.medusa?.values.fuzzing : undefined;
  const companions = companionsOf(candidate, configs);
  const predeploys = predeploysOf(candidate, configs);
  const placements: Placement[] = [];
  const libraries: Record<string, Address> = {};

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
  return { placements, libraries };
}
