/** The strategies that use the solver: one for outcomes never seen, and one for known comparisons in new states. */

import type { Explorer } from "../explorer.ts";
import { type Step, unpack } from "../sequence.ts";
import { solveByModel } from "../solver/algebra/model.ts";
import { type ComparisonReading, closest, oppositeOf, read } from "../solver/reading.ts";
import { SensitivityMap } from "../solver/sensitivity.ts";
import { Solver } from "../solver/solver.ts";
import { COMPARISON_STRIDE, type Comparisons, equalityAt, Verdict } from "../target.ts";
import { TrialRunner } from "../trial-runner.ts";
import { ALGEBRA, FLIP, SOLVE } from "../tuning.ts";
import { readVariable, variablesOf, writeVariable } from "../variables.ts";
import { finishLoop } from "./loops.ts";
import { trim } from "./trim.ts";
import { earlierVariables, lastVariables } from "./unknowns.ts";
import { takeSteps } from "./walk.ts";

const UNTRIED = { tries: 0, moved: false, tangled: false };

export function solveGoal(explorer: Explorer): void {
  const { random, weights, corpus } = explorer;
  const drawn = explorer.drawGoal(weights.solveWeights);
  const lead =
    drawn < 0 || random.chance(SOLVE.newestGoalChance)
      ? corpus.sites.nextLead(explorer.session.report.fixedGoals)
      : undefined;
  if (lead === undefined && drawn < 0) return;
  const goal = explorer.goalAt(lead ?? weights.goals[drawn]);
  explorer.start(undefined);
  const trials = new TrialRunner(explorer, goal.length);
  const history =
    lead === undefined
      ? {
          tries: weights.goalTries[drawn],
          moved: weights.goalsMoved[drawn] === 1,
          tangled: weights.goalsTangled[drawn] === 1,
        }
      : UNTRIED;
  let leads = corpus.sites.leads.length;
  let steps = pursue(trials, unpack(goal.calls), goal.site, history);
  // One guard often hides the next, which is then the first new goal on the way.
  for (let left = SOLVE.maxChainedGoals; steps && left > 0; left--) {
    const log = trials.log;
    const index = corpus.sites.leads.findIndex((site, at) => at >= leads && isAhead(log, site));
    if (index < 0) break;
    leads = index;
    const [site] = corpus.sites.leads.splice(index, 1);
    const solved: readonly Step[] | undefined = corpus.sites.has(site)
      ? undefined
      : pursue(trials, steps, site, UNTRIED);
    if (solved) steps = solved;
    else trials.run(steps);
  }
}

function isAhead(log: Comparisons, site: number): boolean {
  return closest(log, site).index >= 0;
}

/** Returns the sequence that meets the goal, which is then the last one run. */
function pursue(
  trials: TrialRunner,
  start: readonly Step[],
  site: number,
  { tries, moved, tangled }: typeof UNTRIED,
): readonly Step[] | undefined {
  const { explorer } = trials;
  const { random, session, target } = explorer;
  const distanceOf = (candidate: readonly Step[]): number => closest(trials.run(candidate).comparisons, site).distance;
  const budget = SOLVE.budget << random.index(1 + random.index(Math.min(SOLVE.maxDoublings, 1 + tries)));
  const looksBack =
    start.length <= SOLVE.shortSequence ||
    (tries > 0 && random.chance(SOLVE.lookBackChance[moved ? "moved" : "unmoved"]));
  let steps = start;
  session.report.triedGoals.push(site);
  if (looksBack && steps.length > SOLVE.shortSequence) {
    const distance = distanceOf(steps);
    trials.allow(2 * budget);
    steps = trim(trials, steps, (candidate) => distanceOf(candidate) <= distance);
  }
  if (looksBack && tries > 0 && random.chance(SOLVE.addCallsChance)) {
    let distance = distanceOf(steps);
    for (
      let left = SOLVE.addedCallTries, room = Math.min(SOLVE.maxAddedCalls, target.sequenceLength - steps.length);
      left > 0 && room > 0;
      left--
    ) {
      const action = explorer.drawAction();
      if (action < 0) break;
      const candidate = steps.toSpliced(
        random.chance(SOLVE.addBeforeLastChance) ? -1 : steps.length,
        0,
        relatedStep(explorer, action, steps),
      );
      const changed = distanceOf(candidate);
      if (changed === 0) return candidate;
      if (changed === distance || changed === Number.POSITIVE_INFINITY) continue;
      [steps, distance] = [candidate, changed];
      room--;
    }
  }
  if (tries > 0 && random.chance(SOLVE.wanderChance)) {
    for (let left = 4 + random.index(SOLVE.maxWanderCalls); left > 0; left--) {
      const candidate = steps.with(-1, explorer.variation(steps[steps.length - 1]));
      const distance = distanceOf(candidate);
      if (distance === 0) return candidate;
      if (distance < Number.POSITIVE_INFINITY) steps = candidate;
    }
  }
  const { index, distance } = closest(trials.run(steps).comparisons, site);
  if (index < 0 || distance === 0) return undefined;
  const constraint = oppositeOf(trials.log, index);
  // Behind several equalities no single change gets as far as the goal, so one that has never moved is modelled too.
  const isHopeful = tangled || tries < ALGEBRA.hopefulTries;
  const modelChance = isHopeful ? ALGEBRA.chance : moved ? ALGEBRA.laterChance : 0;
  if (tries >= ALGEBRA.minTries && random.chance(modelChance)) {
    const modelled = solveByModel(trials, steps, constraint);
    if (modelled) return modelled;
    trials.run(steps);
  }
  const reading = read(trials.log, constraint) as ComparisonReading;
  const variables = [
    ...lastVariables(explorer, steps, reading),
    ...earlierVariables(explorer, steps, reading, looksBack),
  ];
  trials.allow(budget + variables.length);
  const sensitivity = new SensitivityMap(trials, steps, variables);
  shareSensitivity(explorer, sensitivity);
  trials.allow(sensitivity.moves(site) || tries > 0 ? budget : SOLVE.budgetIfNothingMoves);
  const solver = new Solver(trials, sensitivity);
  try {
    return solver.solve(steps, constraint);
  } finally {
    if (solver.movedGoal) session.report.movedGoals.add(site);
  }
}

/** A new call that often shares an argument with the last of the steps, as calls that touch the same key do. */
function relatedStep(explorer: Explorer, action: number, steps: readonly Step[]): Step {
  const { target, random } = explorer;
  const pair = [steps[steps.length - 1], explorer.newStep(action)];
  const [known, fresh] = pair.map((_, index) =>
    variablesOf(target.actions, pair, index).filter(({ view, param }) => view !== "length" && !param.role),
  );
  if (known.length === 0 || random.chance(SOLVE.unrelatedCallChance)) return pair[1];
  const source = random.pick(known);
  const x = readVariable(target.actions, pair, source) as bigint;
  const fitting = fresh.filter(({ param, min, max }) => param.kind === source.param.kind && min <= x && x <= max);
  return fitting.length === 0 ? pair[1] : writeVariable(target.actions, pair, random.pick(fitting), x)[1];
}

/** The map covers every comparison on the way, so it tells which other goals can be moved without a run for each. */
function shareSensitivity({ corpus, session }: Explorer, sensitivity: SensitivityMap): void {
  for (const site of sensitivity.opposites()) {
    if (corpus.sites.has(site)) continue;
    if (sensitivity.moves(site)) session.report.movedGoals.add(site);
    else if (sensitivity.isFixed(site)) session.report.fixedGoals.add(site);
  }
}

/**
 * From a kept state, makes a call and turns comparisons that its arguments move: the guard that refused it, an
 * equality, or a limit. While that works it goes on, so a run of exact calls is found even if no single one is new.
 */
export function flip(explorer: Explorer): void {
  const { random, session } = explorer;
  const entry = random.chance(FLIP.keptStateChance) ? explorer.drawEntry() : undefined;
  if (entry && random.chance(FLIP.loopChance)) {
    finishLoop(explorer, entry.calls);
    return;
  }
  explorer.start(entry);
  const room = session.room;
  const trials = new TrialRunner(explorer, FLIP.budget);
  const lastDeadline = session.calls + FLIP.maxBudget;
  let steps: readonly Step[] = [];
  let turned = false;
  for (let action = explorer.drawAction(); action >= 0 && steps.length < room && !trials.spent; ) {
    steps = [...steps, explorer.newStep(action)];
    let exact = false;
    for (let from = 0, turns = 0; !trials.spent; turns++) {
      const refused = trials.run(steps).verdict !== Verdict.Success;
      const sensitivity = new SensitivityMap(trials, steps, lastVariables(explorer, steps));
      const index = chooseTurn(explorer, sensitivity, from, refused, turns === 0);
      const constraint = index < 0 ? undefined : oppositeOf(sensitivity.reference, index);
      const solved = constraint && new Solver(trials, sensitivity).solve(steps, constraint);
      if (!solved) break;
      steps = solved;
      turned = true;
      from = index + 1;
      // An equality with a value that chance would not hit is likely to be progress.
      const { equality, wanted, a } = read(trials.log, constraint) as ComparisonReading;
      if (equality && wanted === 0n)
        trials.deadline = Math.min(lastDeadline, trials.deadline + (a > 1n ? FLIP.bonusForExactValue : 0));
      exact ||= equality && wanted === 0n && a > 1n;
    }
    const succeeded = trials.run(steps, false).verdict === Verdict.Success;
    if (!(exact && succeeded) && random.chance(FLIP.stopChance)) break;
    if (!(exact && succeeded) || random.chance(FLIP.changeActionChance)) action = explorer.drawAction();
  }
  if (turned) takeSteps(explorer, FLIP.callsAfter);
}

/** The position of the comparison to turn next, or -1. */
function chooseTurn(
  explorer: Explorer,
  sensitivity: SensitivityMap,
  from: number,
  refused: boolean,
  first: boolean,
): number {
  const { random, corpus } = explorer;
  const { entries } = sensitivity.reference;
  const moved = [...sensitivity.moved].filter((index) => index >= from).sort((a, b) => a - b);
  if (moved.length === 0) return -1;
  if (refused && random.chance(FLIP.refusingGuardChance)) return moved[moved.length - 1];
  const siteAt = (index: number): number => entries[index * COMPARISON_STRIDE];
  const unequal = moved.filter((index) => equalityAt(entries, index * COMPARISON_STRIDE) === false);
  // An outcome that the solver has never reached is most likely an overflow check, and is a goal anyway.
  const possible = (index: number): boolean => corpus.sites.has((siteAt(index) ^ 1) >>> 0);
  if (unequal.length > 0 && random.chance(FLIP.equalityChance[first ? "first" : "later"])) {
    return random.chance(0.5) ? random.pick(unequal) : (unequal.findLast(possible) ?? unequal[0]);
  }
  if (!first) return -1;
  const limits = moved.filter(possible);
  return random.pick(limits.length > 0 && random.chance(FLIP.knownLimitChance) ? limits : moved);
}
