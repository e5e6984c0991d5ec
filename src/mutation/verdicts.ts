/**
 * Decides the order of the work, cheapest first. Judges take turns, and each tries the mutants that reach it and are
 * still alive, so every thread keeps one warm engine busy and the first killer of a mutant is always the same.
 */

import type { ExploredSystem, MutantComparison, Witness } from "./differences.ts";
import type { Baseline, MutantBuild, Suite } from "./judge.ts";
import type { MutantTrial } from "./trials.ts";
import type { Task, Workers } from "./workers.ts";

/** What is known of one mutant so far. */
export interface Standing extends MutantBuild {
  /** Unique in the run. */
  id: number;
  isRelayed: boolean;
  /** The judges that run it, by index. */
  judges: Set<number>;
  /** Those whose set-up it may change. */
  setUps: Set<number>;
  killers: string[];
  witness?: Witness;
  /** A search for a difference has made calls that run it. */
  isCompared: boolean;
  /** Direct calls to the contracts have run it, whether or not the suite does. */
  isExplored?: boolean;
}

export interface SearchBudget {
  /** For all searches together. Default: a few rounds for each mutant. */
  calls?: number;
  seconds?: number;
}

export interface StageProgress {
  stage: string;
  done: number;
  /** The stage's jobs, as far as they are known. It shrinks as mutants die. */
  total: number;
  killed: number;
}

export interface VerdictOptions {
  budget: SearchBudget;
  signal?: AbortSignal;
  onProgress?(progress: StageProgress): void;
}

/** Each open mutant gets this many calls from each search in the first round, and more in each later one. */
const FIRST_ROUND_CALLS = 500;
const ROUND_GROWTH = 5;
const DEFAULT_ROUNDS = 3;
const DEFAULT_CALLS = 1_000_000;
const LAST_ROUND = { calls: 60_000, budget: 600_000 };
const PREMISES = { calls: 15_000, budget: 300_000 };
/** A search cannot be interrupted from outside, so none is longer than this. */
const MAX_SEARCH_CALLS = 100_000;
const EXPLORATION_CALLS = 20_000;
const EARLY_EXPLORATION_CALLS = 2000;
const MAX_SYSTEMS_PER_MUTANT = 2;

function costOf({ runs }: Baseline): number {
  return runs.reduce((sum, { cost }) => sum + cost, 0) / Math.max(1, runs.length);
}

export class Verdicts {
  /** The unit tests, cases and corpora have judged every mutant. */
  hasTested = false;
  /** What the searches were given. */
  calls = 0;
  /** By the judge whose set-up they have. */
  readonly systems = new Map<number, ExploredSystem>();
  /** Checks that a search broke without any mutant. */
  readonly unsound = new Set<string>();
  /** Kills that were only looked for because the check had no other. */
  readonly laterKills: [check: string, id: number][] = [];
  readonly #suite: Suite;
  readonly #baselines: readonly Baseline[];
  readonly #standings: readonly Standing[];
  readonly #workers: Workers;
  readonly #options: VerdictOptions;
  /** Indexes of the judges, the cheapest first. */
  readonly #order: number[];
  #deadline = Number.POSITIVE_INFINITY;

  constructor(
    suite: Suite,
    baselines: readonly Baseline[],
    standings: readonly Standing[],
    workers: Workers,
    options: VerdictOptions,
  ) {
    this.#suite = suite;
    this.#baselines = baselines;
    this.#standings = standings;
    this.#workers = workers;
    this.#options = options;
    this.#order = [...baselines.keys()].sort((a, b) => costOf(baselines[a]) - costOf(baselines[b]));
    for (const [judge, { setUpAsks, runs, fuzzed }] of baselines.entries()) {
      if (runs.length === 0) continue;
      const asks = new Set([...runs, ...fuzzed].flatMap((run) => [...run.asks]));
      for (const standing of standings) {
        const { rebuild, switch: id } = standing;
        const isInSetUp = rebuild === undefined ? setUpAsks.has(id) : standing.judges.has(judge);
        if (isInSetUp) standing.setUps.add(judge);
        if (isInSetUp || asks.has(id)) standing.judges.add(judge);
      }
    }
  }

  readonly #stopped = (): boolean => this.#options.signal?.aborted === true || performance.now() > this.#deadline;

  get #alive(): Standing[] {
    return this.#standings.filter(({ killers, judges }) => killers.length === 0 && judges.size > 0);
  }

  async reach(): Promise<void> {
    await this.#tryAll("replay", "Running the tests");
    await this.#tryAll("fuzz", "Fuzzing the tests");
    this.hasTested = !this.#stopped();
    const { calls, seconds } = this.#options.budget;
    if (seconds !== undefined) this.#deadline = performance.now() + 1000 * seconds;
    const candidates = new Map<Standing, ExploredSystem[]>();
    if (calls !== 0) await this.#search(candidates);
    this.#deadline = Number.POSITIVE_INFINITY;
    await this.#tryPremises(candidates);
    await this.#retryIdleChecks();
  }

  #progress(stage: string, done: number, total: number): void {
    const killed = this.#standings.filter(({ killers }) => killers.length > 0).length;
    this.#options.onProgress?.({ stage, done, total, killed });
  }

  #defendants(stage: MutantTrial["stage"], judge: number): Standing[] {
    const { fuzzed } = this.#baselines[judge];
    if (stage === "search" && this.#suite.judges[judge].kind !== "properties") return [];
    return this.#alive.filter(({ judges, setUps, switch: id }) => {
      if (stage !== "fuzz") return judges.has(judge);
      return fuzzed.some(({ asks }) => setUps.has(judge) || asks.has(id));
    });
  }

  async #tryAll(
    stage: MutantTrial["stage"],
    title: string,
    search?: Pick<MutantTrial, "calls" | "round">,
  ): Promise<void> {
    let done = 0;
    for (const [turn, judge] of this.#order.entries()) {
      const total = this.#order.slice(turn).reduce((sum, later) => sum + this.#defendants(stage, later).length, done);
      const tasks = this.#defendants(stage, judge).map((standing): Task<"trial"> => {
        const { id, switch: on, rebuild, setUps } = standing;
        const baseline = this.#baselines[judge];
        return {
          key: `${stage} ${judge} ${id} ${search?.round} ${search?.calls}`,
          input: { stage, judge, baseline, switch: on, rebuild, changesSetUp: setUps.has(judge), ...search },
          onResult: ({ killers, hasSameSetUp, unsound = [] }) => {
            standing.killers = killers;
            if (hasSameSetUp) setUps.delete(judge);
            for (const check of unsound) this.unsound.add(check);
            this.#progress(title, ++done, total);
          },
        };
      });
      this.calls += tasks.length * (search?.calls ?? 0);
      await this.#workers.run("trial", tasks, this.#stopped);
    }
  }

  async #search(candidates: Map<Standing, ExploredSystem[]>): Promise<void> {
    const { calls: given, seconds } = this.#options.budget;
    const isDefault = given === undefined && seconds === undefined;
    const budget = given ?? (isDefault ? DEFAULT_CALLS : Number.POSITIVE_INFINITY);
    const comparisonsLeft = (): number => this.#comparisonsIn(candidates);
    for (let round = 0; !this.#stopped() && !(isDefault && round === DEFAULT_ROUNDS); round++) {
      // What the first round leaves open may differ only before set-up has initialized or seeded the contracts.
      if (round < 2) await this.#explore(candidates, budget - this.calls, round === 1);
      const searches = this.#order.reduce(
        (sum, judge) => sum + this.#defendants("search", judge).length,
        comparisonsLeft(),
      );
      const wanted = Math.min(MAX_SEARCH_CALLS, FIRST_ROUND_CALLS * ROUND_GROWTH ** round);
      const calls = Math.min(wanted, Math.floor((budget - this.calls) / searches));
      if (searches === 0 || (calls < FIRST_ROUND_CALLS && round > 0)) break;
      await this.#tryAll("search", `Searching, round ${round + 1}`, { calls, round });
      await this.#compareAll(candidates, { calls, round });
    }
    if (!isDefault) return;
    // The few that are left will count as equivalent, so they are worth a long search.
    const calls = Math.min(LAST_ROUND.calls, Math.floor(LAST_ROUND.budget / comparisonsLeft()));
    await this.#compareAll(candidates, { calls, round: DEFAULT_ROUNDS });
  }

  #comparisonsIn(candidates: ReadonlyMap<Standing, ExploredSystem[]>): number {
    return this.#alive.reduce((sum, one) => sum + (one.witness ? 0 : (candidates.get(one)?.length ?? 0)), 0);
  }

  /** Whatever the budget, no mutant counts as equivalent before this. */
  async #tryPremises(all: ReadonlyMap<Standing, ExploredSystem[]>): Promise<void> {
    const candidates = new Map([...all].map(([one, systems]) => [one, systems.filter(({ isEarly }) => !isEarly)]));
    const calls = Math.min(PREMISES.calls, Math.floor(PREMISES.budget / this.#comparisonsIn(candidates)));
    await this.#compareAll(candidates, { calls, round: 0, isLastResort: true });
  }

  /** Adds to the systems in which each open mutant is to be compared, the likeliest first. */
  async #explore(candidates: Map<Standing, ExploredSystem[]>, budget: number, isEarly: boolean): Promise<void> {
    const alive = this.#alive.filter(({ witness }) => !witness);
    const systems = new Map<number, ExploredSystem>();
    const groups = new Map<string, number[]>();
    for (const judge of this.#order.filter((index) => alive.some(({ judges }) => judges.has(index)))) {
      const { fingerprint } = this.#baselines[judge];
      groups.set(fingerprint, [...(groups.get(fingerprint) ?? []), judge]);
    }
    const calls = Math.min(isEarly ? EARLY_EXPLORATION_CALLS : EXPLORATION_CALLS, Math.floor(budget / 4 / groups.size));
    const wanted = new Set(alive.map((standing) => standing.switch));
    let done = 0;
    const tasks = [...groups.values()].map(
      (judges): Task<"exploration"> => ({
        input: {
          members: judges.map((judge) => ({ judge, baseline: this.#baselines[judge] })),
          calls,
          wanted,
          isEarly,
        },
        onResult: (system) => {
          if (system) systems.set(system.judge, system);
          if (system && !isEarly) this.systems.set(system.judge, system);
          this.#progress("Learning how the contracts are called", ++done, groups.size);
        },
      }),
    );
    if (tasks.length > 0) this.calls += tasks.length * calls;
    await this.#workers.run("exploration", tasks, this.#stopped);

    const asked = new Set([...systems.values()].flatMap(({ sequences }) => sequences.flatMap(({ asks }) => [...asks])));
    for (const standing of this.#standings) standing.isExplored ||= asked.has(standing.switch);

    const candidatesOf = ({ switch: id, rebuild, judges }: Standing): ExploredSystem[] => {
      const ranked = [...groups.values()].flatMap((members) => {
        const system = systems.get(members[0]);
        if (!system || (rebuild !== undefined && !judges.has(system.judge))) return [];
        const asking = system.sequences.filter(({ asks }) => asks.has(id)).length;
        return asking > 0 || (!isEarly && (system.setUpAsks.has(id) || rebuild !== undefined))
          ? { system, asking }
          : [];
      });
      return ranked
        .sort((a, b) => b.asking - a.asking)
        .slice(0, MAX_SYSTEMS_PER_MUTANT)
        .map(({ system }) => system);
    };
    for (const standing of alive)
      candidates.set(standing, [...(candidates.get(standing) ?? []), ...candidatesOf(standing)]);
  }

  async #compareAll(
    candidates: Map<Standing, ExploredSystem[]>,
    search: Pick<MutantComparison, "calls" | "round" | "isLastResort">,
  ): Promise<void> {
    const openIn = (system: ExploredSystem): Standing[] =>
      this.#alive.filter((standing) => !standing.witness && candidates.get(standing)?.includes(system));
    const systems = [...new Set([...candidates.values()].flat())].sort(
      (a, b) => Number(a.isEarly) - Number(b.isEarly) || a.id - b.id,
    );
    const title = search.isLastResort
      ? "Trying other states and answers"
      : `Comparing the survivors, round ${search.round + 1}`;
    let done = 0;
    for (const [turn, system] of systems.entries()) {
      const total = systems.slice(turn).reduce((sum, later) => sum + openIn(later).length, done);
      const tasks = openIn(system).map((standing): Task<"comparison"> => {
        const { id, switch: on, rebuild, isRelayed } = standing;
        return {
          key: `comparison ${system.id} ${id} ${search.isLastResort ? "premises" : search.round} ${search.calls} ${system.sequences.length}`,
          input: {
            system,
            switch: on,
            rebuild,
            isRelayed,
            changesSetUp: standing.setUps.has(system.judge),
            earlierRounds: search.round - Number(system.isEarly),
            ...search,
          },
          onResult: ({ reached, witness }) => {
            standing.isCompared ||= reached;
            standing.witness = witness;
            this.#progress(title, ++done, total);
          },
        };
      });
      if (!search.isLastResort) this.calls += tasks.length * search.calls;
      await this.#workers.run("comparison", tasks, this.#stopped);
    }
  }

  /** A check whose mutants all fell to earlier ones has not yet shown whether it can kill. */
  async #retryIdleChecks(): Promise<void> {
    const killers = new Set(this.#standings.flatMap((standing) => standing.killers));
    const switches = this.#standings.flatMap((one) =>
      one.killers.length > 0 && one.rebuild === undefined ? one.switch : [],
    );
    let done = 0;
    const tasks = [...this.#baselines.entries()].flatMap(([judge, baseline]): Task<"retrial">[] => {
      const checks = baseline.checks.filter((check) => !killers.has(check));
      const onResult = (kills: [string, number][]): void => {
        this.laterKills.push(...kills);
        this.#progress("Trying the checks that killed nothing", ++done, tasks.length);
      };
      return checks.length > 0 ? [{ input: { judge, baseline, checks, switches }, onResult }] : [];
    });
    await this.#workers.run("retrial", tasks, this.#stopped);
  }
}
