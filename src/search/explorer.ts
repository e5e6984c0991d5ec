/** What the strategies share: the session, and the ways to draw an entry, a goal or a call. */

import { type Entry, type Goal, type Plan, Strategy } from "./batch.ts";
import { Random } from "./random.ts";
import { drawIndex, Replica } from "./replica.ts";
import { NO_CALLS, Step } from "./sequence.ts";
import { Session } from "./session.ts";
import type { Target } from "./target.ts";
import { Generator } from "./values/generator.ts";

const LARGEST_SWARM = 32;

export class Explorer {
  readonly target: Target;
  readonly random = new Random();
  readonly corpus = new Replica();
  readonly generator: Generator;
  readonly session: Session;
  private readonly scratch = new Step(0, NO_CALLS);
  /** The few actions that this sequence keeps to, drawn from `swarmSource`. */
  private readonly swarm = new Int32Array(LARGEST_SWARM);
  private swarmSize = 0;
  private swarmSource: readonly number[] | undefined;
  /** The chance in 256 that a call varies one from the corpus. */
  private exampleChance = 0;
  /** The batch's own entries, newest last, each with the turns that it has left. */
  private fresh: { entry: Entry; turns: number }[] = [];
  private entriesSeen = 0;

  constructor(target: Target) {
    this.target = target;
    this.generator = new Generator(target.actions, this.random, target.dictionary());
    this.session = new Session(target, this.corpus.sites, this.generator.scalars, this.random);
  }

  get plan(): Plan {
    return this.corpus.plan as Plan;
  }

  beginBatch(): void {
    this.fresh = [];
    this.entriesSeen = 0;
  }

  /** Starts a sequence, in a style of its own, from an entry or from set-up. */
  start(entry: Entry | undefined): void {
    this.session.start(entry);
    this.generator.scalars.beginSequence(entry?.hints);
    const coins = this.random.bits();
    const swarms = (coins & 1) === 0 && this.session.room > 2;
    this.swarmSize = swarms ? 2 + this.random.index(1 + this.random.index(LARGEST_SWARM - 1)) : 0;
    this.swarmSource = undefined;
    this.exampleChance = (coins & 6) === 0 ? 160 : (coins & 6) === 2 ? 48 : 0;
  }

  /** An entry that can be extended: one of the batch's own while they have turns left, or one from the pool. */
  drawEntry(): Entry | undefined {
    const { entries, pickedEntries } = this.session.report;
    for (; this.entriesSeen < entries.length; this.entriesSeen++) {
      const entry = entries[this.entriesSeen];
      if (entry.state !== undefined) this.fresh.push({ entry, turns: entry.strategy >= Strategy.Flip ? 6 : 2 });
    }
    const index = drawIndex(this.plan.entryWeights, this.random);
    if (this.fresh.length > 0 && (index < 0 || this.random.chance(0.6))) {
      const newest = this.fresh[this.fresh.length - 1];
      if (--newest.turns === 0) this.fresh.pop();
      return newest.entry;
    }
    if (index < 0) return undefined;
    pickedEntries.push(this.plan.entries[index]);
    return this.corpus.entries.get(this.plan.entries[index]);
  }

  /** The index in the plan of a goal that is still unmet, or -1. */
  drawGoal(weights: Float64Array): number {
    for (let attempt = 0; attempt < 8; attempt++) {
      const index = drawIndex(weights, this.random);
      if (index < 0 || !this.corpus.sites.has(this.plan.goals[index])) return index;
    }
    return -1;
  }

  /** With the closest sequence so far, the batch's own included. */
  goalAt(site: number): Goal {
    return (this.corpus.sites.goals.get(site) ?? this.corpus.goals.get(site)) as Goal;
  }

  /** -1 if nothing can run. */
  drawAction(): number {
    const available = this.target.available();
    if (available.length === 0) return -1;
    if (this.swarmSize === 0) return this.drawWeighted(available);
    // Arrays that are equal need not be identical on every worker, so only their contents may matter.
    if (this.swarmSource === undefined || (available !== this.swarmSource && !same(available, this.swarmSource))) {
      for (let index = 0; index < this.swarmSize; index++) this.swarm[index] = this.drawWeighted(available);
    }
    this.swarmSource = available;
    return this.swarm[this.random.index(this.swarmSize)];
  }

  /** Writes a call into a scratch step. Its first choices use the bits that drawing the action left over. */
  writeCall(action: number, into: Step): void {
    const varies = (this.random.rest & 255) < this.exampleChance;
    const example = varies ? this.corpus.example(action, this.random) : undefined;
    if (example === undefined) this.generator.generate(action, into);
    else this.generator.vary(example, 1.5, into);
  }

  /** A call that is the caller's to keep. */
  newStep(action: number): Step {
    this.writeCall(action, this.scratch);
    return this.scratch.copy();
  }

  variation(step: Step, changes: number): Step {
    this.generator.vary(step, changes, this.scratch);
    return this.scratch.copy();
  }

  private drawWeighted(available: readonly number[]): number {
    const weights = this.plan.actions;
    for (let attempt = 0; attempt < 32; attempt++) {
      const action = available[this.random.index(available.length)];
      if ((this.random.rest >>> 0) * 2 ** -32 < weights[action]) return action;
    }
    let point = this.random.fraction() * available.reduce((sum, action) => sum + weights[action], 0);
    for (const action of available) {
      point -= weights[action];
      if (point < 0) return action;
    }
    return this.random.pick(available);
  }
}

function same(a: readonly number[], b: readonly number[]): boolean {
  return a.length === b.length && a.every((action, index) => action === b[index]);
}
