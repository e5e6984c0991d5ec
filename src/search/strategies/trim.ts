/** Shortens sequences during the search, to make room for more calls and to make earlier calls cheap to vary. */

import type { CorpusEntry } from "../batch.ts";
import type { Explorer } from "../explorer.ts";
import { type Step, unpack } from "../sequence.ts";
import { Verdict } from "../target.ts";
import { TrialRunner } from "../trial-runner.ts";

/** Drops ever smaller runs of calls, never the last call, while `holds` and the budget lasts. */
export function trim(
  trials: TrialRunner,
  start: readonly Step[],
  holds: (steps: readonly Step[]) => boolean,
): readonly Step[] {
  let steps = start;
  for (let size = steps.length - 1; size > 0; size = size > 4 ? size >> 1 : size - 1) {
    // From the end, as those candidates share the most with what has run.
    for (let end = steps.length - 1; end >= size && !trials.spent; ) {
      const candidate = steps.toSpliced(end - size, size);
      const dropped = holds(candidate);
      if (dropped) steps = candidate;
      end -= dropped || size > 2 ? size : 1;
    }
  }
  return steps;
}

/** Looks for a shorter way to the features of an entry that is close to the longest sequence allowed. */
export function shorten(explorer: Explorer): void {
  const { session, random, weights } = explorer;
  const entry =
    weights.longEntries.length > 0 ? explorer.corpus.entries.get(random.pick(weights.longEntries)) : undefined;
  if (entry !== undefined && !session.report.shortened.includes(entry.id)) shorterWayTo(explorer, entry);
}

/** Returns the shortest sequence found, which takes the entry's place in the pool. */
export function shorterWayTo(explorer: Explorer, entry: CorpusEntry): readonly Step[] {
  const { target, session } = explorer;
  session.report.shortened.push(entry.id);
  explorer.start(undefined);
  const expected = new Set(entry.features);
  const trials = new TrialRunner(explorer, 12 * entry.length);
  const holds = (steps: readonly Step[]): boolean => {
    try {
      const { verdict, features, featureCount } = trials.run(steps, false, () => {
        target.forget(entry.features);
        session.expected = expected;
      });
      const again = features.subarray(0, featureCount).filter((feature) => expected.has(feature));
      return (verdict === Verdict.Success) === entry.succeeded && again.length === expected.size;
    } finally {
      target.learn(entry.features);
      session.expected = undefined;
    }
  };
  const steps = trim(trials, unpack(entry.calls), holds);
  if (steps.length < entry.length && holds(steps)) session.keepAsShorterWay(entry, steps[steps.length - 1]);
  return steps;
}
