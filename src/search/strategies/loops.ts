/**
 * A loop that checks one element after another shows no new outcome after its first turn, so it sets no goal. Here it
 * is solved once for each element that stops it.
 */

import type { Explorer } from "../explorer.ts";
import { stopsIn } from "../loop-exits.ts";
import { type Packed, type Step, unpack } from "../sequence.ts";
import { type ComparisonReading, oppositeOf, read } from "../solver/reading.ts";
import { SensitivityMap } from "../solver/sensitivity.ts";
import { Solver } from "../solver/solver.ts";
import { COMPARISON_STRIDE, equalityAt } from "../target.ts";
import { TrialRunner } from "../trial-runner.ts";
import type { SearchVariable } from "../variables.ts";
import { trim } from "./trim.ts";
import { earlierVariables, lastVariables } from "./unknowns.ts";

const MAX_TURNS = 64;
const TRIES_PER_TURN = 4;
const CALLS_PER_TRY = 150;
const TRIMMING_CALLS = 20;

export function finishLoop(explorer: Explorer, calls: Packed): void {
  const { session, weights } = explorer;
  explorer.start(undefined);
  const trials = new TrialRunner(explorer, 0);
  let steps = withoutIdleCalls(trials, unpack(calls));
  for (let turns = 0, from = 0; turns < MAX_TURNS; turns++) {
    const stops = stopsIn(trials.run(steps).comparisons).flatMap(({ position }) => (position >= from ? position : []));
    if (stops.length === 0) return;
    const reading = read(trials.log, oppositeOf(trials.log, stops[0])) as ComparisonReading;
    const variables = [...lastVariables(explorer, steps), ...earlierVariables(explorer, steps, reading, true)].flatMap(
      elementsOf,
    );
    // A half-solved loop shows no new feature and would be lost, so the iteration must not end inside it.
    session.limitIteration(weights.longestIteration + 2 * variables.length + TRIES_PER_TURN * CALLS_PER_TRY);
    trials.allow(CALLS_PER_TRY + 2 * variables.length);
    const sensitivity = new SensitivityMap(trials, steps, variables);
    const stop = stops.find((position) => sensitivity.moved.has(position));
    if (stop === undefined) return;
    let solved: readonly Step[] | undefined;
    for (let tries = 0; !solved && tries < (turns === 0 ? 1 : TRIES_PER_TURN); tries++) {
      trials.allow(CALLS_PER_TRY);
      solved = new Solver(trials, sensitivity).solve(steps, oppositeOf(sensitivity.reference, stop));
    }
    if (!solved) return;
    [steps, from] = [solved, stop + 1];
  }
}

/** A longer input only makes the loop longer, and a loop over fixed bytes takes them one by one. */
function elementsOf(variable: SearchVariable): SearchVariable[] {
  if (variable.view === "length") return [];
  if (variable.param.kind !== "fixedBytes") return [variable];
  return Array.from({ length: variable.width }, (_, offset) => ({ ...variable, offset, width: 1, max: 255n }));
}

/** Elements that have matched so far may have been stored by earlier calls, which are hard to find in a long sequence. */
function withoutIdleCalls(trials: TrialRunner, steps: readonly Step[]): readonly Step[] {
  const { entries } = trials.run(steps).comparisons;
  const mismatch = stopsIn(trials.log).find(
    ({ position }) => equalityAt(entries, position * COMPARISON_STRIDE) === false,
  );
  if (mismatch === undefined) return steps;
  const constraint = oppositeOf(trials.log, mismatch.position);
  trials.allow(TRIMMING_CALLS * steps.length);
  return trim(trials, steps, (candidate) => read(trials.run(candidate).comparisons, constraint) !== undefined);
}
