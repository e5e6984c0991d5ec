/** Shortens sequences during the search, to make room for more calls and to make earlier calls cheap to vary. */

import { Bench } from "../bench.ts";
import type { Explorer } from "../explorer.ts";
import { type Step, unpack } from "../sequence.ts";
import { Verdict } from "../target.ts";

/** Drops ever smaller runs of calls, never the last call, while `holds` and the budget lasts. */
export function trim(
  bench: Bench,
  start: readonly Step[],
  holds: (steps: readonly Step[]) => boolean,
): readonly Step[] {
  let steps = start;
  for (let size = steps.length - 1; size > 0; size = size > 4 ? size >> 1 : size - 1) {
    // From the end, as those candidates share the most with what has run.
    for (let end = steps.length - 1; end >= size && !bench.spent; ) {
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
  const { target, session, random, plan } = explorer;
  const entry = plan.longEntries.length > 0 ? explorer.corpus.entries.get(random.pick(plan.longEntries)) : undefined;
  if (entry === undefined || session.report.shortened.includes(entry.id)) return;
  session.report.shortened.push(entry.id);
  explorer.start(undefined);
  const expected = new Set(entry.features);
  const bench = new Bench(explorer, 12 * entry.length);
  const holds = (steps: readonly Step[]): boolean => {
    try {
      const { verdict, features, featureCount } = bench.run(steps, false, () => {
        target.forget(entry.features);
        session.expected = expected;
      });
      const again = features.subarray(0, featureCount).filter((feature) => expected.has(feature));
      return verdict === Verdict.Success && again.length === expected.size;
    } finally {
      target.learn(entry.features);
      session.expected = undefined;
    }
  };
  const steps = trim(bench, unpack(entry.calls), holds);
  if (steps.length < entry.length && holds(steps)) session.keep(new Uint32Array(0), true, entry.id);
}
