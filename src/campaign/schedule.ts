/**
 * Cuts the stream of iterations into rounds and batches. Round r builds on the corpus with rounds up to r - 2 merged,
 * so two rounds are always open. Sizes follow from merged results alone, never from the budget or the workers.
 */

import type { Batch, CorpusUpdate } from "../search/batch.ts";
import type { Tally } from "../search/corpus/tally.ts";

/** In units of work, about a microsecond each. */
const SMALLEST_ROUND = 3000;
const LARGEST_ROUND = 6_400_000;
/** While much is being found a round is a small share of the run, so that finds spread soon. Rounds cost time too. */
const ROUND_SHARE = { busy: 1 / 40, quiet: 1 / 20 };
const MOST_BATCHES = 64;

export class Schedule {
  private readonly seed: bigint;
  private iterations = 0;
  private base = 0;

  constructor(seed: bigint) {
    this.seed = seed;
  }

  nextRound(update: CorpusUpdate, tally: Tally): Batch[] {
    if (update.complete) this.base = update.version;
    const share = ROUND_SHARE.quiet + tally.busyness * (ROUND_SHARE.busy - ROUND_SHARE.quiet);
    const work = Math.min(LARGEST_ROUND, Math.max(SMALLEST_ROUND, tally.work * share));
    const affordable = Math.floor(work / tally.workPerIteration);
    // Early estimates are rough, and on a slow target even a small share is several iterations.
    const total = Math.max(2, Math.min(this.iterations, Math.max(affordable, Math.min(8, this.iterations >> 4))));
    const count = Math.max(2, Math.min(total, MOST_BATCHES, Math.floor(Math.sqrt(work / 2000))));
    const iterations = Math.ceil(total / count);
    return Array.from({ length: count }, (_, index) => {
      const { seed, base, iterations: firstIteration } = this;
      this.iterations += iterations;
      const scouts = index === 0 && update.plan.scouts;
      const { version } = update;
      return { seed, firstIteration, iterations, callLimit: Number.POSITIVE_INFINITY, version, base, scouts };
    });
  }
}
