/** Passes on, whole, what earlier calls took, returned, logged or hashed: structs, arrays, ids, proofs and signatures. */

import type { CorpusEntry } from "../batch.ts";
import type { Explorer } from "../explorer.ts";
import { drawIndex } from "../replica.ts";
import { Step, unpack } from "../sequence.ts";
import { filled, placementsOf, signatureOf, tuplesOf } from "../structure/tuples.ts";
import { type Action, type KnownTuple, Verdict } from "../target.ts";
import { HAND_BACK } from "../tuning.ts";

export function handBack(explorer: Explorer): void {
  handBackAfter(explorer, explorer.random.chance(HAND_BACK.keptSequenceChance) ? explorer.drawEntry() : undefined);
}

export function handBackAfter(explorer: Explorer, entry: CorpusEntry | undefined): void {
  const { target, session, random } = explorer;
  const tuples: KnownTuple[] = [];
  const run = (step: Step, harvests: boolean): void => {
    if (session.run(step, false).verdict !== Verdict.Success) return;
    // The path has the step as it was signed.
    const made = session.path[session.length - 1].copy();
    tuples.push(...tuplesOf(target.actions[made.action].params, made.values(target.actions)));
    if (harvests) tuples.push(...(target.harvestTuples?.() ?? []).toReversed());
  };
  explorer.start(undefined);
  const kept = entry ? unpack(entry.calls) : [];
  for (const [index, step] of kept.entries()) {
    run(step, index === kept.length - 1 || random.chance(HAND_BACK.harvestsInReplay / kept.length));
  }
  for (let left = HAND_BACK.calls; left > 0 && session.room > 0; left--) {
    const tuple = random.chance(HAND_BACK.chance) ? drawTuple(explorer, tuples) : undefined;
    const action = (tuple && drawTaker(explorer, tuple)) ?? explorer.drawAction();
    if (action < 0) return;
    const step = explorer.newStep(action);
    run(tuple ? withTuple(explorer, step, tuple) : step, true);
  }
}

/** One of set-up's, or one of the sequence's with the later ones likelier. */
function drawTuple({ random, setUpTuples }: Explorer, tuples: readonly KnownTuple[]): KnownTuple | undefined {
  const fromSetUp = setUpTuples();
  if (fromSetUp.length > 0 && (tuples.length === 0 || random.chance(HAND_BACK.setUpChance)))
    return random.pick(fromSetUp);
  return tuples[tuples.length - 1 - random.index(1 + random.index(tuples.length))];
}

/** The cumulative weights of the actions for each signature of a tuple. They follow from the types alone. */
const takers = new WeakMap<readonly Action[], Map<string, Float64Array>>();

/** An action that can run now, drawn by how well the tuple fits it. */
function drawTaker({ target, random }: Explorer, tuple: KnownTuple): number | undefined {
  const known = takers.get(target.actions) ?? new Map<string, Float64Array>();
  takers.set(target.actions, known);
  let weights = known.get(signatureOf(tuple));
  if (weights === undefined) {
    let total = 0;
    weights = Float64Array.from(target.actions, ({ params, weight }) => {
      const fit = placementsOf(params, tuple).reduce((sum, { worth }) => sum + worth, 0);
      total += weight * fit * fit;
      return total;
    });
    known.set(signatureOf(tuple), weights);
  }
  const action = drawIndex(weights, random);
  return target.available().includes(action) ? action : undefined;
}

/** Now and then one field is left as it was drawn, as when a signed payment is sent to somebody else. */
function withTuple({ target, random }: Explorer, step: Step, tuple: KnownTuple): Step {
  const placements = placementsOf(target.actions[step.action].params, tuple);
  if (placements.length > 1 && random.chance(HAND_BACK.partialChance))
    placements.splice(random.index(placements.length), 1);
  return Step.of(target.actions, step.action, filled(step.values(target.actions), tuple, placements));
}
