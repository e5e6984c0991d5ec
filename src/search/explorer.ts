/** What the strategies share: the session, and the ways to draw an entry, a goal or a call. */

import { onFirstUse } from "../support/lazy.ts";
import { type BatchWeights, type CorpusEntry, type Goal, Strategy } from "./batch.ts";
import { decodeValues, encodeValues } from "./codec.ts";
import { Random } from "./random.ts";
import { drawIndex, Replica } from "./replica.ts";
import { NO_CALLS, Step, unpack } from "./sequence.ts";
import { Session } from "./session.ts";
import { hasStructure, Reshaper, takesShape } from "./structure/reshaper.ts";
import { takesUnguessable } from "./structure/tuples.ts";
import { COMPARISON_STRIDE, type Comparisons, type KnownTuple, type Target } from "./target.ts";
import { POOL, STRUCTURE, WALK } from "./tuning.ts";
import { CallGenerator } from "./values/generator.ts";
import { isDelay } from "./values/shape.ts";

export class Explorer {
  readonly target: Target;
  readonly random = new Random();
  readonly corpus = new Replica();
  readonly generator: CallGenerator;
  readonly session: Session;
  readonly setUpTuples: () => readonly KnownTuple[];
  private readonly reshaper: Reshaper;
  private readonly isStructured: readonly boolean[];
  private readonly isShaped: readonly boolean[];
  private readonly isUnguessable: readonly boolean[];
  /** Some action takes a hash, bytes, an array or a struct. */
  readonly takesUnguessable: boolean;
  private readonly scratch = new Step(0, NO_CALLS);
  /** The few actions that this sequence keeps to, drawn from `swarmSource`. */
  private readonly swarm = new Int32Array(WALK.maxSwarm);
  private swarmSize = 0;
  private swarmSource: readonly number[] | undefined;
  /** The chance in 256 that a call varies one from the corpus. */
  private exampleChance = 0;
  /** The batch's own entries, newest last, each with the turns that it has left. */
  private fresh: { entry: CorpusEntry; turns: number }[] = [];
  private entriesSeen = 0;
  private heldEntries = new Uint32Array(0);

  constructor(target: Target) {
    this.target = target;
    this.generator = new CallGenerator(target.actions, this.random, target.dictionary());
    this.reshaper = new Reshaper(this.random, this.generator);
    this.isStructured = target.actions.map(({ params }) => hasStructure(params));
    this.isShaped = target.actions.map(({ params }) => takesShape(params));
    this.isUnguessable = target.actions.map(({ params }) => takesUnguessable(params));
    this.takesUnguessable = this.isUnguessable.includes(true);
    this.setUpTuples = onFirstUse(() => target.setUpTuples?.() ?? []);
    this.session = new Session(target, this.corpus.sites, this.generator.scalars, this.random);
  }

  get weights(): BatchWeights {
    return this.corpus.weights as BatchWeights;
  }

  beginBatch(): void {
    this.fresh = [];
    this.entriesSeen = 0;
  }

  /** Starts a sequence, in a style of its own, from an entry or from set-up. */
  start(entry: CorpusEntry | undefined): void {
    this.session.start(entry);
    this.generator.scalars.beginSequence(entry?.hints);
    const coins = this.random.bits();
    const swarms = (coins & 1) === 0 && this.session.room > 2;
    this.swarmSize = swarms ? 2 + this.random.index(1 + this.random.index(WALK.maxSwarm - 1)) : 0;
    this.swarmSource = undefined;
    this.exampleChance = WALK.exampleChances[(coins >>> 1) & 3];
  }

  /** An entry that can be extended: one of the batch's own while they have turns left, or one from the pool. */
  drawEntry(): CorpusEntry | undefined {
    const { entries, pickedEntries } = this.session.report;
    for (; this.entriesSeen < entries.length; this.entriesSeen++) {
      const entry = entries[this.entriesSeen];
      const turns = entry.strategy >= Strategy.Flip ? POOL.turnsForGuidedFind : POOL.turnsForPlainFind;
      if (entry.state !== undefined) this.fresh.push({ entry, turns });
    }
    const index = drawIndex(this.weights.entryWeights, this.random);
    if (this.fresh.length > 0 && (index < 0 || this.random.chance(POOL.ownFindChance))) {
      const newest = this.fresh[this.fresh.length - 1];
      if (--newest.turns === 0) this.fresh.pop();
      return newest.entry;
    }
    if (index < 0) return undefined;
    pickedEntries.push(this.weights.entries[index]);
    return this.corpus.entries.get(this.weights.entries[index]);
  }

  /** The index in the weights of a goal that is still unmet, or -1. */
  drawGoal(weights: Float64Array): number {
    for (let attempt = 0; attempt < 8; attempt++) {
      const index = drawIndex(weights, this.random);
      if (index < 0 || !this.corpus.sites.has(this.weights.goals[index])) return index;
    }
    return -1;
  }

  /** The goal with the closest sequence so far, the batch's own included. */
  goalAt(site: number): Goal {
    return (this.corpus.sites.goals.get(site) ?? this.corpus.goals.get(site)) as Goal;
  }

  /** Returns -1 if nothing can run. */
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
    if (this.isUnguessable[action] && this.random.chance(WALK.repeatChance) && this.repeat(action, into)) return;
    const varies = (this.random.rest & 255) < this.exampleChance;
    const example = varies ? this.corpus.example(action, this.random) : undefined;
    if (example !== undefined) this.vary(example, into);
    else {
      this.generator.generate(action, into);
      if (this.isShaped[action] && this.random.chance(STRUCTURE.shapeChance)) {
        const { params } = this.target.actions[action];
        const values = decodeValues(params, into.words);
        this.reshaper.shape(params, values, this.session.signs[action] === 1);
        into.assign(action, encodeValues(params, values));
      }
    }
  }

  /** Writes the sequence's last call of this action again, perhaps from another sender. Returns false if it has none. */
  private repeat(action: number, into: Step): boolean {
    const { path, length, origin } = this.session;
    const isSame = (step: Step, index: number): boolean => index < length && step.action === action;
    const earlier = path.findLast(isSame) ?? (origin?.last[0] === action ? unpack(origin.last)[0] : undefined);
    if (earlier === undefined) return false;
    const { params } = this.target.actions[action];
    this.generator.scalars.beginCall(this.random.bits());
    const values = decodeValues(params, earlier.words).map((value, index) => {
      const isRedrawn = params[index].role === "sender" ? this.random.chance(0.5) : isDelay(params[index]);
      return isRedrawn ? this.generator.drawValue(params[index]) : value;
    });
    into.assign(action, encodeValues(params, values));
    return true;
  }

  /** Writes a variation of a step into a scratch step. */
  vary(step: Step, into: Step): void {
    if (this.isStructured[step.action] && this.random.chance(STRUCTURE.mutateChance)) {
      const { params } = this.target.actions[step.action];
      const values = decodeValues(params, step.words);
      if (this.reshaper.mutate(params, values)) {
        into.assign(step.action, encodeValues(params, values));
        return;
      }
    }
    this.generator.vary(step, WALK.changesPerVariation, into);
  }

  /** A copy that lasts until the next one. Logs are long, and a new array for each would keep the collector busy. */
  holdLog({ entries, count }: Comparisons): Comparisons {
    const size = count * COMPARISON_STRIDE;
    if (this.heldEntries.length < size) this.heldEntries = new Uint32Array(2 * size);
    this.heldEntries.set(entries.subarray(0, size));
    return { entries: this.heldEntries, count };
  }

  /** A call that is the caller's to keep. */
  newStep(action: number): Step {
    this.writeCall(action, this.scratch);
    return this.scratch.copy();
  }

  variation(step: Step): Step {
    this.vary(step, this.scratch);
    return this.scratch.copy();
  }

  private drawWeighted(available: readonly number[]): number {
    const weights = this.weights.actions;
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
