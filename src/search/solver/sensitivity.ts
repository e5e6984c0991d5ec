/** Finds out which variables move the operands of which comparisons, by changing each and comparing the logs. */

import type { Random } from "../random.ts";
import type { Step } from "../sequence.ts";
import { COMPARISON_STRIDE, ComparisonKind, type Comparisons, equalityAt } from "../target.ts";
import type { TrialRunner } from "../trial-runner.ts";
import { readVariable, type SearchVariable, writeVariable } from "../variables.ts";
import { sameOperands } from "./reading.ts";

/** Where a site stands in the reference, and which of those places the log that is being compared has come to. */
interface Occurrences {
  readonly positions: number[];
  round: number;
  next: number;
}

export class SensitivityMap {
  /** The log of the unchanged sequence. */
  readonly reference: Comparisons;
  /** The positions in it whose operands some variable moved. */
  readonly moved = new Set<number>();
  private readonly random: Random;
  /** Both maps are keyed by the site without its outcome. */
  private readonly sites = new Map<number, Occurrences>();
  private readonly movers = new Map<number, Set<SearchVariable>>();
  /** How far into the reference the log got when each variable was changed a little, and a lot. */
  private readonly reaches = new Map<SearchVariable, number[]>();
  private shortestReach = Number.POSITIVE_INFINITY;
  private round = 0;

  /** `steps` must be the last sequence run. The map lasts until the next is made. */
  constructor(trials: TrialRunner, steps: readonly Step[], variables: readonly SearchVariable[]) {
    const { target, random } = trials.explorer;
    const { entries, count } = trials.log;
    this.random = random;
    this.reference = trials.explorer.holdLog(trials.log);
    for (let index = 0; index < count; index++) {
      if (entries[index * COMPARISON_STRIDE + 1] === ComparisonKind.Branch) continue;
      const key = entries[index * COMPARISON_STRIDE] >>> 1;
      if (!this.sites.get(key)?.positions.push(index)) this.sites.set(key, { positions: [index], round: 0, next: 0 });
    }
    for (const variable of variables) {
      if (trials.spent) break;
      const x = readVariable(target.actions, steps, variable) as bigint;
      const near = x < variable.max ? x + 1n : x - 1n;
      const changes = new Set(variable.width === 1 ? [x ^ 0xffn] : [near, farFrom(x, variable, random)]);
      const reaches = [...changes].map((changed) =>
        this.compare(trials.run(writeVariable(target.actions, steps, variable, changed)).comparisons, variable),
      );
      this.reaches.set(variable, reaches);
      this.shortestReach = Math.min(this.shortestReach, reaches[0]);
    }
    this.joinBytes();
  }

  moves(site: number): boolean {
    return this.movers.has(site >>> 1);
  }

  /** The outcomes that the reference did not have. */
  opposites(): number[] {
    const { entries } = this.reference;
    return Array.from(this.sites.values(), ({ positions }) => (entries[positions[0] * COMPARISON_STRIDE] ^ 1) >>> 0);
  }

  /** No variable moved the site, and none was kept from showing it. */
  isFixed(site: number): boolean {
    const position = (this.sites.get(site >>> 1) as Occurrences).positions[0];
    return !this.moves(site) && position <= this.shortestReach;
  }

  /** The variables that move the site, in random order, then those whose changes never got that far. */
  candidatesFor(site: number, thorough: boolean): SearchVariable[] {
    const movers = this.movers.get(site >>> 1);
    const position = this.sites.get(site >>> 1)?.positions[0] ?? 0;
    const unknown: SearchVariable[] = [];
    for (const [variable, reaches] of this.reaches) {
      if (movers?.has(variable)) continue;
      // A small change may be lost in a mask or a division, so it clears a variable only if others are to hand.
      if (reaches[0] < position || (thorough && !movers && reaches[1] < position)) unknown.push(variable);
    }
    return [...this.random.shuffle([...(movers ?? [])]), ...this.random.shuffle(unknown).slice(0, 4)];
  }

  /** Neighbouring bytes that move the same comparison are most likely one number. */
  private joinBytes(): void {
    const fields = new Map<string, SearchVariable>();
    for (const movers of this.movers.values()) {
      const bytes = [...movers].filter(({ width }) => width === 1).sort((a, b) => a.offset - b.offset);
      for (const first of bytes) {
        if (!movers.has(first)) continue;
        const run = [first];
        for (const byte of bytes) {
          if (byte.path === first.path && byte.offset === first.offset + run.length && run.length < 32) run.push(byte);
        }
        if (run.length === 1) continue;
        const key = `${first.step} ${first.path} ${first.offset} ${run.length}`;
        const field = fields.get(key) ?? { ...first, width: run.length, max: (1n << BigInt(8 * run.length)) - 1n };
        fields.set(key, field);
        for (const other of movers) {
          const overlaps = other.offset < field.offset + field.width && field.offset < other.offset + other.width;
          if (other.path === first.path && overlaps) movers.delete(other);
        }
        movers.add(field);
      }
    }
  }

  /** Matches entries by site and occurrence, and returns how far the log follows the reference without a gap. */
  private compare({ entries, count }: Comparisons, variable: SearchVariable): number {
    const { entries: old, count: oldCount } = this.reference;
    const shared = Math.min(count, oldCount);
    let index = 0;
    for (let at = 0; index < shared && (entries[at] ^ old[at]) >>> 1 === 0; index++, at += COMPARISON_STRIDE) {
      if (entries[at + 1] !== ComparisonKind.Branch && !sameOperands(old, at, entries, at))
        this.note(index, entries, at, variable);
    }
    const parted = index;
    this.round++;
    for (let at = index * COMPARISON_STRIDE; index < count; index++, at += COMPARISON_STRIDE) {
      const site = entries[at + 1] === ComparisonKind.Branch ? undefined : this.sites.get(entries[at] >>> 1);
      if (site === undefined) continue;
      const { positions } = site;
      if (site.round !== this.round) {
        site.round = this.round;
        for (site.next = 0; site.next < positions.length && positions[site.next] < parted; ) site.next++;
      }
      if (site.next === positions.length) continue;
      const position = positions[site.next++];
      if (!sameOperands(old, position * COMPARISON_STRIDE, entries, at)) this.note(position, entries, at, variable);
    }
    return parted - 1;
  }

  /** The variable has turned the reference's entry at `position` into the one at `at`. */
  private note(position: number, entries: Uint32Array, at: number, variable: SearchVariable): void {
    // Two sides that move as one, as in the ABI decoder's checks, are no nearer to differing.
    if (equalityAt(this.reference.entries, position * COMPARISON_STRIDE) && equalityAt(entries, at)) return;
    const key = entries[at] >>> 1;
    this.moved.add(position);
    if (!this.movers.get(key)?.add(variable)) this.movers.set(key, new Set([variable]));
  }
}

/** A length grows a little. A number changes in every bit, or in as many as it has. */
function farFrom(x: bigint, { view, min, max }: SearchVariable, random: Random): bigint {
  const span = max - min + 1n;
  const spanBits = span.toString(2).length;
  const bits = view === "length" ? 3 : random.chance(0.5) ? spanBits : Math.max(16, x.toString(2).length);
  return min + ((x - min + 1n + (random.wide(bits) % (span - 1n))) % span);
}
