/**
 * A loop that checks one element after another shows no new outcome after its first turn, so it sets no goal. Here it
 * is solved once for each element that stops it.
 */

import { Bench } from "../bench.ts";
import type { Explorer } from "../explorer.ts";
import { type Packed, type Step, unpack } from "../sequence.ts";
import { oppositeOf, type Reading, read } from "../solver/reading.ts";
import { Solver } from "../solver/solver.ts";
import { Survey } from "../solver/survey.ts";
import { stopsIn } from "../stops.ts";
import { COMPARISON_STRIDE, equalityAt } from "../target.ts";
import type { Variable } from "../variables.ts";
import { trim } from "./trim.ts";
import { earlierVariables, lastVariables } from "./unknowns.ts";

const MOST_TURNS = 64;
const TRIES_PER_TURN = 4;
const CALLS_PER_TRY = 150;
const TRIMMING_CALLS = 20;

export function finishLoop(explorer: Explorer, calls: Packed): void {
  const { session, plan } = explorer;
  explorer.start(undefined);
  const bench = new Bench(explorer, 0);
  let steps = withoutIdleCalls(bench, unpack(calls));
  for (let turns = 0, from = 0; turns < MOST_TURNS; turns++) {
    const stops = stopsIn(bench.run(steps).comparisons).flatMap(({ position }) => (position >= from ? position : []));
    if (stops.length === 0) return;
    const reading = read(bench.log, oppositeOf(bench.log, stops[0])) as Reading;
    const variables = [...lastVariables(explorer, steps), ...earlierVariables(explorer, steps, reading, true)].flatMap(
      elementsOf,
    );
    // Nothing keeps a loop that is half solved, so it must not be cut short.
    session.limitIteration(plan.longestIteration + 2 * variables.length + TRIES_PER_TURN * CALLS_PER_TRY);
    bench.allow(CALLS_PER_TRY + 2 * variables.length);
    const survey = new Survey(bench, steps, variables);
    const stop = stops.find((position) => survey.moved.has(position));
    if (stop === undefined) return;
    let solved: readonly Step[] | undefined;
    for (let tries = 0; !solved && tries < (turns === 0 ? 1 : TRIES_PER_TURN); tries++) {
      bench.allow(CALLS_PER_TRY);
      solved = new Solver(bench, survey).solve(steps, oppositeOf(survey.reference, stop));
    }
    if (!solved) return;
    [steps, from] = [solved, stop + 1];
  }
}

/** A longer input only makes the loop longer, and a loop over fixed bytes takes them one by one. */
function elementsOf(variable: Variable): Variable[] {
  if (variable.view === "length") return [];
  if (variable.param.kind !== "fixedBytes") return [variable];
  return Array.from({ length: variable.width }, (_, offset) => ({ ...variable, offset, width: 1, max: 255n }));
}

/** Elements that have matched so far may have been stored by earlier calls, which are hard to find in a long sequence. */
function withoutIdleCalls(bench: Bench, steps: readonly Step[]): readonly Step[] {
  const { entries } = bench.run(steps).comparisons;
  const mismatch = stopsIn(bench.log).find(
    ({ position }) => equalityAt(entries, position * COMPARISON_STRIDE) === false,
  );
  if (mismatch === undefined) return steps;
  const constraint = oppositeOf(bench.log, mismatch.position);
  bench.allow(TRIMMING_CALLS * steps.length);
  return trim(bench, steps, (candidate) => read(bench.run(candidate).comparisons, constraint) !== undefined);
}
