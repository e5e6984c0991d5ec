/**
 * An argument is often a value that the sequence itself made: an id that a call returned, or the other side of an
 * equality. Dropping an unrelated call can change that value, so this pass looks it up again before it gives up.
 */

import { fromInteger, toInteger } from "../../support/bytes.ts";
import { wordFromLimbs } from "../../support/words.ts";
import { rangeOf, type Value } from "../codec.ts";
import type { Step } from "../sequence.ts";
import { oppositeOf, read } from "../solver/reading.ts";
import { COMPARISON_STRIDE, equalityAt, type StepResult, type Target } from "../target.ts";
import { placesOf, type ValuePath, valueAt, withValue } from "../variables.ts";
import type { Candidates, ShrinkState } from "./pass.ts";

interface Link {
  place: ValuePath;
  /** The step to run, and how to find the value once it has. */
  source: number;
  find(result: StepResult, target: Target): bigint | undefined;
}

const SHORT = 24;
/** Smaller values match by chance. */
const DISTINCTIVE = 256n;

export function* dropAndRelink(progress: ShrinkState): Candidates {
  for (let dropped = progress.steps.length - 2; dropped >= 0 && progress.steps.length <= SHORT; ) {
    const links = linksOf(progress);
    if (links.length === 0) return;
    for (let accepted = false; dropped >= 0 && !accepted; dropped--) {
      const candidate = relinked(progress, links, dropped);
      accepted = candidate !== undefined && (yield candidate);
    }
    dropped = Math.min(dropped, progress.steps.length - 2);
  }
}

function harvested(target: Target): bigint[] {
  const { words, addresses } = target.harvest();
  return [...words, ...addresses];
}

function linksOf(progress: ShrinkState): Link[] {
  const { actions, steps } = progress;
  const links: Link[] = [];
  const made = new Map<bigint, Omit<Link, "place">>();
  for (let step = 0; step < steps.length; step++) {
    const { result, target } = progress.inspect(steps.slice(0, step + 1));
    const given = new Set<bigint>();
    for (const [place, value] of placesOf(actions, steps, step)) {
      const number = numberOf(place, value);
      if (number === undefined || number < DISTINCTIVE) continue;
      given.add(number);
      const link = made.get(number) ?? equalityWith(number, result, step);
      if (link) links.push({ ...link, place });
    }
    for (const [index, word] of harvested(target).entries()) {
      if (!given.has(word) && !made.has(word))
        made.set(word, { source: step, find: (_, now) => harvested(now)[index] });
    }
  }
  return links;
}

function numberOf({ param }: ValuePath, value: Value): bigint | undefined {
  if (typeof value === "bigint") return value;
  return param.kind === "fixedBytes" && param.size === 32 ? toInteger(value as Uint8Array) : undefined;
}

function equalityWith(value: bigint, { comparisons }: StepResult, step: number): Omit<Link, "place"> | undefined {
  const { entries } = comparisons;
  for (let index = comparisons.count - 1; index >= 0; index--) {
    const at = index * COMPARISON_STRIDE;
    if (!equalityAt(entries, at) || wordFromLimbs(entries, at + 2) !== value) continue;
    const constraint = oppositeOf(comparisons, index);
    const find = (result: StepResult): bigint | undefined => {
      const reading = read(result.comparisons, constraint);
      return reading?.a === value ? reading.b : reading?.a;
    };
    return { source: step, find };
  }
  return undefined;
}

/** `undefined` if no linked value changes, as dropping alone has been tried. */
function relinked(progress: ShrinkState, links: readonly Link[], dropped: number): readonly Step[] | undefined {
  const bare = progress.steps.toSpliced(dropped, 1);
  const shifted = (step: number): number => (step > dropped ? step - 1 : step);
  let steps = bare;
  for (const { place, source, find } of links) {
    if (source <= dropped) continue;
    const { result, target } = progress.inspect(steps.slice(0, shifted(source) + 1));
    const number = find(result, target);
    const isWord = place.param.kind === "fixedBytes";
    const [min, max] = isWord ? [0n, 2n ** 256n] : rangeOf(place.param);
    const moved = { ...place, step: shifted(place.step) };
    if (number === undefined || number < min || number > max || valueAt(progress.actions, steps, moved) === undefined)
      continue;
    const value = isWord ? fromInteger(number, 32) : number;
    steps = withValue(progress.actions, steps, moved, value);
  }
  return steps.some((step, index) => step.words.join() !== bare[index].words.join()) ? steps : undefined;
}
