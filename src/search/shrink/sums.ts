/** Replaces many small amounts by their sum: those of calls of one action, or of the elements of one array. */

import { clamp, rangeOf, type Value } from "../codec.ts";
import type { Step } from "../sequence.ts";
import type { Action, Param } from "../target.ts";
import { placesOf, type ValuePath, withValue } from "../variables.ts";
import type { Candidates, ShrinkState } from "./pass.ts";

const MAX_AMOUNTS = 6;

export function* sumCalls(state: ShrinkState): Candidates {
  for (const action of new Set(state.steps.map((step) => step.action))) {
    // The first try drops all but the last call of the action, and later ones ever fewer.
    for (let count = state.steps.length; count >= 2; count >>= 1) {
      const twins = [...state.steps.keys()].filter((index) => state.steps[index].action === action).slice(-count - 1);
      if (twins.length < 2) break;
      count = Math.min(count, twins.length);
      const kept = twins[twins.length - 1];
      const shorter = state.steps.filter((_, index) => index === kept || !twins.includes(index));
      if (yield* withSums(state, shorter, kept - twins.length + 1)) break;
    }
  }
}

export function* sumElements(state: ShrinkState): Candidates {
  for (let step = 0; step < state.steps.length; step++) {
    for (const [place, value] of placesOf(state.actions, state.steps, step)) {
      if (place.param.kind !== "array" || place.param.length !== undefined || (value as Value[]).length < 2) continue;
      const shorter = withValue(state.actions, state.steps, place, (value as Value[]).slice(-1));
      if (yield* withSums(state, shorter, step)) break;
    }
  }
}

/** Proposes the shorter sequence once for each amount of one step, raised by what that parameter has lost. */
function* withSums(state: ShrinkState, shorter: readonly Step[], step: number): Candidates<boolean> {
  const { actions } = state;
  const [before, after] = [totalsOf(actions, state.steps), totalsOf(actions, shorter)];
  const lastOfEach = new Map(amountsOf(actions, shorter, step).map((amount) => [amount[0].param, amount]));
  for (const [place, value] of [...lastOfEach.values()].slice(-MAX_AMOUNTS)) {
    const lost = (before.get(place.param) as bigint) - (after.get(place.param) as bigint);
    const sum = clamp(value + lost, ...rangeOf(place.param));
    if (sum !== value && (yield withValue(actions, shorter, place, sum))) return true;
  }
  return false;
}

function amountsOf(actions: readonly Action[], steps: readonly Step[], step: number): [ValuePath, bigint][] {
  return placesOf(actions, steps, step).filter(
    (found): found is [ValuePath, bigint] =>
      found[0].param.kind === "uint" && (found[0].param.role ?? "ether") === "ether",
  );
}

function totalsOf(actions: readonly Action[], steps: readonly Step[]): Map<Param, bigint> {
  const totals = new Map<Param, bigint>();
  for (const step of steps.keys()) {
    for (const [{ param }, value] of amountsOf(actions, steps, step))
      totals.set(param, (totals.get(param) ?? 0n) + value);
  }
  return totals;
}
