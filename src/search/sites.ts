/** Which way each comparison has come out, and how close those that went only one way have come to the other. */

import { LIMBS } from "../support/words.ts";
import type { Goal } from "./batch.ts";
import type { Packed } from "./sequence.ts";
import { SiteTable } from "./site-table.ts";
import { COMPARISON_STRIDE, ComparisonKind, type Comparisons } from "./target.ts";
import { GOALS } from "./tuning.ts";

const BOTH = 3;

/** About how far the operands of the entry at `at` are from the other outcome; at least 1. */
export function distanceAt(entries: Uint32Array, at: number): number {
  const kind = entries[at + 1];
  const a = at + 2;
  const b = a + LIMBS;
  const top = LIMBS - 1;
  const unsigned = kind === ComparisonKind.Less;
  let first = unsigned ? entries[a + top] : entries[a + top] | 0;
  let second = unsigned ? entries[b + top] : entries[b + top] | 0;
  let difference = first - second;
  let limb = top - 1;
  // Most operands are small, and whole numbers are quicker to skip than doubles are to scale.
  if (first === 0 && second === 0) while (limb > 0 && (entries[a + limb] | entries[b + limb]) === 0) limb--;
  for (; limb >= 0; limb--) {
    first = first * 2 ** 32 + entries[a + limb];
    second = second * 2 ** 32 + entries[b + limb];
    difference = difference * 2 ** 32 + (entries[a + limb] - entries[b + limb]);
  }
  if (kind === ComparisonKind.Equal) return Math.max(1, Math.abs(difference));
  // Two zeros are a boundary only because nothing has happened yet.
  if (first === 0 && second === 0) return 4;
  const gap = difference < 0 ? -difference : difference + 1;
  // Growth toward a far greater limit hardly shows in the gap, but it does in the ratio.
  return unsigned ? gap * Math.max(1, Math.max(first, second) / (2 * Math.min(first, second) + 2)) : gap;
}

/** Whether a sequence beats the best so far: it is closer, or as close and shorter. */
export function improves(distance: number, length: number, bestDistance: number, bestLength: number): boolean {
  if (distance < (bestDistance < GOALS.maxCountDistance ? bestDistance : bestDistance * GOALS.amountMargin))
    return true;
  return distance <= bestDistance && length < bestLength;
}

export class ComparisonSites {
  /** The outcomes first seen since the batch began. */
  fresh: number[] = [];
  readonly goals = new Map<number, Goal>();
  /** Goals that the batch has set and not yet taken up. */
  readonly leads: number[] = [];
  private readonly table = new SiteTable();
  /** What the batch has overwritten, oldest first. */
  private readonly overwritten: [site: number, seen: number, distance: number, length: number][] = [];

  clear(): void {
    this.table.clear();
  }

  learn(sites: Uint32Array, goals: readonly Goal[]): void {
    const { table } = this;
    for (const site of sites) {
      const row = table.rowOf(site);
      table.seen[row] |= 1 << (site & 1);
    }
    for (const { site, distance, length } of goals) {
      const row = table.rowOf(site);
      table.set(site, table.seen[row], distance, length);
    }
  }

  /** Forgets what the batch saw. */
  endBatch(): void {
    for (const old of this.overwritten.splice(0).reverse()) this.table.set(...old);
    this.fresh = [];
    this.goals.clear();
    this.leads.length = 0;
  }

  has(site: number): boolean {
    const row = this.table.rowOf(site);
    return (this.table.seen[row] & (1 << (site & 1))) !== 0;
  }

  /** The newest lead that is still unmet, and not known to be fixed. */
  nextLead(fixed: ReadonlySet<number>): number | undefined {
    let site = this.leads.pop();
    while (site !== undefined && (this.has(site) || fixed.has(site))) site = this.leads.pop();
    return site;
  }

  /** Takes in the log of the last of `length` calls. */
  observe({ entries, count }: Comparisons, length: number, sequence: { packed(): Packed }): void {
    const { table } = this;
    let calls: Packed | undefined;
    for (let at = 0; at < count * COMPARISON_STRIDE; at += COMPARISON_STRIDE) {
      if (entries[at + 1] === ComparisonKind.Branch) continue;
      const site = entries[at];
      const row = table.rowOf(site);
      const known = table.seen[row];
      if (known === BOTH) continue;
      const seen = known | (1 << (site & 1));
      if (seen === known && table.distance[row] === 1 && length >= table.length[row]) continue;
      const distance = distanceAt(entries, at);
      if (seen !== known) this.fresh.push(site);
      else if (!improves(distance, length, table.distance[row], table.length[row])) continue;
      this.overwritten.push([site, known, table.distance[row], table.length[row]]);
      table.set(site, seen, distance, length);
      if (seen === BOTH) {
        this.goals.delete(site);
        continue;
      }
      const wanted = (site ^ 1) >>> 0;
      if (known === 0) this.leads.push(wanted);
      calls ??= sequence.packed();
      this.goals.set(wanted, {
        site: wanted,
        equality: entries[at + 1] === ComparisonKind.Equal,
        distance,
        calls,
        length,
      });
    }
  }
}
