/** The comparison outcomes that have been seen, and the goals that remain. */

import type { BatchResult, Goal } from "../batch.ts";
import type { Packed } from "../sequence.ts";
import { improves } from "../sites.ts";
import { GOALS, REWARDS } from "../tuning.ts";

const MAX_GOALS = 16_384;

interface Pursuit {
  goal: Goal;
  tries: number;
  climbs: number;
  /** An argument moves its operands. */
  moved: boolean;
  /** Its operands differ from one call to another. */
  varies: boolean;
  tangled: boolean;
}

export class Goals {
  private readonly seen = new Set<number>();
  private readonly pursuits = new Map<number, Pursuit>();
  private freshSites: number[] = [];
  private readonly changed = new Set<number>();

  /** Returns what climbing has gained. */
  merge(result: BatchResult): number {
    let climbed = 0;
    for (const site of result.sites) {
      if (this.seen.has(site)) continue;
      this.seen.add(site);
      this.freshSites.push(site);
      this.pursuits.delete(site);
    }
    for (const goal of result.goals) {
      if (this.seen.has(goal.site)) continue;
      const pursuit = this.pursuits.get(goal.site);
      if (pursuit === undefined && this.pursuits.size >= MAX_GOALS) continue;
      if (pursuit === undefined)
        this.pursuits.set(goal.site, { goal, tries: 0, climbs: 0, moved: false, varies: false, tangled: false });
      else {
        pursuit.varies ||= goal.distance !== pursuit.goal.distance;
        if (!improves(goal.distance, goal.length, pursuit.goal.distance, pursuit.goal.length)) continue;
        // Coming closer earns back some of the patience spent on it.
        if (goal.distance < pursuit.goal.distance) pursuit.climbs >>= 1;
        if (goal.distance < pursuit.goal.distance && result.climbedGoals.includes(goal.site))
          climbed += goal.distance < GOALS.maxCountDistance ? REWARDS.closerCount : REWARDS.closerAmount;
        pursuit.goal = goal;
      }
      this.changed.add(goal.site);
    }
    for (const site of result.triedGoals) {
      const pursuit = this.pursuits.get(site);
      if (pursuit) pursuit.tries++;
    }
    for (const site of result.climbedGoals) {
      const pursuit = this.pursuits.get(site);
      if (pursuit) pursuit.climbs++;
    }
    for (const site of result.movedGoals) {
      const pursuit = this.pursuits.get(site);
      if (pursuit) pursuit.moved = true;
    }
    for (const site of result.tangledGoals) {
      const pursuit = this.pursuits.get(site);
      if (pursuit) pursuit.tangled = true;
    }
    for (const site of result.fixedGoals) {
      const pursuit = this.pursuits.get(site);
      if (pursuit && !pursuit.moved) pursuit.tries ||= 1;
    }
    return climbed;
  }

  /** Whether solving on formulas may still meet some goal. */
  get hasTangles(): boolean {
    for (const { tangled, tries } of this.pursuits.values()) if (tangled && tries < GOALS.maxTangledTries) return true;
    return false;
  }

  /** The sequences that came closest. */
  attempts(): Packed[] {
    return Array.from(this.pursuits.values(), ({ goal }) => goal.calls);
  }

  /** What changed since the last time, or everything. */
  drain(complete: boolean): { sites: Uint32Array; goals: Goal[] } {
    const sites = Uint32Array.from(complete ? this.seen : this.freshSites);
    const goals = [...(complete ? this.pursuits.keys() : this.changed)].flatMap(
      (site) => this.pursuits.get(site)?.goal ?? [],
    );
    this.freshSites = [];
    this.changed.clear();
    return { sites, goals };
  }

  /** Most goals are checks that nothing can move, such as the dispatcher's, so those soon get next to nothing. */
  ranking(): { site: number; tries: number; moved: boolean; tangled: boolean; solve: number; climb: number }[] {
    return Array.from(this.pursuits.values(), (pursuit) => {
      const { goal, tries, climbs, moved, varies } = pursuit;
      const climb = varies ? (moved ? GOALS.climb.moved : GOALS.climb.varies) : GOALS.climb.fixed;
      return {
        site: goal.site,
        tries,
        moved,
        tangled: pursuit.tangled,
        solve:
          (pursuit.tangled ? GOALS.tangledWeight : interest(goal) * solvability(pursuit)) / ((1 + tries) * (1 + tries)),
        climb: climb / ((1 + climbs) * (1 + climbs)),
      };
    });
  }
}

function solvability({ moved, varies, tries }: Pursuit): number {
  const { solve } = GOALS;
  if (moved) return solve.moved;
  if (varies) return solve.varies;
  if (tries === 0) return solve.untried;
  return tries < GOALS.hopelessTries ? solve.triedInVain : solve.hopeless;
}

function interest({ equality, distance }: Goal): number {
  if (equality) return distance > 1 ? GOALS.exactValueInterest : 1;
  return distance > GOALS.overflowDistance ? GOALS.overflowInterest : 1;
}
