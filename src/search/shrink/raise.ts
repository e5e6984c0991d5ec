/**
 * Drops a call whose amount the others must make up. Handlers often wrap an amount into a range, so adding the two
 * arguments does not add their effects. This pass raises each number by how near it brings the failing comparison.
 */

import type { Step } from "../sequence.ts";
import { type Constraint, magnitude, oppositeOf, read } from "../solver/reading.ts";
import { COMPARISON_STRIDE, ComparisonKind, type Comparisons } from "../target.ts";
import { readVariable, type SearchVariable, variablesOf, writeVariable } from "../variables.ts";
import type { Candidates, ShrinkState } from "./pass.ts";

const MAX_STEPS = 48;
/** A step larger than this is no amount, and would only wrap. */
const MAX_STEP_BITS = 128;

export function* dropAndRaise(state: ShrinkState): Candidates {
  const tried = new Set<number>();
  for (let index = 0; index < state.steps.length - 1 && state.steps.length <= MAX_STEPS && !state.spent(); index++) {
    const { action } = state.steps[index];
    if (tried.has(action) || !state.steps.some((step, at) => at !== index && step.action === action)) continue;
    const raised = raisedWithout(state, index);
    if (raised && (yield raised)) index = -1;
    else tried.add(action);
  }
}

function raisedWithout(state: ShrinkState, dropped: number): readonly Step[] | undefined {
  const { actions } = state;
  const { entries, count } = state.inspect(state.steps).result.comparisons;
  const failing = { entries: entries.slice(0, count * COMPARISON_STRIDE), count };
  let steps: readonly Step[] = state.steps.toSpliced(dropped, 1);
  const limit = firstTurnedLimit(failing, state.inspect(steps).result.comparisons);
  if (limit === undefined) return undefined;
  const gapOf = (candidate: readonly Step[]): bigint | undefined => {
    const reading = read(state.inspect(candidate).result.comparisons, limit);
    return reading && (reading.met ? 0n : magnitude(reading.error));
  };
  let gap = gapOf(steps) as bigint;
  const improves = (variable: SearchVariable, x: bigint): boolean => {
    if (x < variable.min || x > variable.max || gap === 0n || state.spent()) return false;
    const candidate = writeVariable(actions, steps, variable, x);
    const reached = gapOf(candidate);
    if (reached === undefined || reached >= gap) return false;
    [steps, gap] = [candidate, reached];
    return true;
  };
  const amounts = [...steps.keys()]
    .filter((step) => steps[step].action === state.steps[dropped].action)
    .flatMap((step) => variablesOf(actions, steps, step))
    .filter(({ view, param }) => view === "number" && param.kind === "uint" && (param.role ?? "ether") === "ether");
  // The last calls come first, as changing them replays the least.
  const best = new Map<SearchVariable["param"], bigint>();
  for (const variable of amounts.reverse()) {
    const valueNow = (): bigint => readVariable(actions, steps, variable) as bigint;
    const known = best.get(variable.param);
    if (known !== undefined) {
      improves(variable, known);
      continue;
    }
    // The climb starts from the least value, so that it ends at the first peak and the number stays readable.
    const lowered = writeVariable(actions, steps, variable, variable.min);
    const before = { steps, gap };
    const lowest = gapOf(lowered);
    if (lowest === undefined) continue;
    [steps, gap] = [lowered, lowest];
    let bit = 0;
    while (bit < MAX_STEP_BITS && (improves(variable, variable.min + (1n << BigInt(bit))) || gap === lowest)) bit++;
    for (bit -= 2; bit >= 0 && gap < lowest; bit--) improves(variable, valueNow() + (1n << BigInt(bit)));
    if (gap > before.gap) ({ steps, gap } = before);
    best.set(variable.param, valueNow());
  }
  return gap === 0n ? steps : undefined;
}

/** The first inequality that comes out otherwise than in the failing run, as it must come out to fail again. */
function firstTurnedLimit(failing: Comparisons, log: Comparisons): Constraint | undefined {
  const outcomes = new Set<number>();
  for (let index = 0; index < failing.count; index++) outcomes.add(failing.entries[index * COMPARISON_STRIDE]);
  for (let index = 0, at = 0; index < log.count; index++, at += COMPARISON_STRIDE) {
    const [site, kind] = [log.entries[at], log.entries[at + 1]];
    const isLimit = kind === ComparisonKind.Less || kind === ComparisonKind.SignedLess;
    if (isLimit && !outcomes.has(site) && outcomes.has((site ^ 1) >>> 0)) return oppositeOf(log, index);
  }
  return undefined;
}
