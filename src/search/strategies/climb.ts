/** Hill climbing on whole sequences, for what no single argument decides: counts, sums and scores. */

import { clamp } from "../codec.ts";
import type { Explorer } from "../explorer.ts";
import { type Step, unpack } from "../sequence.ts";
import { closest } from "../solver/reading.ts";
import { TrialRunner } from "../trial-runner.ts";
import { CLIMB } from "../tuning.ts";
import { readVariable, variablesOf, writeVariable } from "../variables.ts";
import { trim } from "./trim.ts";

/** Higher is better; `undefined` is worst. */
type Measure = (steps: readonly Step[]) => number | bigint | undefined;

/** Brings the operands of a goal closer. */
export function approachGoal(explorer: Explorer): void {
  const drawn = explorer.drawGoal(explorer.weights.climbWeights);
  if (drawn < 0) return;
  const goal = explorer.goalAt(explorer.weights.goals[drawn]);
  explorer.session.report.climbedGoals.push(goal.site);
  explorer.start(undefined);
  const trials = new TrialRunner(explorer, goal.length + CLIMB.budget);
  climb(trials, unpack(goal.calls), (steps) => {
    const { index, distance } = closest(trials.run(steps).comparisons, goal.site);
    if (distance === 0) trials.deadline = 0;
    return index < 0 ? undefined : -distance;
  });
}

export function maximize(explorer: Explorer): void {
  const objective = explorer.random.index(explorer.target.objectives.length);
  const best = explorer.session.report.best[objective];
  if (best === undefined) return;
  explorer.start(undefined);
  const steps = unpack(best.calls);
  const trials = new TrialRunner(explorer, 4 * steps.length + CLIMB.objectiveBudget);
  climb(trials, steps, (candidate) => trials.run(candidate, false).scores?.[objective]);
}

function climb(trials: TrialRunner, start: readonly Step[], measure: Measure): void {
  const { session, random } = trials.explorer;
  const lastDeadline = trials.deadline + CLIMB.maxExtraCalls;
  let steps = start;
  let height = steps.length > 0 ? measure(steps) : undefined;
  const attempt = (candidate: readonly Step[] | undefined): boolean => {
    if (!candidate?.length || candidate.length > trials.explorer.target.sequenceLength) return false;
    const before = session.calls;
    const reached = measure(candidate);
    if (reached === undefined) return false;
    const higher = height === undefined || reached > height;
    // Moving along a plateau is free, as long as the sequence does not fill up with idle calls.
    if (higher || (reached === height && candidate.length <= steps.length)) [steps, height] = [candidate, reached];
    if (higher && trials.deadline > 0) {
      trials.deadline = Math.min(lastDeadline, trials.deadline + 10 + 2 * (session.calls - before));
    }
    return higher;
  };
  if (
    height !== undefined &&
    steps.length >= trials.explorer.target.sequenceLength &&
    random.chance(CLIMB.trimChance)
  ) {
    trials.allow(CLIMB.trimCallsPerStep * steps.length);
    steps = trim(trials, steps, (candidate) => (measure(candidate) ?? Number.NEGATIVE_INFINITY) >= (height ?? 0));
    trials.allow(CLIMB.objectiveBudget);
  }
  for (let moves = 0; !trials.spent && moves < CLIMB.maxMoves; moves++) {
    const move = drawMove(trials.explorer, steps);
    // A move that helps is repeated, with growing strides.
    for (let stride = 0; !trials.spent && attempt(move(steps, stride)); stride++);
    if (steps.length === 0 && random.chance(0.1)) return;
  }
}

type Move = (steps: readonly Step[], stride: number) => readonly Step[] | undefined;

function drawMove(explorer: Explorer, current: readonly Step[]): Move {
  const { random, target } = explorer;
  const back = random.chance(CLIMB.nearEndChance) ? random.index(2) : random.index(current.length + 1);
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
  if (way === 5) return (steps) => steps.with(at, explorer.variation(steps[at]));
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
