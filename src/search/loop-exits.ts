/** Finds, in a log of comparisons, the loops that something other than their counter stopped. */

import { LIMBS, sameWord } from "../support/words.ts";
import { edgeOf, isEdge } from "./batch.ts";
import { COMPARISON_STRIDE, ComparisonKind, type Comparisons } from "./target.ts";

/** Whether an edge among these features was taken in such a loop. */
export function stopsLoop(log: Comparisons, features: Uint32Array): boolean {
  const edges = features.filter(isEdge).map(edgeOf);
  if (edges.length === 0) return false;
  return stopsIn(log).some(({ first, position }) => {
    for (let at = first * COMPARISON_STRIDE; at < position * COMPARISON_STRIDE; at += COMPARISON_STRIDE) {
      if (log.entries[at + 1] === ComparisonKind.Branch && edges.includes(log.entries[at])) return true;
    }
    return false;
  });
}

/** Lists each comparison that came out one way until its last time: where it was first made, and where it turned. */
export function stopsIn({ entries, count }: Comparisons): { first: number; position: number }[] {
  const runs = new Map<number, { first: number; position: number; isLast: boolean }>();
  for (let index = 0, at = 0; index < count; index++, at += COMPARISON_STRIDE) {
    if (entries[at + 1] === ComparisonKind.Branch) continue;
    const run = runs.get(entries[at] >>> 1);
    if (run === undefined) runs.set(entries[at] >>> 1, { first: index, position: -1, isLast: true });
    else if (run.position >= 0) run.isLast = false;
    else if (entries[at] !== entries[run.first * COMPARISON_STRIDE]) run.position = index;
  }
  // A counter that reaches its limit ends with equal operands.
  const isCounter = (at: number): boolean => sameWord(entries, at + 2, entries, at + 2 + LIMBS);
  return [...runs.values()]
    .filter(({ position, isLast }) => position >= 0 && isLast && !isCounter(position * COMPARISON_STRIDE))
    .sort((a, b) => a.position - b.position);
}
