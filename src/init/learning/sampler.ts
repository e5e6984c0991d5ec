/**
 * Calls every function from many states, and keeps each call with its outcome. Half of the calls differ from one that
 * succeeded in only one value, since those are what tell a guard from a coincidence.
 */

import { type Chain, functionCoder, NO_BYTES } from "../../chain/index.ts";
import { type Address, type Outcome, type Snapshot, Status } from "../../evm/index.ts";
import { Random } from "../../search/random.ts";
import { RevertNames } from "../../targets/audit/revert-names.ts";
import { passTime, playStep, type RecordedStep } from "../../targets/recording/steps.ts";
import type { DraftCallee, DraftPool, Input, IssuedIds, Named } from "../draft.ts";
import { greatest, type Invocation, least } from "../terms.ts";
import { type Compared, comparedOf } from "./compared.ts";
import { afterSuccess, type Issued } from "./issuing.ts";
import { invocationOf, type Pools } from "./pools.ts";

export interface CallSample extends Invocation {
  /** The state before it, as a delta from set-up. */
  state: Uint8Array;
  /** Undefined for a success. Reverts of one check have the same site. */
  revert: { site: string; status: Status; output: Uint8Array } | undefined;
  gas: number;
  /** How many writes it made. Successes with other counts have taken other ways. */
  writes: number;
}

const GAS = 30_000_000;
const MAX_STATES = 600;
const CALLS_PER_VISIT = 8;
const WEEK = 604_800n;
/** The most steps from set-up. Long lines of history end up in states where little works. */
const MAX_DEPTH = 25;

export class Sampler {
  readonly samples = new Map<DraftCallee, CallSample[]>();
  /** The contracts among them are there because no account could make some call. */
  readonly callers: Named[];
  /** Numbers near which a function's outcome may turn, given the state: what it reads, and the sources' literals. */
  boundaries: (callee: DraftCallee, call: Invocation) => readonly bigint[] = () => [];
  readonly #chain: Chain;
  readonly #callees: readonly DraftCallee[];
  readonly #examples: ReadonlyMap<DraftCallee, readonly Invocation[]>;
  readonly #base: Snapshot;
  readonly #errors: RevertNames;
  readonly #random = new Random(1n);
  readonly #states: { delta: Uint8Array; depth: number }[] = [];
  readonly #successes = new Map<DraftCallee, CallSample[]>();
  readonly #ids: readonly IssuedIds[];
  readonly #issuedIn = new WeakMap<Uint8Array, Issued>();
  #issued: Issued = new Map();
  #entered: Uint8Array | undefined;
  #enteredAt: Snapshot = 0;

  /** The chain is in the state after set-up. */
  constructor(chain: Chain, { examples, ids }: Pools, accounts: readonly Named[]) {
    this.#ids = ids;
    this.#chain = chain;
    this.#errors = new RevertNames(chain);
    this.#examples = examples;
    this.#callees = [...examples.keys()];
    this.callers = [...accounts];
    this.#base = chain.finishSetUp();
    for (const callee of this.#callees) {
      this.samples.set(callee, []);
      this.#successes.set(callee, []);
    }
    this.#keepState(0);
  }

  successesOf(callee: DraftCallee): readonly CallSample[] {
    return this.#successes.get(callee) ?? [];
  }

  /** Puts the chain into a state. It costs little to ask for the same one again. */
  enter(delta: Uint8Array): void {
    const { state } = this.#chain.evm;
    state.restore(delta === this.#entered ? this.#enteredAt : this.#base);
    this.#issued = this.#issuedIn.get(delta) ?? new Map();
    if (delta === this.#entered) return;
    this.#chain.applyDelta(delta);
    this.#entered = delta;
    this.#enteredAt = state.snapshot();
  }

  send({ contract, item, isReceive }: DraftCallee, { caller, args }: Invocation): Outcome & { data: Uint8Array } {
    const data = isReceive ? NO_BYTES : functionCoder(item).input.encode(args.slice(0, item.inputs.length));
    const value = args[item.inputs.length] as bigint | undefined;
    return { ...this.#chain.evm.call({ from: caller, to: contract.address, data, value, gas: GAS }), data };
  }

  comparedIn(callee: DraftCallee, sample: CallSample): Compared[] {
    const { evm } = this.#chain;
    this.enter(sample.state);
    evm.coverage.clear();
    evm.record({ comparisons: true });
    this.send(callee, sample);
    evm.record({ comparisons: false });
    return comparedOf(evm.coverage);
  }

  /** Plays the steps from set-up. Their calls become samples, and the states on their way are explored from then on. */
  follow(steps: readonly RecordedStep[]): void {
    let { delta } = this.#states[0];
    this.enter(delta);
    for (const [index, step] of steps.entries()) {
      const callee = this.#callees.find((one) => invocationOf(step, one));
      if (callee) this.#try(callee, invocationOf(step, callee) as Invocation, delta);
      else playStep(this.#chain, step);
      if (step.kind === "call" && !step.succeeded) continue;
      delta = this.#keepState(Math.min(index + 1, MAX_DEPTH >> 1));
    }
  }

  /** Makes about `count` calls of each function. */
  explore(count: number, callees: readonly DraftCallee[] = this.#callees): void {
    const random = this.#random;
    for (let made = 0; made < count; made += CALLS_PER_VISIT) {
      for (const callee of callees) {
        const successes = this.successesOf(callee);
        const known = random.chance(0.2) ? (this.samples.get(callee) ?? []) : successes;
        if (known.length > 0 && random.chance(0.6)) this.vary(callee, this.#pick(known), CALLS_PER_VISIT);
        else this.#visit(callee);
      }
    }
  }

  /** Makes calls that differ from the sample in one or two values, mostly in its own state. */
  vary(callee: DraftCallee, sample: CallSample, count: number): void {
    const random = this.#random;
    const from = random.chance(0.25) ? this.#pick(this.#states).delta : sample.state;
    const delta = random.chance(0.4) ? this.#atDeadline(callee, sample, from) : from;
    const depth = this.#states.find((state) => state.delta === from)?.depth ?? MAX_DEPTH >> 1;
    for (let turn = 0; turn < count; turn++) {
      this.enter(delta);
      let call: Invocation = sample;
      if (delta === sample.state || turn > 0) call = this.#changed(callee, call);
      if (random.chance(0.3)) call = this.#changed(callee, call);
      this.#grow(this.#try(callee, call, delta), callee, depth);
    }
  }

  /** Tries each contract as the caller of functions that no account could call. */
  tryContracts(contracts: readonly Named[]): void {
    for (const callee of this.#callees.filter(
      (one) => !this.successesOf(one).some(({ caller }) => this.#isCaller(caller)),
    )) {
      const found = contracts.find(
        ({ address: caller }) =>
          caller !== callee.contract.address &&
          Array.from({ length: CALLS_PER_VISIT }).some((_, turn) => {
            const known = this.successesOf(callee).find((sample) => sample.caller === caller);
            this.enter(known?.state ?? this.#pick(this.#states).delta);
            const args = (turn === 0 && known?.args) || callee.inputs.map(({ pool }) => this.#draw(pool, []));
            return this.send(callee, { caller, args }).status === Status.Success;
          }),
      );
      if (found && !this.#isCaller(found.address)) this.callers.push(found);
    }
  }

  /** The state with the clock at a time that the function reads, or a second off. That tells `<` from `<=`. */
  #atDeadline(callee: DraftCallee, call: Invocation, delta: Uint8Array): Uint8Array {
    const { state } = this.#chain.evm;
    this.enter(delta);
    const now = state.environment("timestamp");
    const times = this.boundaries(callee, call).filter((time) => time > now && time < now + 500n * WEEK);
    if (times.length === 0) return delta;
    state.setEnvironment("timestamp", this.#pick(times) + BigInt(this.#random.index(3) - 1));
    return this.#presentState();
  }

  #presentState(): Uint8Array {
    const delta = this.#chain.evm.state.delta(this.#base);
    this.#issuedIn.set(delta, this.#issued);
    return delta;
  }

  #isCaller(address: Address): boolean {
    return this.callers.some((caller) => caller.address === address);
  }

  #visit(callee: DraftCallee): void {
    const random = this.#random;
    // Newer states are further along, and set-up is where the search begins.
    const states = this.#states;
    const { delta, depth } = random.chance(0.1)
      ? states[0]
      : states[Math.max(random.index(states.length), random.index(states.length))];
    const examples = this.#examples.get(callee) ?? [];
    for (let turn = 0; turn < CALLS_PER_VISIT; turn++) {
      this.enter(delta);
      const example = turn === 0 && examples.length > 0 ? this.#pick(examples) : undefined;
      const call = example ?? {
        caller: this.#pick(this.callers).address,
        args: callee.inputs.map(({ pool }) => this.#draw(pool, [])),
      };
      this.#grow(this.#try(callee, call, delta), callee, depth);
    }
  }

  /** Keeps the state after some successes, and after all of the first ones. */
  #grow({ revert }: CallSample, callee: DraftCallee, depth: number): void {
    const random = this.#random;
    const count = this.successesOf(callee).length;
    if (revert || depth >= MAX_DEPTH || (count > 4 && !random.chance(0.12 * Math.min(1, callee.weight)))) return;
    if (random.chance(0.3)) {
      const seconds = 1n + random.below(random.chance(0.5) ? WEEK : 60n * WEEK);
      passTime(this.#chain, seconds, seconds / 12n + 1n);
    }
    this.#keepState(depth + 1);
  }

  #keepState(depth: number): Uint8Array {
    const states = this.#states;
    const delta = this.#presentState();
    if (states.length === MAX_STATES) states.splice(1 + this.#random.index(MAX_STATES - 1), 1);
    states.push({ delta, depth });
    return delta;
  }

  #try(callee: DraftCallee, { caller, args }: Invocation, state: Uint8Array): CallSample {
    const journal = this.#chain.evm.state;
    const before = journal.snapshot();
    const { status, output, data, gasUsed: gas } = this.send(callee, { caller, args });
    const { failureSite, failureCaller } = this.#chain.evm.lane;
    // Checked arithmetic, and under the IR pipeline `require`, fail in shared helpers. Callers and errors tell them apart.
    const siteOf = (): string => `${failureSite} ${failureCaller} ${this.#errors.ofLastCall(status)}`;
    const sample = {
      caller,
      args,
      state,
      gas,
      writes: journal.countWrites(before, journal.snapshot()),
      revert: status === Status.Success ? undefined : { site: siteOf(), status, output },
    };
    this.samples.get(callee)?.push(sample);
    if (sample.revert) return sample;
    this.#successes.get(callee)?.push(sample);
    this.#issued = afterSuccess(this.#chain, this.#ids, this.#issued, { callee, data, output });
    return sample;
  }

  #changed(callee: DraftCallee, call: Invocation): Invocation {
    const index = this.#random.index(callee.inputs.length + 1);
    if (index === callee.inputs.length) return { ...call, caller: this.#pick(this.callers).address };
    const near = this.#random.chance(0.5) ? this.boundaries(callee, call) : [];
    return { ...call, args: call.args.with(index, this.#changedValue(callee.inputs[index], call.args[index], near)) };
  }

  #changedValue({ pool }: Input, value: unknown, near: readonly bigint[]): unknown {
    const members = value as unknown[];
    const isLeaf = (pool.kind !== "tuple" && pool.kind !== "array") || members.length === 0;
    if (isLeaf || (pool.kind === "array" && this.#random.chance(0.3))) return this.#draw(pool, near);
    const index = this.#random.index(members.length);
    return members.with(
      index,
      this.#changedValue(pool.kind === "tuple" ? pool.fields[index] : pool.element, members[index], near),
    );
  }

  #draw(pool: DraftPool, near: readonly bigint[]): unknown {
    const random = this.#random;
    if (pool.kind === "list") return this.#pick(pool.values);
    if (pool.kind === "issued") {
      const issued = this.#issued.get(pool.ids) ?? [];
      return this.#pick(issued.length > 0 && random.chance(0.8) ? issued : pool.ids.values);
    }
    if (pool.kind === "tuple") return pool.fields.map((field) => this.#draw(field.pool, near));
    if (pool.kind === "array") {
      const length = pool.min + Math.min(random.index(pool.max - pool.min + 1), random.index(pool.max - pool.min + 1));
      return Array.from({ length }, () => this.#draw(pool.element.pool, near));
    }
    const { min, max } = pool;
    const inRange = near.filter((value) => value >= min && value <= max);
    const kind = random.index(10);
    let value = min + (random.wide(256) % (max - min + 1n));
    if (inRange.length > 0 && kind > 1) value = this.#pick(inRange) + BigInt(random.index(3) - 1);
    else if (kind < 2) value = BigInt(random.index(3));
    else if (kind === 2) value = max;
    else if (kind < 6) value >>= BigInt(random.index(max.toString(2).length));
    return greatest([min, least([value, max])]);
  }

  #pick<Value>(values: readonly Value[]): Value {
    return values[this.#random.index(values.length)];
  }
}
