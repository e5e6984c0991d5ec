/**
 * Shares out the calls among strategies and actions, by what each has cost and found. Only arithmetic and square
 * roots are used, as they round alike on every machine.
 */

import { ActionColumn, type BatchResult, STRATEGY_COUNT, Strategy } from "../batch.ts";
import type { Target } from "../target.ts";

/** The gas that takes about as long as the least that a call can take, roughly a microsecond. */
export const GAS_PER_WORK = 20_000;
/** What probing adds to a call, in the same unit: for the solver's own work, and for each comparison in the log. */
const PROBE_WORK = 10;
const COMPARISON_WORK = 0.08;
/** A probed call cannot skip checks or reuse answers, so it also takes this many times longer by itself. */
const PROBE_SLOWDOWN = 2;
/** The share of the time that guided calls keep when they find nothing. */
const IDLE_SHARE = 0.05;
const SHARE_WITHOUT_EDGES = 0.3;
/** This many recent edges make the solver half as hot as it can be: a stray few must not hand it the run. */
const STRAY_EDGES = 5;
const OPENING_WORK = 150_000;
const PLAIN = [Strategy.Walk, Strategy.Extend, Strategy.Splice];
const GUIDED: number[] = [Strategy.Flip, Strategy.Solve, Strategy.Climb];

export class Tally {
  calls = 0;
  iterations = 0;
  /** A stand-in for time that is the same on every machine. */
  work = 0;
  private readonly target: Target;
  private readonly actions: Float64Array;
  /** These fade as the run grows, so that they describe its latest part. */
  private readonly recent: { iterations: number; calls: number; gains: number; edges: number }[];
  private probes = 0;
  private logged = 0;
  private guidedFinds = 0;
  private recentWork = 0;
  private recentIterations = 0;

  constructor(target: Target) {
    this.target = target;
    this.actions = new Float64Array(target.actions.length * ActionColumn.Count);
    this.recent = Array.from({ length: STRATEGY_COUNT }, (_, strategy) => ({
      iterations: 1,
      calls: strategy < Strategy.Flip ? Math.min(target.sequenceLength, 50) : 100,
      gains: 2,
      edges: 0,
    }));
  }

  get workPerIteration(): number {
    return this.recentIterations === 0 ? Number.POSITIVE_INFINITY : this.recentWork / this.recentIterations;
  }

  /** From 0 to 1: how many new edges the search has found lately. */
  get busyness(): number {
    return this.heat([...PLAIN, ...GUIDED], "edges");
  }

  add(result: BatchResult): void {
    let gas = 0;
    for (let row = 0; row < this.actions.length; row += ActionColumn.Count) {
      for (let at = row; at < row + ActionColumn.Count; at++) this.actions[at] += result.actions[at];
      gas += result.actions[row + ActionColumn.Cost] + result.actions[row + ActionColumn.BurntGas];
    }
    const work = result.calls + gas / GAS_PER_WORK;
    const kept = (this.calls + 4000) / (this.calls + 4000 + result.calls);
    const fade = kept * Math.sqrt(kept);
    for (const [strategy, recent] of this.recent.entries()) {
      recent.iterations = recent.iterations * fade + result.strategies[strategy].iterations;
      recent.calls = recent.calls * fade + result.strategies[strategy].calls;
      recent.gains *= fade;
      recent.edges *= fade;
    }
    this.recentWork = this.recentWork * fade * fade + work;
    this.recentIterations = this.recentIterations * fade * fade + result.iterations;
    this.calls += result.calls;
    this.iterations += result.iterations;
    this.work += work;
    this.probes += result.probes;
    this.logged += result.logged;
  }

  /** For signs of progress short of a new edge. They earn a limited share of the time. */
  reward(strategy: number, gain: number): void {
    this.recent[strategy].gains += gain;
  }

  rewardEdge(strategy: number): void {
    this.reward(strategy, 1);
    this.recent[strategy].edges++;
    if (GUIDED.includes(strategy)) this.guidedFinds++;
  }

  /** How likely each strategy is to get an iteration. */
  strategyWeights(hasLongEntries: boolean): number[] {
    const shares = Array<number>(STRATEGY_COUNT).fill(0);
    // The first calls find plenty by chance, so the solver waits until it has proved of use or the run is long.
    const ripeness = this.calls / (this.calls + 100_000);
    const most = 0.12 + 0.73 * Math.max(ripeness, this.guidedFinds / (this.guidedFinds + 3));
    const [guidedYield, plainYield] = [this.yieldOf(GUIDED), this.yieldOf(PLAIN)];
    const lead = guidedYield / (guidedYield + plainYield);
    const edgeHeat = this.heat(GUIDED, "edges");
    const hope = Math.max(edgeHeat, SHARE_WITHOUT_EDGES * this.heat(GUIDED));
    const wish = Math.max(IDLE_SHARE, most * Math.min(1, 0.15 + 1.2 * lead) * hope);
    // That is a share of the time, unless guided calls find far more than others: then it is a share of the calls.
    const paying = Math.max(0, Math.min(1, 2.5 * (lead - 0.5))) * edgeHeat;
    const price = 1 + (1 - paying) * 0.6 * this.probePrice();
    // While a run has cost next to nothing, so does the solver, and small budgets depend on it.
    const opening = (0.2 * this.heat(GUIDED) * OPENING_WORK) / (OPENING_WORK + this.work);
    const guided = Math.max(opening, wish / (wish + price * (1 - wish)));
    const heats = GUIDED.map((strategy) => (0.3 + this.heat([strategy])) * (strategy === Strategy.Solve ? 2.5 : 1));
    const total = heats.reduce((sum, heat) => sum + heat);
    for (const [index, strategy] of GUIDED.entries()) shares[strategy] = (guided * heats[index]) / total;
    const plain = 1 - guided;
    const stateful = this.target.sequenceLength > 1;
    // Breadth first: kept states mean little until every action has been called.
    const depth = stateful ? this.calls / (this.calls + 20 * this.target.actions.length + 1) : 0;
    shares[Strategy.Walk] = (1 - 0.75 * depth) * plain;
    shares[Strategy.Extend] = 0.65 * depth * plain;
    shares[Strategy.Splice] = 0.1 * depth * plain;
    shares[Strategy.Maximize] = this.target.objectives.length > 0 ? 0.1 + 0.6 * this.heat([Strategy.Maximize]) : 0;
    shares[Strategy.Shorten] = hasLongEntries ? 0.005 + 0.04 * this.heat(GUIDED) * ripeness : 0;
    return shares.map((share, strategy) => (share * this.recent[strategy].iterations) / this.recent[strategy].calls);
  }

  probeRate(): number {
    return (IDLE_SHARE / 3 + 0.05 * this.heat(GUIDED)) / this.probePrice();
  }

  /** An action keeps its weight unless it is untried, never succeeds or burns all its gas. Honest cost does not count. */
  actionWeights(): Float64Array {
    const honestGas = this.target.actions.reduce(
      (sum, _, action) => sum + this.actions[action * ActionColumn.Count + ActionColumn.Cost],
      0,
    );
    const usualGas = GAS_PER_WORK + honestGas / Math.max(1, this.calls);
    const weights = Float64Array.from(this.target.actions, ({ weight, revertsByDesign }, action) => {
      const row = action * ActionColumn.Count;
      const calls = this.actions[row + ActionColumn.Calls];
      const works = revertsByDesign || this.actions[row + ActionColumn.Successes] > 0;
      const burning = 1 / (1 + this.actions[row + ActionColumn.BurntGas] / (4 * usualGas * Math.max(1, calls)));
      const use = works ? Math.max(0.2, burning) : Math.max(0.01, burning) * Math.max(0.1, 500 / (500 + calls));
      return weight * use * (calls < 8 ? 4 : 1);
    });
    const greatest = weights.reduce((most, weight) => Math.max(most, weight), Number.MIN_VALUE);
    return weights.map((weight) => weight / greatest);
  }

  /** From 0 to 1: how much these strategies have found lately. */
  private heat(strategies: readonly number[], measure: "gains" | "edges" = "gains"): number {
    const gains = strategies.reduce((sum, strategy) => sum + this.recent[strategy][measure], 0);
    return gains / (gains + (measure === "edges" ? STRAY_EDGES : 0.5));
  }

  /** Recent new edges for each call. */
  private yieldOf(strategies: readonly number[]): number {
    const recent = strategies.map((strategy) => this.recent[strategy]);
    return recent.reduce((sum, { edges }) => sum + edges, 1e-9) / recent.reduce((sum, { calls }) => sum + calls, 1);
  }

  /** What probing a call adds, in ordinary calls. */
  private probePrice(): number {
    const workPerCall = Math.max(1, this.work / Math.max(1, this.calls));
    return PROBE_SLOWDOWN + (PROBE_WORK + (COMPARISON_WORK * this.logged) / Math.max(1, this.probes)) / workPerCall;
  }
}
