/** Shares out contracts among runs of the compiler. */

import type { ContractFacts } from "./analysis.ts";

/** Less source than this compiles faster than another process starts and analyses. */
const MIN_BATCH_SIZE = 40_000;
const VIA_IR_SLOWDOWN = 4;

export interface BatchOptions {
  maxBatches: number;
  viaIR: boolean;
  /** A run generates the code of all that its contracts create, so those cost nothing more. */
  embeds: boolean;
}

/** Each contract goes to the batch that it leaves smallest, the largest contract first. */
export function planBatches(
  contracts: readonly ContractFacts[],
  { maxBatches, viaIR, embeds }: BatchOptions,
): ContractFacts[][] {
  const byId = new Map(contracts.map((contract) => [contract.artifact.id, contract]));
  const partsOf = (contract: ContractFacts): ContractFacts[] => {
    const parts = new Set([contract]);
    for (const { creates } of embeds ? parts : [])
      for (const part of creates.flatMap((id) => byId.get(id) ?? [])) parts.add(part);
    return [...parts];
  };
  const sizeOf = (parts: readonly ContractFacts[]): number => parts.reduce((sum, { size }) => sum + size, 0);
  const entries = contracts.map((contract) => partsOf(contract)).sort((a, b) => sizeOf(b) - sizeOf(a));
  const spare = (sizeOf(contracts) - sizeOf(entries[0] ?? [])) * (viaIR ? VIA_IR_SLOWDOWN : 1);
  const count = Math.min(maxBatches, 1 + Math.floor(spare / MIN_BATCH_SIZE));
  const batches = Array.from({ length: count }, () => ({
    members: [] as ContractFacts[],
    compiled: new Set<ContractFacts>(),
    size: 0,
  }));
  for (const parts of entries) {
    const sizes = batches.map(({ compiled, size }) => size + sizeOf(parts.filter((part) => !compiled.has(part))));
    const free = batches.findIndex(({ compiled }) => compiled.has(parts[0]));
    const index = free >= 0 ? free : sizes.indexOf(Math.min(...sizes));
    batches[index].members.push(parts[0]);
    batches[index].size = sizes[index];
    for (const part of parts) batches[index].compiled.add(part);
  }
  return batches.map(({ members }) => members).filter((members) => members.length > 0);
}
