/** The unit of work. Everything here is plain data that `structuredClone` and `v8.serialize` can carry. */

export interface Batch {
  seed: bigint;
  firstIteration: number;
  iterations: number;
  /** It ends early after this many calls. */
  callLimit: number;
  /** It builds on the corpus as of this update. */
  version: number;
  /** The last complete update at or before `version`. */
  base: number;
}

/** What one round added to the corpus. Versions count up from 0. */
export interface CorpusUpdate {
  version: number;
  /** It holds the whole corpus, so earlier updates are not needed to apply it. */
  complete: boolean;
}

export interface BatchResult {
  calls: number;
  iterations: number;
}

/** The first update that a worker at version `have` (-1 at first) must apply. It then applies all up to `version`. */
export function firstMissingUpdate(have: number, batch: Batch): number {
  return have >= batch.base && have <= batch.version ? have + 1 : batch.base;
}
