import { type BatchWeights, type Best, type CorpusEntry, type CorpusUpdate, type Goal, isEdge } from "./batch.ts";
import type { Random } from "./random.ts";
import { type Step, unpack } from "./sequence.ts";
import { ComparisonSites } from "./sites.ts";
import type { KnownWays } from "./ways.ts";

/** A worker's copy of the corpus. It is the same at a version, whichever updates led there. */
export class Replica {
  version = -1;
  weights: BatchWeights | undefined;
  knownFailures: readonly string[] = [];
  knownWays: KnownWays = new Map();
  best: readonly (Best | undefined)[] = [];
  features: Uint32Array[] = [];
  entries = new Map<number, CorpusEntry>();
  /** For each state variable, the actions that have written to it. */
  writers: ReadonlyMap<number, readonly number[]> = new Map();
  readonly goals = new Map<number, Goal>();
  readonly sites = new ComparisonSites();
  /** For each action, the entries that end with it and took a new edge. */
  private examples: (CorpusEntry[] | undefined)[] = [];
  private readonly lastSteps = new WeakMap<CorpusEntry, Step>();

  apply(update: CorpusUpdate): void {
    if (update.complete) {
      this.goals.clear();
      this.sites.clear();
    } else if (update.version !== this.version + 1) {
      throw new RangeError(`Corpus update ${update.version} cannot follow update ${this.version}.`);
    }
    this.version = update.version;
    this.weights = update.weights;
    this.knownFailures = update.knownFailures;
    this.best = update.best;
    this.writers = update.writers ?? this.writers;
    this.knownWays = update.knownWays;
    if (update.allFeatures) this.features = [];
    this.features.push(update.features);
    this.sites.learn(update.sites, update.goals);
    for (const goal of update.goals) this.goals.set(goal.site, goal);
    for (const site of update.sites) this.goals.delete(site);

    const known = this.entries;
    for (const entry of update.entries) known.set(entry.id, entry);
    this.entries = new Map();
    this.examples = Array.from(update.weights.actions, () => undefined);
    for (const id of update.weights.entries) {
      const entry = known.get(id) as CorpusEntry;
      const action = entry.last[0];
      this.entries.set(id, entry);
      if (!entry.features.some(isEdge)) continue;
      this.examples[action] ??= [];
      this.examples[action].push(entry);
    }
  }

  /** An entry whose last call is of this action and succeeded. */
  successOf(action: number, random: Random): CorpusEntry | undefined {
    return random.pick(this.examples[action]?.filter(({ succeeded }) => succeeded) ?? []);
  }

  /** A call of this action that once did something new. */
  example(action: number, random: Random): Step | undefined {
    const entries = this.examples[action];
    // An action with hardly any branches has little to gain from them.
    const entry = entries?.[random.index(Math.max(3, entries.length))];
    if (entry === undefined) return undefined;
    let step = this.lastSteps.get(entry);
    if (step === undefined) {
      step = unpack(entry.last)[0];
      this.lastSteps.set(entry, step);
    }
    return step;
  }
}

/** An index drawn by cumulative weights; -1 if they are all zero. */
export function drawIndex(cumulative: Float64Array, random: Random): number {
  let high = cumulative.length - 1;
  if (high < 0 || cumulative[high] === 0) return -1;
  const point = random.fraction() * cumulative[high];
  let low = 0;
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (cumulative[middle] > point) high = middle;
    else low = middle + 1;
  }
  return low;
}
