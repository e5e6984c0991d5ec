/** Which way each comparison has come out, and how close those that went only one way have come to the other. */

import type { Goal } from "./batch.ts";
import type { Packed } from "./sequence.ts";
import { COMPARISON_STRIDE, ComparisonKind, type Comparisons } from "./target.ts";
import { LIMBS } from "./words.ts";

interface Site {
  /** A bit for each outcome. */
  readonly seen: number;
  readonly distance: number;
  readonly length: number;
}

const BOTH = 3;
const UNSEEN: Site = { seen: 0, distance: Number.POSITIVE_INFINITY, length: 0 };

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
  for (let limb = top - 1; limb >= 0; limb--) {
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

/** Large distances must shrink by a margin, or every wobble would count. */
export function improves(distance: number, length: number, best: { distance: number; length: number }): boolean {
  if (distance < (best.distance < 4096 ? best.distance : best.distance * 0.97)) return true;
  return distance <= best.distance && length < best.length;
}

export class Sites {
  /** Since the batch began. */
  fresh: number[] = [];
  readonly goals = new Map<number, Goal>();
  /** Goals that the batch has set and not yet taken up. */
  readonly leads: number[] = [];
  private readonly sites = new Map<number, Site>();
  /** What the batch has overwritten. */
  private readonly shared = new Map<number, Site>();

  clear(): void {
    this.sites.clear();
  }

  learn(sites: Uint32Array, goals: readonly Goal[]): void {
    for (const site of sites) {
      const known = this.sites.get(site >>> 1) ?? UNSEEN;
      this.sites.set(site >>> 1, { ...known, seen: known.seen | (1 << (site & 1)) });
    }
    for (const { site, distance, length } of goals) {
      this.sites.set(site >>> 1, { seen: (this.sites.get(site >>> 1) ?? UNSEEN).seen, distance, length });
    }
  }

  /** Forgets what the batch saw. */
  endBatch(): void {
    for (const [key, site] of this.shared) this.sites.set(key, site);
    this.shared.clear();
    this.fresh = [];
    this.goals.clear();
    this.leads.length = 0;
  }

  has(site: number): boolean {
    return ((this.sites.get(site >>> 1) ?? UNSEEN).seen & (1 << (site & 1))) !== 0;
  }

  /** The newest lead that is still unmet, and not known to be fixed. */
  nextLead(fixed: ReadonlySet<number>): number | undefined {
    let site = this.leads.pop();
    while (site !== undefined && (this.has(site) || fixed.has(site))) site = this.leads.pop();
    return site;
  }

  /** Takes in the log of the last of `length` calls. */
  observe({ entries, count }: Comparisons, length: number, sequence: { packed(): Packed }): void {
    let calls: Packed | undefined;
    for (let at = 0; at < count * COMPARISON_STRIDE; at += COMPARISON_STRIDE) {
      if (entries[at + 1] === ComparisonKind.Branch) continue;
      const site = entries[at];
      const known = this.sites.get(site >>> 1) ?? UNSEEN;
      if (known.seen === BOTH) continue;
      const seen = known.seen | (1 << (site & 1));
      const distance = distanceAt(entries, at);
      if (seen !== known.seen) this.fresh.push(site);
      else if (!improves(distance, length, known)) continue;
      if (!this.shared.has(site >>> 1)) this.shared.set(site >>> 1, known);
      this.sites.set(site >>> 1, { seen, distance, length });
      if (seen === BOTH) {
        this.goals.delete(site);
        continue;
      }
      const wanted = (site ^ 1) >>> 0;
      if (known.seen === 0) this.leads.push(wanted);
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
