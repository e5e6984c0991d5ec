/**
 * Takes other ways to the calls that run a mutant. A `+=` that becomes `=`, or a reset that is dropped, shows only after
 * some call that the tests never make first. Each detour that still leads to the mutant is kept, so detours add up.
 */

import { rangeOf, type Value } from "../../search/codec.ts";
import type { Random } from "../../search/random.ts";
import { Step } from "../../search/sequence.ts";
import { type Call, type StepResult, Verdict } from "../../search/target.ts";
import { spread } from "../../support/spread.ts";
import { changed, DAY, delayed, kindOf, type Leaf, leavesOf, sentBy } from "./arguments.ts";
import { Found } from "./found.ts";
import { begin, callsByFunction, gapsOf, shifted } from "./known-calls.ts";
import type { DiffSubject } from "./subject.ts";

/** Calls that succeed, and then one that runs the mutant. */
interface Route {
  steps: readonly Step[];
  /** How many detours it has taken. */
  detours: number;
}

const MAX_STARTING_SEQUENCES = 60;
const MAX_ROUTES_PER_KIND = 24;
const MAX_DETOURS = 6;
const MAX_STRETCH = 5;
const MAX_GAPS = 6;
/** Getting to a place in a route costs a replay, so several detours are tried there. */
const TRIES_PER_PLACE = 12;
/** Most of what a call depends on happens shortly before it. */
const NEAR_PLACES = 4;
const FACTORS = [2n, 3n, 10n, 1000n, 10n ** 9n];

class DetourSearch {
  readonly #subject: DiffSubject;
  readonly #random: Random;
  /** By the last call's action and whether it succeeds, so that a rare kind gets as many tries as a common one. */
  readonly #routes = new Map<number, Route[]>();
  /** The known calls of each function that changes state. */
  readonly #known: Step[][];
  /** Runs of calls that succeeded one after another. */
  readonly #stretches: Step[][] = [];
  readonly #leaves = new WeakMap<Step, Leaf[]>();
  /** The calls since set-up that have had an effect. */
  #path: Step[] = [];
  calls = 0;

  constructor(subject: DiffSubject, random: Random, all: readonly Call[][]) {
    this.#subject = subject;
    this.#random = random;
    this.#known = callsByFunction(subject, all);
  }

  get hasRoutes(): boolean {
    return this.#routes.size > 0 && this.#known.length > 0;
  }

  learn(sequence: readonly Call[]): void {
    this.#replay([]);
    for (const call of sequence) this.#follow(Step.from(this.#subject.actions, call), 0);
    if (this.#path.length > 0) this.#stretches.push(this.#path);
  }

  visit(): void {
    const [subject, random] = [this.#subject, this.#random];
    const kinds = [...this.#routes].flatMap(([kind, routes]) => (kind & 1 ? [routes, routes, routes] : [routes]));
    const { steps, detours } = random.pick(random.pick(kinds));
    const reach = random.chance(0.7) ? Math.min(steps.length, NEAR_PLACES) : steps.length;
    const place = steps.length - 1 - random.index(1 + random.index(reach));
    this.#replay(steps.slice(0, place));
    const [mark, { length }] = [subject.mark(), this.#path];
    for (let tries = 0; tries < TRIES_PER_PLACE; tries++) {
      const isInserted = random.chance(0.7);
      const detour = isInserted ? this.#insertion(steps) : [this.#varied(steps[place], steps)];
      const rest = steps.slice(isInserted ? place : place + 1);
      for (const step of detour.slice(0, rest.length > 0 ? undefined : -1)) this.#run(step, false);
      if (this.#path.length > length || rest.length === 0) {
        for (const step of rest.slice(0, -1)) this.#run(step, false);
        this.#follow(rest.at(-1) ?? detour[0], detours + 1);
      }
      subject.rewind(mark);
      this.#path.length = length;
    }
  }

  #replay(steps: readonly Step[]): void {
    begin(this.#subject);
    this.#path = [];
    for (const step of steps) this.#run(step, false);
  }

  #run(call: Call, probe: boolean): StepResult {
    const subject = this.#subject;
    const step = call instanceof Step ? call : Step.from(subject.actions, call);
    const result = subject.run(step, probe);
    this.calls++;
    if (result.failures.length > 0) throw new Found([...this.#path, step]);
    if (result.verdict === Verdict.Success && !subject.isView(step.action)) this.#path.push(step);
    return result;
  }

  /** Makes the call. If it runs the mutant, that is a route, on which the mutant's boundary may be within reach. */
  #follow(step: Step, detours: number): void {
    const [subject, random] = [this.#subject, this.#random];
    const [before, steps] = [subject.mark(), [...this.#path, step]];
    const result = this.#run(step, detours > 0 && random.chance(0.1));
    if (!subject.hasAskedMutant) return;
    if (detours <= MAX_DETOURS && steps.length < subject.sequenceLength - MAX_STRETCH) {
      const kind = 2 * step.action + Number(result.verdict === Verdict.Success);
      const routes = this.#routes.get(kind) ?? [];
      this.#routes.set(kind, routes);
      // The first half stays, since a long chain of detours mostly ends in a state where little works.
      const half = MAX_ROUTES_PER_KIND / 2;
      routes[routes.length < MAX_ROUTES_PER_KIND ? routes.length : half + random.index(half)] = { steps, detours };
    }
    for (const gap of gapsOf(subject, result).slice(0, MAX_GAPS)) {
      for (const call of shifted(subject, step, gap)) {
        subject.rewind(before);
        this.#path.length = steps.length - 1;
        this.#run(call, false);
      }
    }
  }

  #leavesOf(step: Step): Leaf[] {
    const leaves = this.#leaves.get(step) ?? leavesOf(this.#subject.actions, step);
    this.#leaves.set(step, leaves);
    return leaves;
  }

  /** A value of the leaf's kind from one of the steps, or from any known call. Addresses are also those of contracts. */
  #alike(leaf: Leaf, steps: readonly Step[]): Value {
    const random = this.#random;
    const kind = kindOf(leaf);
    if (kind === "address" && random.chance(0.3)) return random.pick(this.#subject.accounts);
    const sources = random.chance(0.8) ? steps : random.pick(this.#known);
    const alike = this.#leavesOf(random.pick(sources)).filter((other) => kind && kindOf(other) === kind);
    return alike.length > 0 ? random.pick(alike)[1] : leaf[1];
  }

  #insertion(route: readonly Step[]): Step[] {
    const random = this.#random;
    if (random.chance(0.6) || this.#stretches.length === 0) {
      const step = random.pick(random.pick(this.#known));
      return [random.chance(0.25) ? step : this.#varied(step, route)];
    }
    const source = random.chance(0.5) ? route : random.pick(this.#stretches);
    const start = random.index(source.length);
    const stretch = source.slice(start, start + 1 + random.index(MAX_STRETCH));
    if (random.chance(0.3)) return stretch.map((step) => delayed(this.#subject.actions, step));
    return random.chance(0.3) ? stretch : this.#renamed(stretch, route);
  }

  /** The same calls for another account, pool or id: one value is replaced wherever it stands. */
  #renamed(stretch: readonly Step[], route: readonly Step[]): Step[] {
    const [{ actions, accounts, senderCount }, random] = [this.#subject, this.#random];
    const leaves = this.#leavesOf(random.pick(stretch));
    const leaf = leaves.length > 0 && random.chance(0.6) ? random.pick(leaves) : undefined;
    const kind = leaf ? kindOf(leaf) : "address";
    const from = leaf ? leaf[1] : accounts[random.pick(stretch).words[0]];
    const to = leaf ? this.#otherValue(leaf, route) : accounts[random.index(senderCount)];
    const sender = accounts.indexOf(to as bigint);
    return stretch.map((step) => {
      const same = this.#leavesOf(step).filter((one) => kind && kindOf(one) === kind && `${one[1]}` === `${from}`);
      const renamed = changed(
        actions,
        step,
        same.map(([place]) => [place, to]),
      );
      return accounts[step.words[0]] === from && sender >= 0 && sender < senderCount
        ? sentBy(renamed, sender)
        : renamed;
    });
  }

  #otherValue(leaf: Leaf, route: readonly Step[]): Value {
    const random = this.#random;
    const [{ param }, value] = leaf;
    if (typeof value !== "bigint" || param.kind === "address") return this.#alike(leaf, route);
    const [min, max] = rangeOf(param);
    const factor = random.pick(FACTORS);
    const other = random.pick([
      this.#alike(leaf, route) as bigint,
      BigInt(random.index(3)),
      value + 1n,
      value * factor,
      value / factor,
      (value * BigInt(random.index(1024))) / 1024n,
    ]);
    return other >= min && other <= max ? other : value;
  }

  /** Changes one argument, or gives most of them the route's own values. The sender and the delay may change too. */
  #varied(step: Step, route: readonly Step[]): Step {
    const [{ actions, senderCount }, random] = [this.#subject, this.#random];
    const leaves = this.#leavesOf(step);
    const one = leaves.length > 0 && random.chance(0.6) ? random.pick(leaves) : undefined;
    const changes: Leaf[] = one
      ? [[one[0], this.#otherValue(one, route)]]
      : leaves.flatMap((leaf): Leaf[] => (random.chance(0.5) ? [[leaf[0], this.#alike(leaf, route)]] : []));
    let varied = changed(actions, step, changes);
    if (random.chance(0.15)) varied = delayed(actions, varied, DAY * random.pick([0n, 1n, 30n, 365n]));
    if (random.chance(0.7)) return varied;
    return sentBy(varied, random.chance(0.6) ? random.pick(route).words[0] : random.index(senderCount));
  }
}

/** Makes about `budget` calls. `reaching` are those of all known sequences that run the mutant. */
export function fromDetours(
  subject: DiffSubject,
  reaching: readonly Call[][],
  all: readonly Call[][],
  random: Random,
  budget: number,
): Call[] | undefined {
  const search = new DetourSearch(subject, random, all);
  try {
    for (const sequence of spread(reaching, MAX_STARTING_SEQUENCES)) search.learn(sequence);
    for (const sequence of spread(all, MAX_STARTING_SEQUENCES)) search.learn(sequence);
    for (const end = search.calls + budget; search.hasRoutes && search.calls < end; ) search.visit();
    return undefined;
  } catch (thrown) {
    if (thrown instanceof Found) return thrown.calls;
    throw thrown;
  }
}
