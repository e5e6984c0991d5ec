/** The passes that simplify arguments, senders, ether and delays. */

import { type Value, zeroValue } from "../codec.ts";
import type { Step } from "../sequence.ts";
import { encodingOf, placesOf, type ValuePath, valueAt, withValue } from "../variables.ts";
import type { Candidates, ShrinkState } from "./pass.ts";

/** Each value as it is when its turn comes, since earlier turns may have changed or removed it. */
function* eachValue(progress: ShrinkState): Generator<[ValuePath, Value]> {
  for (let step = 0; step < progress.steps.length; step++) {
    let seen: Step | undefined;
    let places: [ValuePath, Value][] = [];
    for (let index = 0; step < progress.steps.length; index++) {
      if (seen !== progress.steps[step]) places = placesOf(progress.actions, progress.steps, step);
      seen = progress.steps[step];
      if (index >= places.length) break;
      yield places[index];
    }
  }
}

/** Proposes a value for some places, unless it is out of range or the sequence has since been cut short of them. */
function* put(progress: ShrinkState, places: readonly ValuePath[], value: Value): Candidates<boolean> {
  const present = places.filter(
    (place) => place.step < progress.steps.length && valueAt(progress.actions, progress.steps, place) !== undefined,
  );
  const isTooLow = ({ param }: ValuePath): boolean => param.kind === "uint" && (value as bigint) < (param.min ?? 0n);
  if (present.length === 0 || present.some(isTooLow)) return false;
  return yield present.reduce((steps, place) => withValue(progress.actions, steps, place, value), progress.steps);
}

/** Zeroes numbers, drops elements and bytes, and moves unions to their first option. */
export function* simplifyShapes(progress: ShrinkState): Candidates {
  for (const [place, value] of eachValue(progress)) {
    const { param } = place;
    if (typeof value === "bigint") {
      if (value !== zeroValue(param)) yield* put(progress, [place], zeroValue(param));
    } else if (param.kind === "union") {
      if (value[0] !== 0n) yield* put(progress, [place], zeroValue(param));
    } else if (param.kind === "array" && param.length === undefined) {
      yield* thin(progress, place, (value as Value[]).length, (old, start, size) =>
        (old as Value[]).toSpliced(start, size),
      );
    } else if (encodingOf(param, value)) {
      // Its values come next. Cutting or blanking its bytes would only make it unreadable.
      yield* put(progress, [place], zeroValue(param));
    } else if (value instanceof Uint8Array) {
      if (param.kind !== "fixedBytes") {
        yield* thin(progress, place, value.length, (old, start, size) =>
          (old as Uint8Array).filter((_, index) => index < start || index >= start + size),
        );
      }
      const blank = param.kind === "string" ? 0x61 : 0;
      yield* thin(progress, place, value.length, (old, start, size) => {
        const bytes = Uint8Array.from(old as Uint8Array);
        return bytes.subarray(start, start + size).every((byte) => byte === blank)
          ? undefined
          : bytes.fill(blank, start, start + size);
      });
    }
  }
}

/** Arrays of one call that have the same length may have to keep it, so each loses the same element. */
export function* dropFromLists(progress: ShrinkState): Candidates {
  for (let step = 0; step < progress.steps.length; step++) {
    const listsNow = (): [ValuePath, Value[]][] =>
      placesOf(progress.actions, progress.steps, step).filter(
        (found): found is [ValuePath, Value[]] =>
          found[0].param.kind === "array" && found[0].param.length === undefined,
      );
    for (let list = 0, dropped = 0; step < progress.steps.length && list < listsNow().length; ) {
      const lists = listsNow();
      const [{ path }, { length }] = lists[list];
      const parent = path.slice(0, -1);
      const isTwin = ([place, elements]: [ValuePath, Value[]]): boolean =>
        elements.length === length &&
        place.path.length === path.length &&
        parent.every((turn, at) => turn === place.path[at]);
      const twins = lists.filter(isTwin);
      if (twins.length < 2 || twins[0] !== lists[list] || dropped >= length) {
        [list, dropped] = [list + 1, 0];
        continue;
      }
      const shorten = (steps: readonly Step[], [place, elements]: [ValuePath, Value[]]): Step[] =>
        withValue(progress.actions, steps, place, elements.toSpliced(dropped, 1));
      if (!(yield twins.reduce(shorten, progress.steps))) dropped++;
    }
  }
}

/** Applies a change to ever smaller stretches of a list, from its end. */
function* thin(
  progress: ShrinkState,
  place: ValuePath,
  length: number,
  change: (old: Value, start: number, size: number) => Value | undefined,
): Candidates {
  for (let size = length; size > 0; size >>= 1) {
    for (let end = length; end > 0 && place.step < progress.steps.length; end -= size) {
      const old = valueAt(progress.actions, progress.steps, place) as Value[] | Uint8Array | undefined;
      if (old === undefined) return;
      const start = Math.max(0, end - size);
      const changed = start < old.length ? change(old, start, end - start) : undefined;
      if (changed !== undefined) yield* put(progress, [place], changed);
    }
  }
}

/** A sender, an id or an amount that appears several times may only work if it stays the same throughout. */
export function* lowerTogether(progress: ShrinkState): Candidates {
  const groups = new Map<string, { value: bigint; places: ValuePath[] }>();
  for (const [place, value] of eachValue(progress)) {
    if (typeof value !== "bigint" || value === 0n) continue;
    const { kind, role } = place.param;
    const key = `${kind} ${kind === "uint" && role === "ether" ? undefined : role} ${value}`;
    if (!groups.get(key)?.places.push(place)) groups.set(key, { value, places: [place] });
  }
  for (const { value, places } of groups.values()) {
    if (places.length > 1 && !(yield* put(progress, places, 0n))) yield* lower(progress, places, value);
  }
}

export function* lowerNumbers(progress: ShrinkState): Candidates {
  for (const [place, value] of eachValue(progress)) {
    if (typeof value === "bigint" && value !== 0n) yield* lower(progress, [place], value);
  }
}

function* lower(progress: ShrinkState, places: readonly ValuePath[], value: bigint): Candidates {
  const { param } = places[0];
  if (param.kind === "address") {
    // An address is a name, not an amount: only a better known one is simpler.
    for (const known of param.suggestions?.slice(0, 4) ?? []) {
      if (known === value || (known !== 0n && (yield* put(progress, places, known)))) return;
    }
    return;
  }
  const sign = value < 0n ? -1n : 1n;
  let best = value * sign;
  function* tryOut(size: bigint): Candidates<boolean> {
    const accepted = size > 0n && size < best && (yield* put(progress, places, size * sign));
    if (accepted) best = size;
    return accepted;
  }
  // Handlers often take a seed modulo a small count.
  for (let small = 1n; small <= 7n; small++) if (yield* tryOut(small)) return;
  for (const modulus of [1n << 8n, 10_000n, 1n << 32n, 10n ** 18n, 1n << 128n]) {
    if (yield* tryOut(best % modulus)) break;
  }
  for (let shift = 128n; shift > 0n; shift >>= 1n) yield* tryOut(best >> shift);
  // If the next values down do not work, it is an exact value and not a threshold.
  if (!(yield* tryOut(best - 1n)) && !(yield* tryOut(best - 2n))) return;
  for (let failing = 7n; best - failing > 1n; ) {
    const middle = (best + failing) >> 1n;
    if (!(yield* tryOut(middle))) failing = middle;
  }
}
