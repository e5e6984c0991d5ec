/** Learns the rules of every function from calls of it, and learns again from calls that broke a rule. */

import { spread } from "../../support/spread.ts";
import type { RecordedStep } from "../../targets/recording/steps.ts";
import { ErrorsAndEvents } from "../../targets/spec/onchain/errors-and-events.ts";
import type { DraftCallee, DraftHandler, DraftRules, IssuedIds, Named } from "../draft.ts";
import type { Started } from "../start.ts";
import { type DraftTerm, Evaluator } from "../terms.ts";
import { type GuardContext, learnGuards, type SampleTable } from "./guards.ts";
import { Pools } from "./pools.ts";
import { Reads } from "./reads.ts";
import { type CallSample, Sampler } from "./sampler.ts";
import { learnWrites, type WriteContext } from "./writes.ts";

/** For each function, in each of the two rounds of sampling. A system with many functions gets fewer. */
const CALLS_PER_FUNCTION = 600;
const MAX_CALLS_PER_ROUND = 15_000;
const MIN_CALLS_PER_FUNCTION = 160;
const MAX_TESTS = 200;
/** For learning guards, and for learning writes. The latest are always among them, as they may have broken a rule. */
const MAX_REVERTS = 600;
const MAX_SUCCESSES = 150;
const MIN_SAMPLES_OF_A_KIND = 8;
/** Calls around each one that broke a rule. */
const CALLS_PER_REFUTATION = 48;
/** To say that a function must succeed, it must have been seen to, often. */
const MIN_SUCCESSES_TO_INSIST = 40;
const FAVOURED_WEIGHT = 4;
const INITIALIZER = /^_*(re)?init(iali[sz]e)?(?![a-z])/i;

export class Learner {
  readonly #pools: Pools;
  readonly #sampler: Sampler;
  readonly #context: GuardContext & WriteContext;
  readonly #rules = new Map<DraftCallee, DraftRules>();
  readonly #narrowed = new Set<DraftCallee>();
  /** Calls that a search found to break a rule, and those around them. */
  readonly #refuting = new Set<CallSample>();

  constructor({ chain, start, tests, setUpSteps }: Started) {
    const pools = new Pools(chain, start, [...tests.flat(), ...setUpSteps]);
    const sampler = new Sampler(chain, pools, start.accounts);
    const evaluator = new Evaluator(chain);
    const reads = new Reads(chain, start, sampler, evaluator);
    const { enums } = reads;
    const literals = new Set(chain.build.literals.numbers.map(BigInt));
    this.#pools = pools;
    this.#sampler = sampler;
    this.#context = {
      chain,
      start,
      sampler,
      evaluator,
      reads,
      enums,
      literals,
      alternatives: pools.alternatives,
      errors: new ErrorsAndEvents(chain, enums),
    };

    const { callees } = pools;
    const count = Math.max(MIN_CALLS_PER_FUNCTION, Math.min(CALLS_PER_FUNCTION, MAX_CALLS_PER_ROUND / callees.length));
    for (const steps of spread(tests, MAX_TESTS)) sampler.follow(steps);
    sampler.explore(count);
    sampler.tryContracts(start.contracts);
    const numbers = new Map(
      callees.map((callee) => [callee, reads.termsOf(callee).filter(({ sort }) => sort === "number")]),
    );
    sampler.boundaries = (callee, call) => [
      ...(numbers.get(callee) ?? []).flatMap((term) => evaluator.valueOf(term, call) ?? []),
      ...spread([...literals], 32),
    ];
    sampler.explore(count);
    for (const callee of callees) this.#learn(callee);
  }

  get callers(): Named[] {
    return this.#sampler.callers;
  }

  get ids(): IssuedIds[] {
    return this.#pools.ids.filter(({ sources }) => sources.size > 0);
  }

  /** The mean gas of a call, by which the searches are sized. */
  get gasPerCall(): number {
    const all = [...this.#sampler.samples.values()].flat();
    return all.reduce((sum, { gas }) => sum + Math.min(gas, 2_000_000), 0) / Math.max(1, all.length);
  }

  handlers(): DraftHandler[] {
    return this.#pools.callees.map((callee) => ({ ...callee, rules: this.#rules.get(callee) as DraftRules }));
  }

  /** Takes in the sequences that a search has kept. They reach states and outcomes that chance does not. */
  study(sequences: readonly RecordedStep[][]): void {
    for (const steps of sequences) this.#sampler.follow(steps);
    this.#sampler.explore(MIN_CALLS_PER_FUNCTION);
    for (const callee of this.#pools.callees) this.#learn(callee);
  }

  /** Takes in a sequence whose last call broke a rule of that handler. */
  refute(label: string, steps: readonly RecordedStep[]): void {
    const callee = this.#calleeOf(label);
    const samples = this.#sampler.samples.get(callee) as CallSample[];
    const known = samples.length;
    this.#sampler.follow(steps);
    const last = samples.slice(known).at(-1);
    for (let turn = 0; last && turn < CALLS_PER_REFUTATION; turn += 4) this.#sampler.vary(callee, last, 4);
    for (const sample of samples.slice(known)) this.#refuting.add(sample);
    this.#learn(callee);
  }

  /** Gives a handler that a search could not make succeed arguments that are known to work. Returns whether there are any. */
  narrow(label: string): boolean {
    const callee = this.#calleeOf(label);
    const successes = this.#sampler.successesOf(callee);
    if (!this.#pools.examples.get(callee)?.length && successes.length === 0) return false;
    if (this.#narrowed.has(callee)) return false;
    this.#narrowed.add(callee);
    this.#pools.narrow(callee, successes);
    this.#sampler.explore(MIN_CALLS_PER_FUNCTION, [callee]);
    this.#learn(callee);
    return true;
  }

  /** Gives more of the calls to a handler that can succeed, and seldom does. */
  favour(label: string): void {
    const callee = this.#calleeOf(label);
    if (callee.weight === 1 && this.#sampler.successesOf(callee).length > 0) callee.weight = FAVOURED_WEIGHT;
  }

  #calleeOf(label: string): DraftCallee {
    return this.#pools.callees.find((callee) => callee.label === label) as DraftCallee;
  }

  /** A rare outcome is kept whole, and a common one thinned. */
  #someOf(samples: readonly CallSample[], count: number): CallSample[] {
    const kindOf = ({ revert, writes }: CallSample): string | number => revert?.site ?? writes;
    const kinds = [...new Set(samples.map(kindOf))];
    const share = Math.max(MIN_SAMPLES_OF_A_KIND, Math.ceil(count / kinds.length));
    const alike = kinds.map((kind) => samples.filter((sample) => kindOf(sample) === kind));
    const chosen = new Set(alike.flatMap((group) => spread(group, share)));
    return samples.filter((sample) => chosen.has(sample) || this.#refuting.has(sample));
  }

  #learn(callee: DraftCallee): void {
    const { sampler, reads, errors } = this.#context;
    const all = sampler.samples.get(callee) ?? [];
    const successes = sampler.successesOf(callee);
    const rules: DraftRules = {
      guards: [],
      isComplete: false,
      changes: undefined,
      effects: [],
      calls: all.length,
      successes: successes.length,
    };
    this.#rules.set(callee, rules);
    if (successes.length === 0) {
      const counts = new Map<string, number>();
      for (const { revert } of all) {
        const { error = "" } = revert ? errors.refusal(revert.status, revert.output) : {};
        counts.set(error, (counts.get(error) ?? 0) + 1);
      }
      rules.usualError = [...counts].sort((a, b) => b[1] - a[1])[0]?.[0];
      const isDecoded = counts.size === 1 && this.#context.chain.decoder.error(all[0].revert?.output as Uint8Array);
      if (INITIALIZER.test(callee.item.name)) rules.refusal = isDecoded ? rules.usualError : "*";
      if (rules.refusal) return;
    }
    const isAmong = (all: readonly Named[]): boolean =>
      successes.some(({ caller }) => all.some(({ address }) => address === caller));
    rules.needsContract = !isAmong(this.#context.start.accounts) && isAmong(sampler.callers);
    if (!callee.contract.isUnderTest) return;

    const reverts = all.filter(({ revert }) => revert);
    const kept = new Set([...this.#someOf(reverts, MAX_REVERTS), ...this.#someOf(successes, 2 * MAX_SUCCESSES)]);
    const table = this.#tableOf(
      callee,
      all.filter((sample) => kept.has(sample)),
      reads.termsOf(callee),
    );
    const { guards, isComplete } = learnGuards(table, this.#context);
    rules.guards = guards;
    rules.isComplete = isComplete && successes.length >= MIN_SUCCESSES_TO_INSIST;
    if (successes.length === 0) return;
    Object.assign(
      rules,
      learnWrites(callee, this.#someOf(successes, MAX_SUCCESSES), [...table.columns.keys()], this.#context),
    );
  }

  /** A term that has no value in some call would stop the spec there, so it is left out. */
  #tableOf(callee: DraftCallee, samples: readonly CallSample[], terms: readonly DraftTerm[]): SampleTable {
    const { sampler, evaluator } = this.#context;
    const columns = new Map(terms.map((term): [DraftTerm, bigint[]] => [term, []]));
    for (const [index, sample] of samples.entries()) {
      const isSameState = sample.state === samples[index - 1]?.state;
      if (!isSameState) sampler.enter(sample.state);
      for (const [term, column] of columns) {
        const value = isSameState && term.kind === "view" ? column[index - 1] : evaluator.valueOf(term, sample);
        if (value === undefined) columns.delete(term);
        else column.push(value);
      }
    }
    return { samples, columns, comparedIn: (index) => sampler.comparedIn(callee, samples[index]) };
  }
}
