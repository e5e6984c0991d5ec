/**
 * Shrinks a sequence: fewer calls first, then simpler values. Passes only propose; every candidate is run, and counts
 * only if it shows the same thing. Effort is limited by work done and never by the clock, so results repeat.
 */

import { setImmediate as yieldToEvents } from "node:timers/promises";
import { PrefixCache } from "../prefix-cache.ts";
import type { Step } from "../sequence.ts";
import { runSigned, signingActionsIn } from "../signing.ts";
import type { StepResult, Target } from "../target.ts";
import { SHRINK, WORK } from "../tuning.ts";
import { MILLISECONDS_BETWEEN_YIELDS } from "../worker.ts";
import { dropAndRecast, dropAnyTwo, dropRuns, foldCalls, splitBundles } from "./calls.ts";
import { type HandOver, handBackAgain, handOversIn } from "./handed-back.ts";
import { dropAndRelink } from "./links.ts";
import type { Inspection, Pass, ShrinkState } from "./pass.ts";
import { dropAndRaise } from "./raise.ts";
import { sumCalls, sumElements } from "./sums.ts";
import { dropFromLists, lowerNumbers, lowerTogether, simplifyShapes } from "./values.ts";

/** A step shows something that rules the whole candidate out. */
export const REJECTED = Symbol("rejected");

export interface ShrinkOptions<Evidence> {
  /** What a step shows, if it is the thing to keep. The closing check has no step. */
  evidenceIn(result: StepResult, step: Step | undefined): Evidence | typeof REJECTED | undefined;
  /** Whether to look at the check that ends a sequence too. */
  atEnd: boolean;
  /** Failures that need not be looked for. */
  muted: readonly string[];
  maxCandidates: number;
  /** The part of the usual work that may be spent. */
  effort?: number;
  stopped(): boolean;
}

const PASSES: readonly Pass[] = [
  dropRuns,
  splitBundles,
  sumCalls,
  dropAnyTwo,
  foldCalls,
  dropAndRelink,
  dropAndRaise,
  dropFromLists,
  simplifyShapes,
  sumElements,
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
  const prefix = new PrefixCache(target);
  let evidence: Evidence | undefined;
  let work = 0;
  let inspectingWork = 0;
  let candidates = 0;
  /** The actions that check a signature in their arguments, and the steps as they last ran, signed. */
  const signing = signingActionsIn(target, original);
  const ran: Step[] = [];
  /** This many of the cached steps are known to show nothing. */
  let clean = 0;
  const run = (steps: readonly Step[], index: number, logComparisons: boolean): StepResult => {
    const once = (step: Step): StepResult => {
      const result = target.run(step, logComparisons);
      work += 1 + result.cost / WORK.gas;
      return result;
    };
    prefix.enter(steps[index]);
    ran[index] = steps[index];
    if (!signing.has(steps[index].action)) return once(steps[index]);
    const { step, result } = runSigned(target, steps[index], once);
    ran[index] = step;
    return result;
  };
  const inspect = (steps: readonly Step[], logComparisons = true): Inspection => {
    const last = steps.length - 1;
    const first = prefix.seek(steps, last);
    clean = Math.min(clean, first);
    const before = work;
    for (let index = first; index < last; index++) run(steps, index, false);
    const result = run(steps, last, logComparisons);
    inspectingWork += (work - before) * (logComparisons ? WORK.loggingSlowdown : 1);
    return { result, target, step: ran[last] };
  };
  const isSpent = (limit: number): boolean =>
    candidates >= options.maxCandidates ||
    (candidates >= SHRINK.minCandidates && work > limit * (options.effort ?? 1)) ||
    options.stopped();
  const progress: ShrinkState = {
    actions: target.actions,
    steps: original,
    inspect,
    spent: () => inspectingWork > SHRINK.maxWorkInspecting * (options.effort ?? 1) || options.stopped(),
    split: target.split?.bind(target),
  };

  const accept = (length: number, found: Evidence | undefined): boolean => {
    const steps = ran.slice(0, length);
    // Signing or handing back may have undone the very change that was proposed.
    const isOld =
      evidence !== undefined &&
      length === progress.steps.length &&
      steps.every((step, index) => step.equals(progress.steps[index]));
    if (found === undefined || isOld) return false;
    [progress.steps, evidence] = [steps, found];
    return true;
  };
  const attemptAsItIs = (steps: readonly Step[]): boolean => {
    for (
      let index = prefix.seek(steps, Math.min(clean, Math.max(0, steps.length - 1)));
      index < steps.length;
      index++
    ) {
      const found = options.evidenceIn(run(steps, index, false), ran[index]);
      clean = index;
      if (found !== undefined) return found !== REJECTED && accept(index + 1, found);
    }
    if (!options.atEnd) return false;
    const mark = target.mark();
    const found = options.evidenceIn(target.check("end"), undefined);
    target.rewind(mark);
    return found !== REJECTED && accept(steps.length, found);
  };
  let handOvers: HandOver[] = [];
  const attempt = (steps: readonly Step[]): boolean => {
    if (attemptAsItIs(steps)) return true;
    const mended = handOvers.length > 0 ? handBackAgain(progress, handOvers, steps) : steps;
    return mended !== steps && attemptAsItIs(mended);
  };

  let pause = performance.now() + MILLISECONDS_BETWEEN_YIELDS;
  const spent = (pass: Pass): boolean => isSpent(pass === dropRuns ? SHRINK.maxWorkDropping : SHRINK.maxWork);
  let roundsWithoutDrop = 0;
  for (let improved = original.length > 0 && attempt(original); improved; ) {
    const before = progress.steps;
    for (const pass of PASSES) {
      if (spent(pass)) continue;
      if (pass === splitBundles) handOvers = handOversIn(progress);
      const proposals = pass(progress);
      for (let next = proposals.next(); !next.done && !spent(pass); candidates++) {
        next = proposals.next(attempt(next.value));
        if (performance.now() < pause) continue;
        await yieldToEvents();
        pause = performance.now() + MILLISECONDS_BETWEEN_YIELDS;
      }
    }
    roundsWithoutDrop = progress.steps.length < before.length ? 0 : roundsWithoutDrop + 1;
    improved = progress.steps !== before && roundsWithoutDrop < SHRINK.maxRoundsWithoutDrop;
  }
  return { steps: progress.steps, evidence };
}
