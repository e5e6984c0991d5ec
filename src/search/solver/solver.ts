/**
 * Makes one comparison in the last call of a sequence come out the other way, by changing arguments of that call or
 * of earlier ones. When a change breaks a guard on the way there, that guard is solved in turn with the changed
 * variable held still, so a tactic sees the comparison as a function of one variable with all repairs made.
 */

import type { Step } from "../sequence.ts";
import { COMPARISON_STRIDE, ComparisonKind, type Comparisons } from "../target.ts";
import type { TrialRunner } from "../trial-runner.ts";
import { SOLVE } from "../tuning.ts";
import { readVariable, type SearchVariable, writeVariable } from "../variables.ts";
import { solveInSteps } from "./lattice.ts";
import { type ComparisonReading, type Constraint, magnitude, oppositeOf, read } from "./reading.ts";
import type { SensitivityMap } from "./sensitivity.ts";
import { substitutions } from "./substitute.ts";
import { propose, proposeLength } from "./tactics.ts";

export interface Trial {
  readonly steps: readonly Step[];
  readonly reading: ComparisonReading;
}

/** How many guards may be repaired within one another, and one after another. */
const REPAIR_DEPTH = 3;
const REPAIRS_IN_A_ROW = 5;
/** How often a variable that brought the goal closer gets another turn, after the others. */
const MAX_RETURNS = 12;
const LAST_RESORTS: readonly [depth: number, loose: boolean][] = [
  [REPAIR_DEPTH, false],
  [2, true],
];

export class Solver {
  /** Some change, with its repairs, has moved the operands of the goal. */
  movedGoal = false;
  private readonly trials: TrialRunner;
  private readonly sensitivity: SensitivityMap;
  /** The outcomes on the way to the goal. */
  private readonly guards = new Set<number>();
  /** Repairs may use every tactic, and the very variable that broke the guard. */
  private loose = false;
  private guardCount = 0;
  private readonly blamesFirst: boolean;
  /** Fields that are packed into one word come right one by one in bits, but not in size. */
  private readonly countsBits: boolean;
  /** Some change has kept the call from getting to its constraint. */
  private blocked = false;

  constructor(trials: TrialRunner, sensitivity: SensitivityMap) {
    this.trials = trials;
    this.sensitivity = sensitivity;
    this.blamesFirst = trials.explorer.random.chance(SOLVE.blameFirstChance);
    this.countsBits = (trials.explorer.random.rest & 3) === 0;
  }

  /** `steps` are those that the map was made from. Returns the sequence that meets the goal, which is then the last one run. */
  solve(steps: readonly Step[], goal: Constraint): readonly Step[] | undefined {
    const log = this.trials.run(steps).comparisons;
    const reading = read(log, goal);
    if (reading === undefined) return undefined;
    if (reading.met) return steps;
    this.guardCount = reading.index;
    for (let index = 0; index < reading.index; index++) this.guards.add(log.entries[index * COMPARISON_STRIDE]);
    if (reading.equality && reading.wanted === 0n) {
      for (const candidate of substitutions(this.trials.explorer.target, steps, reading)) {
        if (this.reach(candidate, goal, [], 0)?.reading.met) return candidate;
      }
    }
    // Repairs are costly, so they wait until no variable can do without them.
    for (const [depth, loose] of [
      [0, false],
      [1, false],
      ...this.trials.explorer.random.shuffle([...LAST_RESORTS]),
    ] as const) {
      this.loose = loose;
      const solved = this.satisfy({ steps, reading }, goal, [], depth);
      if (solved) return solved.steps;
      if (!this.blocked) break;
      const stepped = depth === 0 && reading.equality ? this.keepingGuards(steps, goal) : undefined;
      if (stepped) return stepped;
    }
    return undefined;
  }

  private keepingGuards(steps: readonly Step[], goal: Constraint): readonly Step[] | undefined {
    const [variable] = this.sensitivity.candidatesFor(goal.site, false).filter(({ view }) => view !== "length");
    return variable && solveInSteps(this.trials, steps, variable, goal, (log) => this.brokenGuard(log, true));
  }

  private distanceOf({ equality, error, a, b }: ComparisonReading): bigint {
    if (!(equality && this.countsBits)) return magnitude(error);
    return BigInt((a ^ b).toString(2).replaceAll("0", "").length);
  }

  private satisfy(
    trial: Trial,
    constraint: Constraint,
    held: readonly SearchVariable[],
    depth: number,
  ): Trial | undefined {
    const { target, random } = this.trials.explorer;
    const isGoal = held.length === 0;
    const candidates = this.sensitivity.candidatesFor(constraint.site, isGoal);
    const free = candidates.filter((variable) => !held.includes(variable));
    // Two guards on one number, as in a multiple within a range, are met by solving each in turn with that number.
    const shared = this.loose && free.length === 0 && held.length === 1;
    const thorough = isGoal || (this.loose && held.length === 1);
    let start = trial;
    const turns = shared ? candidates : free;
    let returns = isGoal && turns.length > 1 ? MAX_RETURNS : 0;
    for (const variable of turns) {
      const x = readVariable(target.actions, start.steps, variable);
      if (x === undefined) continue;
      const unknown = { min: variable.min, max: variable.max, start: { x, reading: start.reading }, random };
      const proposals = variable.view === "length" ? proposeLength(unknown) : propose(unknown, thorough);
      const holding = [...held, variable];
      let nearest = start;
      for (let next = proposals.next(); !next.done; ) {
        if (this.trials.spent) return undefined;
        const steps = writeVariable(target.actions, start.steps, variable, next.value);
        const outcome = this.reach(steps, constraint, holding, depth);
        if (outcome?.reading.met) return outcome;
        if (outcome && isGoal) this.movedGoal ||= outcome.reading.error !== start.reading.error;
        if (outcome && this.distanceOf(outcome.reading) < this.distanceOf(nearest.reading)) nearest = outcome;
        const settled = outcome && readVariable(target.actions, outcome.steps, variable);
        next = proposals.next(outcome && settled !== undefined ? { x: settled, reading: outcome.reading } : undefined);
      }
      if (nearest === start || !random.chance(SOLVE.keepProgressChance)) continue;
      start = nearest;
      if (returns-- > 0) turns.push(variable);
    }
    return undefined;
  }

  /** Runs the sequence, and repairs guards until it gets as far as the constraint. */
  private reach(
    start: readonly Step[],
    constraint: Constraint,
    held: readonly SearchVariable[],
    depth: number,
  ): Trial | undefined {
    let steps = start;
    let log = this.trials.run(steps).comparisons;
    for (let repairs = 0; ; repairs++) {
      const reading = read(log, constraint);
      if (reading) return { steps, reading };
      this.blocked = true;
      const guard = depth > 0 && repairs < REPAIRS_IN_A_ROW ? this.brokenGuard(log, this.blamesFirst) : undefined;
      if (guard === undefined) return undefined;
      const repaired = this.satisfy({ steps, reading: read(log, guard) as ComparisonReading }, guard, held, depth - 1);
      if (repaired === undefined) return undefined;
      steps = repaired.steps;
      log = this.trials.log;
    }
  }

  /** The first or the last comparison that came out otherwise than on the way to the goal. */
  private brokenGuard(log: Comparisons, blamesFirst: boolean): Constraint | undefined {
    let blamed = -1;
    const { entries: reference } = this.sensitivity.reference;
    for (let index = 0; index < log.count; index++) {
      const site = log.entries[index * COMPARISON_STRIDE];
      if (index < this.guardCount && site === reference[index * COMPARISON_STRIDE]) continue;
      if (log.entries[index * COMPARISON_STRIDE + 1] === ComparisonKind.Branch) continue;
      if (!this.guards.has((site ^ 1) >>> 0) || this.guards.has(site)) continue;
      blamed = index;
      if (blamesFirst) break;
    }
    return blamed < 0 ? undefined : oppositeOf(log, blamed);
  }
}
