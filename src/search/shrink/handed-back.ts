/**
 * A call may take a struct, a proof or a signature that an earlier call made. Simplifying that earlier call changes what
 * it makes, so a candidate that fails as it stands gets a second try with those values handed back afresh.
 */

import { isDeepStrictEqual } from "node:util";
import { Step } from "../sequence.ts";
import {
  filled,
  isUnguessable,
  placementsOf,
  signatureOf,
  type TuplePlacement,
  tuplesOf,
} from "../structure/tuples.ts";
import type { KnownTuple } from "../target.ts";
import type { ShrinkState } from "./pass.ts";

/** Steps lose their identity as they are simplified, so a hand-over is known by the actions at its two ends. */
export interface HandOver {
  maker: number;
  taker: number;
  signature: string;
  placements: TuplePlacement[];
}

const MAX_STEPS = 24;

function tuplesAt(state: ShrinkState, steps: readonly Step[], index: number): KnownTuple[] {
  const { target, step } = state.inspect(steps.slice(0, index + 1), false);
  const own = tuplesOf(state.actions[step.action].params, step.values(state.actions));
  return [...own, ...(target.harvestTuples?.() ?? [])];
}

export function handOversIn(state: ShrinkState): HandOver[] {
  const { actions, steps } = state;
  const handOvers: HandOver[] = [];
  const made: { maker: number; tuple: KnownTuple }[] = [];
  for (let index = 0; index < steps.length && steps.length <= MAX_STEPS; index++) {
    const { action: taker } = steps[index];
    const values = steps[index].values(actions);
    for (const { maker, tuple } of handOvers.some((known) => known.taker === taker) ? [] : made) {
      const agrees = (placement: TuplePlacement): boolean =>
        isDeepStrictEqual(filled(values, tuple, [placement]), values);
      const placements = placementsOf(actions[taker].params, tuple).filter(agrees);
      const isTelling = ({ field }: TuplePlacement): boolean =>
        isUnguessable(tuple[field].type) && /[1-9]/.test(String(tuple[field].value));
      if (!placements.some(isTelling)) continue;
      handOvers.push({ maker, taker, signature: signatureOf(tuple), placements });
      break;
    }
    if (index + 1 < steps.length) made.push(...tuplesAt(state, steps, index).map((tuple) => ({ maker: taker, tuple })));
  }
  return handOvers;
}

/** Each taker gets the latest tuple of its kind. The result is `candidate` itself if that changes nothing. */
export function handBackAgain(
  state: ShrinkState,
  handOvers: readonly HandOver[],
  candidate: readonly Step[],
): readonly Step[] {
  const latest = new Map<HandOver, KnownTuple>();
  let steps = candidate;
  for (const [index, step] of candidate.entries()) {
    const taken = handOvers.find(({ taker }) => taker === step.action);
    const tuple = taken && latest.get(taken);
    if (tuple) {
      const values = filled(step.values(state.actions), tuple, taken.placements);
      if (!isDeepStrictEqual(values, step.values(state.actions)))
        steps = steps.with(index, Step.of(state.actions, step.action, values));
    }
    const given = handOvers.filter(({ maker }) => maker === step.action);
    const tuples = given.length > 0 ? tuplesAt(state, steps, index) : [];
    for (const handOver of given) {
      const found = tuples.find((one) => signatureOf(one) === handOver.signature);
      if (found) latest.set(handOver, found);
    }
  }
  return steps;
}
