/**
 * Cuts the stream of iterations into rounds and batches. Round r builds on the corpus with rounds up to r - 2 merged,
 * so two rounds are always open. Sizes follow from merged results alone, never from the budget or the workers.
 */

import type { Batch, CorpusUpdate } from "../search/batch.ts";
import type { StrategyScheduler } from "../search/corpus/scheduler.ts";
import { ROUNDS } from "../search/tuning.ts";

export class Schedule {
  private readonly seed: bigint;
  private iterations = 0;
  private base = 0;

  constructor(seed: bigint) {
    this.seed = seed;
  }

  nextRound(update: CorpusUpdate, scheduler: StrategyScheduler): Batch[] {
    if (update.complete) this.base = update.version;
    const share = ROUNDS.part.quiet + scheduler.busyness * (ROUNDS.part.busy - ROUNDS.part.quiet);
    const work = Math.min(ROUNDS.maxWork, Math.max(ROUNDS.minWork, scheduler.work * share));
    const affordable = Math.floor(work / scheduler.workPerIteration);
    // Early estimates are rough, and on a slow target even a small share is several iterations.
    const total = Math.max(2, Math.min(this.iterations, Math.max(affordable, Math.min(8, this.iterations >> 4))));
    const count = Math.max(2, Math.min(total, ROUNDS.maxBatches, Math.floor(Math.sqrt(work / ROUNDS.batchWork))));
    const iterations = Math.ceil(total / count);
    return Array.from({ length: count }, (_, index) => {
      const { seed, base, iterations: firstIteration } = this;
      this.iterations += iterations;
      const resetsCoverage = index === 0 && update.weights.resetsCoverage;
      const { version } = update;
      return { seed, firstIteration, iterations, callLimit: Number.POSITIVE_INFINITY, version, base, resetsCoverage };
    });
  }
}
