/** The strategies that use the solver: one for outcomes never seen, and one for known comparisons in new states. */

import { Bench } from "../bench.ts";
import type { Explorer } from "../explorer.ts";
import { type Step, unpack } from "../sequence.ts";
import { closest, oppositeOf, type Reading, read } from "../solver/reading.ts";
import { Solver } from "../solver/solver.ts";
import { Survey } from "../solver/survey.ts";
import { COMPARISON_STRIDE, type Comparisons, equalityAt, Verdict } from "../target.ts";
import { readVariable, variablesOf, writeVariable } from "../variables.ts";
import { finishLoop } from "./loops.ts";
import { trim } from "./trim.ts";
import { earlierVariables, lastVariables } from "./unknowns.ts";
import { takeSteps } from "./walk.ts";

const LOOP_CHANCE = 0.1;
const UNTRIED = { tries: 0, moved: false };

export function solveGoal(explorer: Explorer): void {
  const { random, plan, corpus } = explorer;
  const drawn = explorer.drawGoal(plan.solveWeights);
  // The batch's newest goals come first, as they lie deepest.
  const lead = drawn < 0 || random.chance(0.7) ? corpus.sites.nextLead(explorer.session.report.fixedGoals) : undefined;
  if (lead === undefined && drawn < 0) return;
  const goal = explorer.goalAt(lead ?? plan.goals[drawn]);
  explorer.start(undefined);
  const bench = new Bench(explorer, goal.length);
  const history = lead === undefined ? { tries: plan.goalTries[drawn], moved: plan.goalsMoved[drawn] === 1 } : UNTRIED;
  let leads = corpus.sites.leads.length;
  let steps = pursue(bench, unpack(goal.calls), goal.site, history);
  // One guard often hides the next, which is then the first new goal on the way.
  for (let left = 64; steps && left > 0; left--) {
    const log = bench.log;
    const index = corpus.sites.leads.findIndex((site, at) => at >= leads && isAhead(log, site));
    if (index < 0) break;
    leads = index;
    const [site] = corpus.sites.leads.splice(index, 1);
    const solved: readonly Step[] | undefined = corpus.sites.has(site)
      ? undefined
      : pursue(bench, steps, site, UNTRIED);
    if (solved) steps = solved;
    else bench.run(steps);
  }
}

function isAhead(log: Comparisons, site: number): boolean {
  return closest(log, site).index >= 0;
}

/** Returns the sequence that meets the goal, which is then the last one run. */
function pursue(
  bench: Bench,
  start: readonly Step[],
  site: number,
  { tries, moved }: typeof UNTRIED,
): readonly Step[] | undefined {
  const { explorer } = bench;
  const { random, session, target } = explorer;
  const distanceOf = (candidate: readonly Step[]): number => closest(bench.run(candidate).comparisons, site).distance;
  // Most goals fall at once or never, so a large budget is only for the odd later try.
  const budget = 150 << random.index(1 + random.index(Math.min(6, 1 + tries)));
  const looksBack = start.length <= 3 || (tries > 0 && random.chance(moved ? 0.15 : 0.9));
  let steps = start;
  session.report.triedGoals.push(site);
  if (looksBack && steps.length > 3) {
    const distance = distanceOf(steps);
    bench.allow(2 * budget);
    steps = trim(bench, steps, (candidate) => distanceOf(candidate) <= distance);
  }
  if (looksBack && tries > 0 && random.chance(0.6)) {
    // The call that would move the comparison may not be in the sequence at all.
    let distance = distanceOf(steps);
    for (let left = 24, room = Math.min(3, target.sequenceLength - steps.length); left > 0 && room > 0; left--) {
      const action = explorer.drawAction();
      if (action < 0) break;
      const candidate = steps.toSpliced(
        random.chance(0.7) ? -1 : steps.length,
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
  if (tries > 0 && random.chance(0.7)) {
    // The closest call so far may be a dead end, so wander off among those that reach the comparison at all.
    for (let left = 4 + random.index(60); left > 0; left--) {
      const candidate = steps.with(-1, explorer.variation(steps[steps.length - 1], 1.5));
      const distance = distanceOf(candidate);
      if (distance === 0) return candidate;
      if (distance < Number.POSITIVE_INFINITY) steps = candidate;
    }
  }
  const { index, distance } = closest(bench.run(steps).comparisons, site);
  if (index < 0 || distance === 0) return undefined;
  const constraint = oppositeOf(bench.log, index);
  const reading = read(bench.log, constraint) as Reading;
  const variables = [
    ...lastVariables(explorer, steps, reading),
    ...earlierVariables(explorer, steps, reading, looksBack),
  ];
  bench.allow(budget + variables.length);
  const survey = new Survey(bench, steps, variables);
  shareSurvey(explorer, survey);
  bench.allow(survey.moves(site) || tries > 0 ? budget : 50);
  const solver = new Solver(bench, survey);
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
  if (known.length === 0 || random.chance(0.3)) return pair[1];
  const source = random.pick(known);
  const x = readVariable(target.actions, pair, source) as bigint;
  const fitting = fresh.filter(({ param, min, max }) => param.kind === source.param.kind && min <= x && x <= max);
  return fitting.length === 0 ? pair[1] : writeVariable(target.actions, pair, random.pick(fitting), x)[1];
}

/** One survey sorts all the goals on its way, which spares most of them a sitting of their own. */
function shareSurvey({ corpus, session }: Explorer, survey: Survey): void {
  for (const site of survey.opposites()) {
    if (corpus.sites.has(site)) continue;
    if (survey.moves(site)) session.report.movedGoals.add(site);
    else if (survey.isFixed(site)) session.report.fixedGoals.add(site);
  }
}

/**
 * From a kept state, makes a call and turns comparisons that its arguments move: the guard that refused it, an
 * equality, or a limit. While that works it goes on, so a run of exact calls is found even if no single one is new.
 */
export function flip(explorer: Explorer): void {
  const { random, session } = explorer;
  const entry = random.chance(0.9) ? explorer.drawEntry() : undefined;
  if (entry && random.chance(LOOP_CHANCE)) {
    finishLoop(explorer, entry.calls);
    return;
  }
  explorer.start(entry);
  const room = session.room;
  const bench = new Bench(explorer, 150);
  const lastDeadline = session.calls + 4000;
  let steps: readonly Step[] = [];
  let turned = false;
  for (let action = explorer.drawAction(); action >= 0 && steps.length < room && !bench.spent; ) {
    steps = [...steps, explorer.newStep(action)];
    let exact = false;
    for (let from = 0, turns = 0; !bench.spent; turns++) {
      const refused = bench.run(steps).verdict !== Verdict.Success;
      const survey = new Survey(bench, steps, lastVariables(explorer, steps));
      const index = chooseTurn(explorer, survey, from, refused, turns === 0);
      const constraint = index < 0 ? undefined : oppositeOf(survey.reference, index);
      const solved = constraint && new Solver(bench, survey).solve(steps, constraint);
      if (!solved) break;
      steps = solved;
      turned = true;
      from = index + 1;
      // An equality with a value that chance would not hit is likely to be progress.
      const { equality, wanted, a } = read(bench.log, constraint) as Reading;
      if (equality && wanted === 0n) bench.deadline = Math.min(lastDeadline, bench.deadline + (a > 1n ? 100 : 0));
      exact ||= equality && wanted === 0n && a > 1n;
    }
    const succeeded = bench.run(steps, false).verdict === Verdict.Success;
    if (!(exact && succeeded) && random.chance(0.5)) break;
    if (!(exact && succeeded) || random.chance(0.1)) action = explorer.drawAction();
  }
  // A state right at a limit, such as an emptied pool, often shows its fault only a few calls later.
  if (turned) takeSteps(explorer, 30);
}

/** The position of the comparison to turn next, or -1. */
function chooseTurn(explorer: Explorer, survey: Survey, from: number, refused: boolean, first: boolean): number {
  const { random, corpus } = explorer;
  const { entries } = survey.reference;
  const moved = [...survey.moved].filter((index) => index >= from).sort((a, b) => a - b);
  if (moved.length === 0) return -1;
  if (refused && random.chance(0.8)) return moved[moved.length - 1];
  const siteAt = (index: number): number => entries[index * COMPARISON_STRIDE];
  const unequal = moved.filter((index) => equalityAt(entries, index * COMPARISON_STRIDE) === false);
  // An outcome that the solver has never reached is most likely an overflow check, and is a goal anyway.
  const possible = (index: number): boolean => corpus.sites.has((siteAt(index) ^ 1) >>> 0);
  if (unequal.length > 0 && random.chance(first ? 0.7 : 0.95)) {
    return random.chance(0.5) ? random.pick(unequal) : (unequal.findLast(possible) ?? unequal[0]);
  }
  if (!first) return -1;
  const limits = moved.filter(possible);
  return random.pick(limits.length > 0 && random.chance(0.8) ? limits : moved);
}
