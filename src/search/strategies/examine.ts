/** What a walk does at once about a call that took a new edge. */

import { LIMBS, sameWord, wordFromLimbs } from "../../support/words.ts";
import { isEdge } from "../batch.ts";
import type { Explorer } from "../explorer.ts";
import { stopsLoop } from "../loop-exits.ts";
import type { Step } from "../sequence.ts";
import { COMPARISON_STRIDE, type Comparisons, equalityAt, type StepResult } from "../target.ts";
import { readVariable, variablesOf, writeVariable } from "../variables.ts";

const MAX_COPIES = 4;

/**
 * Looks at the comparisons of the call at `position`, running it again if they were not logged. That costs a replay, and
 * more new edges tend to follow, so it returns how many of the next calls to log.
 */
export function examine(
  explorer: Explorer,
  step: Step,
  position: number,
  result: StepResult,
  loggedCalls: number,
): number {
  const { session } = explorer;
  if (!result.features.subarray(0, result.featureCount).some(isEdge)) return loggedCalls;
  const found = session.report.entries.at(-1);
  const goBack = (): void => {
    const steps = session.path.slice(0, position);
    session.start(session.origin);
    for (const earlier of steps) session.run(earlier, false);
  };
  if (loggedCalls < 0) goBack();
  const { comparisons } = loggedCalls < 0 ? session.run(step, true) : result;
  if (loggedCalls < 0 && found && stopsLoop(comparisons, found.features)) session.stoppedLoop = found.calls;
  for (const copy of withOperandsCopied(explorer, step.copy(), comparisons)) {
    if (session.room === 0) goBack();
    session.run(copy, true);
  }
  return Math.max(loggedCalls, 4 + (position >> 1));
}

/** For each equality that has never held, the call with an argument that is one side replaced by the other. */
function withOperandsCopied({ target, corpus }: Explorer, step: Step, { entries, count }: Comparisons): Step[] {
  const copies: Step[] = [];
  const isArgument = (operand: number): boolean => {
    for (let at = 0; at < step.size; at += LIMBS) if (sameWord(step.words, at, entries, operand)) return true;
    return false;
  };
  for (let at = (count - 1) * COMPARISON_STRIDE; at >= 0 && copies.length < MAX_COPIES; at -= COMPARISON_STRIDE) {
    const site = entries[at];
    if (equalityAt(entries, at) !== false || corpus.sites.has(site + 1)) continue;
    if (!isArgument(at + 2) && !isArgument(at + 2 + LIMBS)) continue;
    const [a, b] = [wordFromLimbs(entries, at + 2), wordFromLimbs(entries, at + 2 + LIMBS)];
    for (const variable of variablesOf(target.actions, [step], 0).reverse()) {
      const x = readVariable(target.actions, [step], variable);
      const other = x === a ? b : x === b ? a : undefined;
      // Many arguments and many operands are zero, so a zero proves nothing.
      if (other === undefined || x === 0n || other < variable.min || other > variable.max) continue;
      copies.push(...writeVariable(target.actions, [step], variable, other));
      break;
    }
  }
  return copies;
}
