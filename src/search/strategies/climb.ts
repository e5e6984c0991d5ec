/** Hill climbing on whole sequences, for what no single argument decides: counts, sums and scores. */

import { Bench } from "../bench.ts";
import { clamp } from "../codec.ts";
import type { Explorer } from "../explorer.ts";
import { type Step, unpack } from "../sequence.ts";
import { closest } from "../solver/reading.ts";
import { readVariable, variablesOf, writeVariable } from "../variables.ts";
import { trim } from "./trim.ts";

/** Higher is better; `undefined` is worst. */
type Measure = (steps: readonly Step[]) => number | bigint | undefined;

/** Brings the operands of a goal closer. */
export function approachGoal(explorer: Explorer): void {
  const drawn = explorer.drawGoal(explorer.plan.climbWeights);
  if (drawn < 0) return;
  const goal = explorer.goalAt(explorer.plan.goals[drawn]);
  explorer.session.report.climbedGoals.push(goal.site);
  explorer.start(undefined);
  const bench = new Bench(explorer, goal.length + 60);
  climb(bench, unpack(goal.calls), (steps) => {
    const { index, distance } = closest(bench.run(steps).comparisons, goal.site);
    if (distance === 0) bench.deadline = 0;
    return index < 0 ? undefined : -distance;
  });
}

export function maximize(explorer: Explorer): void {
  const objective = explorer.random.index(explorer.target.objectives.length);
  const best = explorer.session.report.best[objective];
  if (best === undefined) return;
  explorer.start(undefined);
  const steps = unpack(best.calls);
  const bench = new Bench(explorer, 4 * steps.length + 100);
  climb(bench, steps, (candidate) => bench.run(candidate, false).scores?.[objective]);
}

function climb(bench: Bench, start: readonly Step[], measure: Measure): void {
  const { session, random } = bench.explorer;
  const lastDeadline = bench.deadline + 3000;
  let steps = start;
  let height = steps.length > 0 ? measure(steps) : undefined;
  const attempt = (candidate: readonly Step[] | undefined): boolean => {
    if (!candidate?.length || candidate.length > bench.explorer.target.sequenceLength) return false;
    const before = session.calls;
    const reached = measure(candidate);
    if (reached === undefined) return false;
    const higher = height === undefined || reached > height;
    // Moving along a plateau is free, as long as the sequence does not fill up with idle calls.
    if (higher || (reached === height && candidate.length <= steps.length)) [steps, height] = [candidate, reached];
    if (higher && bench.deadline > 0) {
      bench.deadline = Math.min(lastDeadline, bench.deadline + 10 + 2 * (session.calls - before));
    }
    return higher;
  };
  if (height !== undefined && steps.length >= bench.explorer.target.sequenceLength && random.chance(0.5)) {
    // A full sequence can only get further if idle calls make way.
    bench.allow(30 * steps.length);
    steps = trim(bench, steps, (candidate) => (measure(candidate) ?? Number.NEGATIVE_INFINITY) >= (height ?? 0));
    bench.allow(100);
  }
  for (let moves = 0; !bench.spent && moves < 4000; moves++) {
    const move = drawMove(bench.explorer, steps);
    // A move that helps is repeated, with growing strides.
    for (let stride = 0; !bench.spent && attempt(move(steps, stride)); stride++);
    if (steps.length === 0 && random.chance(0.1)) return;
  }
}

type Move = (steps: readonly Step[], stride: number) => readonly Step[] | undefined;

function drawMove(explorer: Explorer, current: readonly Step[]): Move {
  const { random, target } = explorer;
  // Changes near the end are the cheapest to try.
  const back = random.chance(0.6) ? random.index(2) : random.index(current.length + 1);
  const at = Math.max(0, current.length - 1 - back);
  const way = current.length === 0 ? 0 : random.index(8);
  if (way < 4) {
    const added: Step[] = [];
    if (way === 3) added.push(...current.slice(at, at + 1 + random.index(3)));
    else {
      for (let count = way === 2 ? 2 + random.index(2) : 1; count > 0; count--) {
        const action = explorer.drawAction();
        if (action >= 0) added.push(explorer.newStep(action));
      }
    }
    return (steps) => {
      const longer = steps.toSpliced(Math.max(0, steps.length - back), 0, ...added);
      while (longer.length > target.sequenceLength) longer.splice(random.index(longer.length - 1), 1);
      return longer;
    };
  }
  if (way === 4) return (steps) => steps.toSpliced(at, 1);
  if (way === 5) return (steps) => steps.with(at, explorer.variation(steps[at], 1.5));
  const variables = variablesOf(target.actions, current, at);
  if (variables.length === 0) return () => undefined;
  const variable = random.pick(variables);
  const size = (readVariable(target.actions, current, variable) as bigint).toString(2).length;
  const first = (random.chance(0.5) ? 1n : -1n) << BigInt(random.index(size + 1));
  return (steps, stride) => {
    const x = readVariable(target.actions, steps, variable) as bigint;
    const moved = clamp(x + (first << BigInt(stride)), variable.min, variable.max);
    return moved === x ? undefined : writeVariable(target.actions, steps, variable, moved);
  };
}
