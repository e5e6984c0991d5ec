/**
 * Shrinks a sequence: fewer calls first, then simpler values. Passes only propose; every candidate is run, and counts
 * only if it shows the same thing. Effort is limited by work done and never by the clock, so results repeat.
 */

import { setImmediate as yieldToEvents } from "node:timers/promises";
import { GAS_PER_WORK } from "../corpus/tally.ts";
import { Line } from "../line.ts";
import type { Step } from "../sequence.ts";
import type { StepResult, Target } from "../target.ts";
import { MILLISECONDS_BETWEEN_YIELDS } from "../worker.ts";
import { dropAndRecast, dropAnyTwo, dropRuns, foldCalls, splitBundles } from "./calls.ts";
import { dropAndRelink } from "./links.ts";
import type { Pass, Progress } from "./pass.ts";
import { lowerNumbers, lowerTogether, simplifyShapes } from "./values.ts";

export interface ShrinkOptions<Evidence> {
  /** What a step shows, if it is the thing to keep. */
  evidenceIn(result: StepResult): Evidence | undefined;
  /** Whether to look at the check that ends a sequence too. */
  atEnd: boolean;
  /** Failures that need not be looked for. */
  muted: readonly string[];
  mostCandidates: number;
  stopped(): boolean;
}

/** A few seconds' worth. Dropping runs of calls matters most, and may go on for longer. */
const MOST_WORK = 3_000_000;
const MOST_WORK_DROPPING = 10 * MOST_WORK;
/** Even a very slow target gets this many candidates. */
const FEWEST_CANDIDATES = 150;
/** Numbers that hold each other up, as in `a < b && b < a + 9`, can each go a little lower in every round for ever. */
const MOST_ROUNDS_WITHOUT_A_DROP = 8;

const PASSES: readonly Pass[] = [
  dropRuns,
  splitBundles,
  dropAnyTwo,
  foldCalls,
  dropAndRelink,
  simplifyShapes,
  lowerTogether,
  lowerNumbers,
  dropAndRecast,
];

/** The evidence is `undefined` if even the original sequence does not show it. */
export async function shrink<Evidence>(
  target: Target,
  original: readonly Step[],
  options: ShrinkOptions<Evidence>,
): Promise<{ steps: readonly Step[]; evidence: Evidence | undefined }> {
  target.reset();
  target.beginBatch(options.muted);
  const line = new Line(target);
  let evidence: Evidence | undefined;
  let work = 0;
  const run = (step: Step, probe: boolean): StepResult => {
    line.enter(step);
    const result = target.run(step, probe);
    work += 1 + result.cost / GAS_PER_WORK;
    return result;
  };
  const inspect = (steps: readonly Step[]): { result: StepResult; target: Target } => {
    const last = steps.length - 1;
    for (let index = line.seek(steps, last); index < last; index++) run(steps[index], false);
    return { result: run(steps[last], true), target };
  };
  const progress: Progress = { actions: target.actions, steps: original, inspect, split: target.split?.bind(target) };

  const accept = (steps: readonly Step[], found: Evidence | undefined): boolean => {
    if (found !== undefined) [progress.steps, evidence] = [steps, found];
    return found !== undefined;
  };
  const attempt = (steps: readonly Step[]): boolean => {
    for (let index = line.seek(steps, Math.max(0, steps.length - 1)); index < steps.length; index++) {
      const found = options.evidenceIn(run(steps[index], false));
      if (found !== undefined) return accept(steps.slice(0, index + 1), found);
    }
    if (!options.atEnd) return false;
    const mark = target.mark();
    const found = options.evidenceIn(target.check("end"));
    target.rewind(mark);
    return accept(steps, found);
  };

  let candidates = 0;
  let pause = performance.now() + MILLISECONDS_BETWEEN_YIELDS;
  const spent = (pass: Pass): boolean =>
    candidates >= options.mostCandidates ||
    (candidates >= FEWEST_CANDIDATES && work > (pass === dropRuns ? MOST_WORK_DROPPING : MOST_WORK)) ||
    options.stopped();
  let roundsWithoutDrop = 0;
  for (let improved = original.length > 0 && attempt(original); improved; ) {
    const before = progress.steps;
    for (const pass of PASSES) {
      if (spent(pass)) continue;
      const proposals = pass(progress);
      for (let next = proposals.next(); !next.done && !spent(pass); candidates++) {
        next = proposals.next(attempt(next.value));
        if (performance.now() < pause) continue;
        await yieldToEvents();
        pause = performance.now() + MILLISECONDS_BETWEEN_YIELDS;
      }
    }
    roundsWithoutDrop = progress.steps.length < before.length ? 0 : roundsWithoutDrop + 1;
    improved = progress.steps !== before && roundsWithoutDrop < MOST_ROUNDS_WITHOUT_A_DROP;
  }
  return { steps: progress.steps, evidence };
}
