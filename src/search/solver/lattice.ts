/**
 * Guards such as `x % m == r` or `x & mask == r` hold again every so many steps of x, and almost nowhere else. Moving
 * x only by such steps keeps them all, and leaves it free enough to meet one more.
 */

import type { Step } from "../sequence.ts";
import type { Comparisons } from "../target.ts";
import type { TrialRunner } from "../trial-runner.ts";
import { readVariable, type SearchVariable, writeVariable } from "../variables.ts";
import { type ComparisonReading, type Constraint, read } from "./reading.ts";
import { type Proposals, periodOf, propose, type Unknown } from "./tactics.ts";

const MAX_GUARDS = 8;

/** Returns the sequence that meets the goal, which is then the last one run. */
export function solveInSteps(
  trials: TrialRunner,
  steps: readonly Step[],
  variable: SearchVariable,
  goal: Constraint,
  firstBrokenGuard: (log: Comparisons) => Constraint | undefined,
): readonly Step[] | undefined {
  const { target, random } = trials.explorer;
  const origin = readVariable(target.actions, steps, variable) as bigint;
  let stride = 1n;
  let moved = steps;
  const run = (count: bigint): Comparisons => {
    moved = writeVariable(target.actions, steps, variable, origin + count * stride);
    return trials.run(moved).comparisons;
  };
  /** The unknown is the number of strides. Gives the tactic's result, or undefined if the goal is met first. */
  const follow = <Result>(
    constraint: Constraint,
    tactic: (unknown: Unknown) => Proposals<Result>,
  ): Result | undefined => {
    const start = { x: 0n, reading: read(run(0n), constraint) as ComparisonReading };
    if (start.reading === undefined) return undefined;
    const [min, max] = [(variable.min - origin) / stride, (variable.max - origin) / stride];
    const proposals = tactic({ min, max, start, random });
    let next = proposals.next();
    while (!next.done && !trials.spent) {
      const log = run(next.value);
      if (read(log, goal)?.met) return undefined;
      const reading = read(log, constraint);
      next = proposals.next(reading && { x: next.value, reading });
    }
    return next.done ? next.value : undefined;
  };

  for (let guards = 0; guards < MAX_GUARDS; guards++) {
    const count = origin + stride <= variable.max ? 1n : -1n;
    if (origin + count * stride < variable.min) return undefined;
    const log = run(count);
    if (read(log, goal)) {
      if (stride === 1n) return undefined;
      follow(goal, (unknown) => propose(unknown, true));
      break;
    }
    const guard = firstBrokenGuard(log);
    const period = guard && read(log, guard)?.equality ? follow(guard, periodOf) : undefined;
    if (period === undefined) break;
    stride *= period;
  }
  return read(trials.log, goal)?.met ? moved : undefined;
}
