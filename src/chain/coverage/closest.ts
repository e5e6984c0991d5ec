/** Improves what blocked each branch, from the comparison log of calls that are not recorded. That is far cheaper. */

import type { Coverage } from "../../evm/index.ts";
import { contains } from "../source/spans.ts";
import { comparisonAt, isCloser, STRIDE } from "./path.ts";
import type { CodeTally, JumpTally } from "./tally.ts";

interface Watch {
  jump: JumpTally;
  /** The last entry that was looked at closely, and the best distance as a float. */
  last: Uint32Array;
  distance: number;
}

/** Floats round, so an entry that is nearly as close is looked at too. */
const ROUNDING = 1e-12;

function approximate(entries: Uint32Array, at: number): number {
  let value = 0;
  for (let limb = 7; limb >= 0; limb--) value = value * 2 ** 32 + entries[at + limb];
  return value;
}

export class ClosestOperands {
  /** By the site of the comparison, which includes its outcome. */
  readonly #watches = new Map<number, Watch>();

  constructor(tallies: Iterable<CodeTally>) {
    for (const { jumps, sites } of tallies) {
      for (const [pc, jump] of jumps) {
        const { closest, counts } = jump;
        const site = closest?.comparison.site;
        // A comparison outside the condition may be made for other callers too.
        const isOwn = contains(sites.get(pc)?.condition, closest?.trail[0]?.instruction.position.any);
        if (site === undefined || !isOwn || !counts.includes(0)) continue;
        this.#watches.set(site, { jump, last: new Uint32Array(STRIDE), distance: Number.POSITIVE_INFINITY });
      }
    }
  }

  get isEmpty(): boolean {
    return this.#watches.size === 0;
  }

  read({ comparisons: entries, comparisonCount }: Coverage): void {
    for (let at = 0; at < comparisonCount * STRIDE; at += STRIDE) {
      const watch = this.#watches.get(entries[at]);
      if (watch && this.#mayBeCloser(watch, entries, at)) this.#consider(watch, entries, at);
    }
  }

  #mayBeCloser({ last, distance }: Watch, entries: Uint32Array, at: number): boolean {
    let index = 0;
    while (index < STRIDE && last[index] === entries[at + index]) index++;
    if (index === STRIDE) return false;
    const [left, right] = [approximate(entries, at + 2), approximate(entries, at + 10)];
    const larger = Math.max(left, right);
    // A word with its top bit set may stand for a small negative number.
    return larger >= 2 ** 255 || Math.abs(left - right) <= distance + ROUNDING * larger;
  }

  #consider(watch: Watch, entries: Uint32Array, at: number): void {
    const { jump } = watch;
    const comparison = comparisonAt(entries, at);
    watch.last.set(entries.subarray(at, at + STRIDE));
    if (!comparison || !jump.closest) return;
    const cause = { ...jump.closest, comparison };
    if (isCloser(cause, jump.closest)) jump.closest = cause;
    const { left, right } = jump.closest.comparison;
    watch.distance = Math.abs(Number(left - right));
  }
}
