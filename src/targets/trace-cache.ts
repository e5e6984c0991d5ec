/** Keeps a target's compiled traces in the user's cache, so that its next run and its other threads start warm. */

import { deserialize, serialize } from "node:v8";
import type { Chain } from "../chain/index.ts";
import type { CompiledTraces } from "../evm/index.ts";
import { digest, pruneEntries, readEntryBytes, writeEntryBytes } from "../project/cache.ts";
import { ownBuild } from "../support/package-files.ts";
import type { TargetPlan } from "./runtime/target-plan.ts";
import { secretsRead } from "./secrets/guard.ts";
import type { Subject } from "./subject.ts";

/** Fewer new traces than this are compiled sooner than the entry is written. */
const MIN_NEW_TRACES = 32;
/** Every run compiles some rare paths. An entry that took them all in would only grow, and each thread's memory with it. */
const MIN_NEW_SHARE = 0.3;

/**
 * A project is known by the names of its contracts. So after an edit the contracts that are as they were still find
 * their traces, and so do another checkout and a queue's worker on this machine.
 */
function entryName({ build, kind, name }: TargetPlan, { evm }: Chain): string {
  const contracts = build.artifacts.map(({ id }) => id);
  return `traces-${digest(JSON.stringify([ownBuild(), evm.hardfork, contracts, kind, name]))}`;
}

export function loadTraces(plan: TargetPlan, chain: Chain): void {
  const bytes = readEntryBytes(entryName(plan, chain));
  if (bytes) chain.evm.offerTraces(deserialize(bytes) as CompiledTraces[]);
}

export async function saveTraces(plan: TargetPlan, subject: Subject): Promise<void> {
  const { chain } = subject;
  const { compiledTraces, linkedTraces } = chain.evm.statistics;
  if (compiledTraces < Math.max(MIN_NEW_TRACES, MIN_NEW_SHARE * linkedTraces)) return;
  // A secret may have become an immutable, which a trace would hold.
  if (!secretsRead(subject).isEmpty) return;
  try {
    await writeEntryBytes(entryName(plan, chain), serialize(chain.evm.tracesInUse()));
    pruneEntries();
  } catch {
    // A cache that cannot be written to only leaves the next run cold.
  }
}
