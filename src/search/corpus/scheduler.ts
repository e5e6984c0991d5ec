/**
 * Shares out the calls among strategies and actions, by what each has cost and found. Only arithmetic and square
 * roots are used, as they round alike on every machine.
 */

import { ActionColumn, type BatchResult, STRATEGY_COUNT, Strategy } from "../batch.ts";
import { hasStructure } from "../structure/reshaper.ts";
import { takesUnguessable } from "../structure/tuples.ts";
import type { Target } from "../target.ts";
import { ACTIONS, POOL, REWARDS, SHARES, UNBLOCK, WORK } from "../tuning.ts";
import { isDelay } from "../values/shape.ts";

const PLAIN = [Strategy.Walk, Strategy.Extend, Strategy.Splice];
const GUIDED: number[] = [Strategy.Flip, Strategy.Solve, Strategy.Climb];

/** What the corpus has for the strategies that need something to work on. */
interface Prospects {
  hasLongEntries: boolean;
  hasBlockedCalls: boolean;
  hasTangles: boolean;
}

export class StrategyScheduler {
  calls = 0;
  iterations = 0;
  /** A stand-in for time that is the same on every machine. */
  work = 0;
  private readonly target: Target;
  /** From 0 to 1: how much of its share handing back gets, by what the actions take. */
  private readonly tupleUse: number;
  private readonly passesTime: boolean;
  private readonly actions: Float64Array;
  /** These fade as the run grows, so that they describe its latest part. */
  private readonly recent: { iterations: number; calls: number; gains: number; edges: number }[];
  private loggedCalls = 0;
  private loggedComparisons = 0;
  private loopComparisons = 0;
  private guidedFinds = 0;
  private recentWork = 0;
  private recentIterations = 0;

  constructor(target: Target) {
    this.target = target;
    this.passesTime = target.actions.some(({ params }) => params.some(isDelay));
    const takesSeveral = target.actions.some(({ params }) => params.filter(({ role }) => !role).length > 1);
    const isUnguessable = target.actions.some(({ params }) => takesUnguessable(params));
    this.tupleUse = isUnguessable ? 1 : takesSeveral ? SHARES.handBackOfNumbers : 0;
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

  /** In a large protocol most of what looks like a loop is a helper with many callers, and each try has a long log. */
  get affordsLoops(): boolean {
    return WORK.loggedComparison * this.loopComparisons <= SHARES.openingWork + SHARES.loops * this.work;
  }

  add(result: BatchResult): void {
    let gas = 0;
    for (let row = 0; row < this.actions.length; row += ActionColumn.Count) {
      for (let at = row; at < row + ActionColumn.Count; at++) this.actions[at] += result.actions[at];
      gas += result.actions[row + ActionColumn.Cost] + result.actions[row + ActionColumn.BurntGas];
    }
    const work = result.calls + gas / WORK.gas + result.otherWork;
    const kept = (this.calls + REWARDS.minMemoryCalls) / (this.calls + REWARDS.minMemoryCalls + result.calls);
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
    this.loggedCalls += result.loggedCalls;
    this.loggedComparisons += result.loggedComparisons;
    this.loopComparisons += result.loopComparisons;
  }

  /** Rewards a sign of progress short of a new edge. Such signs earn a limited share of the time. */
  reward(strategy: number, gain: number): void {
    this.recent[strategy].gains += gain;
  }

  rewardEdge(strategy: number): void {
    this.reward(strategy, 1);
    this.recent[strategy].edges++;
    if (GUIDED.includes(strategy)) this.guidedFinds++;
  }

  /** How likely each strategy is to get an iteration. */
  strategyWeights({ hasLongEntries, hasBlockedCalls, hasTangles }: Prospects): number[] {
    const shares = Array<number>(STRATEGY_COUNT).fill(0);
    const guided = this.guidedShare(hasTangles ? SHARES.guidedWithTangles : SHARES.guidedIdle);
    const heats = GUIDED.map(
      (strategy) => (SHARES.coldWeight + this.heat([strategy])) * (strategy === Strategy.Solve ? SHARES.solveBias : 1),
    );
    const total = heats.reduce((sum, heat) => sum + heat);
    for (const [index, strategy] of GUIDED.entries()) shares[strategy] = (guided * heats[index]) / total;
    const plain = 1 - guided;
    const stateful = this.target.sequenceLength > 1;
    // Breadth first: kept states mean little until every action has been called.
    const depth = stateful
      ? this.calls / (this.calls + SHARES.breadthCallsPerAction * this.target.actions.length + 1)
      : 0;
    shares[Strategy.Walk] = (1 - (SHARES.extend + SHARES.splice) * depth) * plain;
    shares[Strategy.Extend] = SHARES.extend * depth * plain;
    shares[Strategy.Splice] = SHARES.splice * depth * plain;
    shares[Strategy.Maximize] =
      this.target.objectives.length > 0 ? SHARES.maximize[0] + SHARES.maximize[1] * this.heat([Strategy.Maximize]) : 0;
    shares[Strategy.Shorten] = hasLongEntries
      ? SHARES.shorten[0] + SHARES.shorten[1] * this.heat(GUIDED) * this.maturity
      : 0;
    const followed = (strategy: number, [cold, hot]: readonly number[]): number =>
      cold + hot * this.heat([strategy], "edges");
    // Handing back runs each call again to harvest it, so its share is of the time.
    const opening = (SHARES.specialOpening * SHARES.openingWork) / (SHARES.openingWork + this.work);
    const handBack = followed(Strategy.HandBack, SHARES.handBack) / (1 + WORK.harvest / this.workPerCall);
    if (stateful) shares[Strategy.HandBack] = Math.max(handBack, opening) * depth * this.tupleUse;
    if (stateful && hasBlockedCalls)
      shares[Strategy.Unblock] = followed(Strategy.Unblock, SHARES.unblock) * this.maturity;
    if (stateful && this.passesTime)
      shares[Strategy.Deadline] = Math.max(followed(Strategy.Deadline, SHARES.deadline), opening) * depth;
    return shares.map((share, strategy) => (share * this.recent[strategy].iterations) / this.recent[strategy].calls);
  }

  /** Whether the action hardly ever succeeds, or takes arrays or bytes, where an empty one may succeed and say nothing. */
  isBlocked(action: number): boolean {
    const row = action * ActionColumn.Count;
    const [calls, successes] = [this.actions[row + ActionColumn.Calls], this.actions[row + ActionColumn.Successes]];
    const { params, revertsByDesign } = this.target.actions[action];
    return !revertsByDesign && (successes <= calls * UNBLOCK.maxSuccessRate || hasStructure(params));
  }

  successes(): Float64Array {
    return Float64Array.from(
      this.target.actions,
      (_, action) => this.actions[action * ActionColumn.Count + ActionColumn.Successes],
    );
  }

  /** How many times more a state is worth because this action, which seldom succeeds, did so on the way to it. */
  rarities(): (action: number) => number {
    const successes = this.successes();
    const usual = successes.reduce((sum, count) => sum + count, 0) / successes.length;
    return (action) =>
      Math.max(1, Math.min(POOL.maxRarity, usual / (POOL.rareBelow * (1 + (successes[action] ?? usual)))));
  }

  /** What a call costs on average, without those that run out of gas. */
  get usualGas(): number {
    const honestGas = this.target.actions.reduce(
      (sum, _, action) => sum + this.actions[action * ActionColumn.Count + ActionColumn.Cost],
      0,
    );
    return WORK.gas + honestGas / Math.max(1, this.calls);
  }

  private get workPerCall(): number {
    return Math.max(1, this.work / Math.max(1, this.calls));
  }

  /** From 0 to 1: how far the run is past its first calls, which find plenty by chance. */
  private get maturity(): number {
    return this.calls / (this.calls + SHARES.halfwayCalls);
  }

  /** The share of the calls that goes to the strategies that log comparisons. */
  private guidedShare(leastTimeShare: number): number {
    const proven = Math.max(this.maturity, this.guidedFinds / (this.guidedFinds + SHARES.halfwayGuidedEdges));
    const cap = SHARES.guidedEarlyCap + (SHARES.guidedLateCap - SHARES.guidedEarlyCap) * proven;
    const [guidedYield, plainYield] = [this.yieldOf(GUIDED), this.yieldOf(PLAIN)];
    // The lead is 0.5 when a guided call finds as many edges as a plain one.
    const lead = guidedYield / (guidedYield + plainYield);
    const edgeHeat = this.heat(GUIDED, "edges");
    const recentSuccess = Math.max(edgeHeat, SHARES.withoutEdges * this.heat(GUIDED));
    const earned = cap * Math.min(1, SHARES.leadFloor + SHARES.leadSlope * lead) * recentSuccess;
    const timeShare = Math.max(leastTimeShare, earned);
    // A guided call is slower, so a share of the time buys fewer calls, unless those calls find far more than others.
    const forgiven = Math.max(0, Math.min(1, SHARES.forgivenessSlope * (lead - 0.5))) * edgeHeat;
    const slowdown = 1 + (1 - forgiven) * SHARES.loggedPart * this.loggingPrice();
    const opening = (SHARES.opening * this.heat(GUIDED) * SHARES.openingWork) / (SHARES.openingWork + this.work);
    return Math.max(opening, timeShare / (timeShare + slowdown * (1 - timeShare)));
  }

  /** The share of ordinary walks whose comparisons are logged. */
  loggingRate(): number {
    return (SHARES.guidedIdle / 3 + SHARES.hotLogging * this.heat(GUIDED)) / this.loggingPrice();
  }

  /** An action keeps its weight unless it is untried, never succeeds or burns all its gas. Honest cost does not count. */
  actionWeights(): Float64Array {
    const { usualGas } = this;
    const weights = Float64Array.from(this.target.actions, ({ weight, revertsByDesign }, action) => {
      const row = action * ActionColumn.Count;
      const calls = this.actions[row + ActionColumn.Calls];
      const works = revertsByDesign || this.actions[row + ActionColumn.Successes] > 0;
      const burning =
        1 /
        (1 + this.actions[row + ActionColumn.BurntGas] / (ACTIONS.burningHalfRatio * usualGas * Math.max(1, calls)));
      // A handler that does much before it reverts may be a check that undoes its own calls.
      const depth = Math.min(
        1,
        this.actions[row + ActionColumn.Cost] / (ACTIONS.deepRatio * usualGas * Math.max(1, calls)),
      );
      const patience = Math.max(
        ACTIONS.failingFloor,
        depth * depth,
        ACTIONS.failingHalfCalls / (ACTIONS.failingHalfCalls + calls),
      );
      const use = works
        ? Math.max(ACTIONS.burningFloor, burning)
        : Math.max(ACTIONS.failingBurningFloor, burning) * patience;
      return weight * use * (calls < ACTIONS.untriedCalls ? ACTIONS.untriedBoost : 1);
    });
    const greatest = weights.reduce((most, weight) => Math.max(most, weight), Number.MIN_VALUE);
    return weights.map((weight) => weight / greatest);
  }

  /** From 0 to 1: how much these strategies have found lately. */
  private heat(strategies: readonly number[], measure: "gains" | "edges" = "gains"): number {
    const gains = strategies.reduce((sum, strategy) => sum + this.recent[strategy][measure], 0);
    return gains / (gains + (measure === "edges" ? REWARDS.halfHeatEdges : REWARDS.halfHeatGains));
  }

  /** Recent new edges for each call. */
  private yieldOf(strategies: readonly number[]): number {
    const recent = strategies.map((strategy) => this.recent[strategy]);
    return recent.reduce((sum, { edges }) => sum + edges, 1e-9) / recent.reduce((sum, { calls }) => sum + calls, 1);
  }

  /** What logging a call's comparisons adds, in ordinary calls. */
  private loggingPrice(): number {
    return (
      WORK.loggingSlowdown +
      (WORK.loggedCall + (WORK.loggedComparison * this.loggedComparisons) / Math.max(1, this.loggedCalls)) /
        this.workPerCall
    );
  }
}
