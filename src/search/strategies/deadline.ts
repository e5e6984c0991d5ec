/**
 * Finds a time or block that some call compares the clock with, waits exactly until then, and makes several calls in
 * that one instant. A guard that admits a deadline from both sides shows its fault nowhere else.
 */

import { LIMBS, wordFromLimbs } from "../../support/words.ts";
import type { Explorer } from "../explorer.ts";
import { Step } from "../sequence.ts";
import { sameOperands } from "../solver/reading.ts";
import { COMPARISON_STRIDE, ComparisonKind, type Comparisons } from "../target.ts";
import { DEADLINE } from "../tuning.ts";
import { takeSteps } from "./walk.ts";

interface Delay {
  seconds: bigint;
  blocks: bigint;
}

/** A call is run after each of these. How far a comparison moves between them tells which of the two it follows. */
const EARLY: Delay = { seconds: 1n, blocks: 1n };
const LATE: Delay = { seconds: 4n, blocks: 3n };

export function meetDeadline(explorer: Explorer): void {
  const { session, random } = explorer;
  const entry = explorer.drawEntry();
  explorer.start(entry);
  const runAfter = (step: Step, delay: Delay): Comparisons => {
    session.start(entry);
    return session.run(delayed(explorer, step, delay), true).comparisons;
  };
  for (let left = DEADLINE.actionsTried; left > 0; left--) {
    session.start(entry);
    const action = explorer.drawAction();
    if (action < 0) return;
    const step = explorer.newStep(action);
    const early = explorer.holdLog(runAfter(step, EARLY));
    const deadlines = deadlinesIn(early, runAfter(step, LATE)).filter((delay) => isInReach(explorer, step, delay));
    if (deadlines.length === 0) continue;
    const { seconds, blocks } = random.pick(deadlines);
    explorer.generator.scalars.stopTime();
    for (let tries = DEADLINE.tries; tries > 0; tries--) {
      session.start(entry);
      const miss = random.pick(DEADLINE.misses);
      const first = random.chance(0.5) ? step : explorer.newStep(explorer.drawAction());
      session.run(
        delayed(explorer, first, { seconds: seconds + miss, blocks: blocks > 1n ? blocks + miss : blocks }),
        false,
      );
      takeSteps(explorer, DEADLINE.callsAtOnce);
    }
    return;
  }
}

function delayed({ target }: Explorer, step: Step, delay: Delay): Step {
  const { params } = target.actions[step.action];
  const values = step.values(target.actions).map((value, index) => {
    const { role } = params[index];
    return role === "seconds" || role === "blocks" ? delay[role] : value;
  });
  return Step.of(target.actions, step.action, values);
}

function isInReach({ target }: Explorer, { action }: Step, delay: Delay): boolean {
  return target.actions[action].params.every((param) => {
    const isDelay = param.kind === "uint" && (param.role === "seconds" || param.role === "blocks");
    return !isDelay || delay[param.role as keyof Delay] <= (param.max ?? 0n) * BigInt(target.sequenceLength);
  });
}

/** The delays after which the operands of a comparison would be equal, for each one that the clock brings closer. */
function deadlinesIn(early: Comparisons, late: Comparisons): Delay[] {
  const deadlines: Delay[] = [];
  const gapAt = ({ entries }: Comparisons, at: number): bigint =>
    wordFromLimbs(entries, at + 2) - wordFromLimbs(entries, at + 2 + LIMBS);
  for (let at = 0; at < Math.min(early.count, late.count) * COMPARISON_STRIDE; at += COMPARISON_STRIDE) {
    if (early.entries[at] !== late.entries[at]) break;
    if (early.entries[at + 1] === ComparisonKind.Branch || sameOperands(early.entries, at, late.entries, at)) continue;
    const [before, after] = [gapAt(early, at), gapAt(late, at)];
    const [gap, closed] = before < 0n ? [-before, after - before] : [before, before - after];
    // Some configs let no block pass without a second.
    if (closed === LATE.blocks - EARLY.blocks)
      deadlines.push({ seconds: EARLY.seconds + gap, blocks: EARLY.blocks + gap });
    else if (closed === LATE.seconds - EARLY.seconds) deadlines.push({ ...EARLY, seconds: EARLY.seconds + gap });
  }
  return deadlines;
}
