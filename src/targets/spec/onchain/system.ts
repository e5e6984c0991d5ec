/** The EVM as the system under a spec: its state, and the transactions and views that the spec makes. */

import { AbiValueError, type Chain, toHex, ZERO_ADDRESS } from "../../../chain/index.ts";
import { type Address, type Coverage, type Evm, type Log, type Snapshot, Status } from "../../../evm/index.ts";
import type { Values } from "../../../search/target.ts";
import { toWords, writeWord } from "../../../search/words.ts";
import { dictionaryOf, harvestOf } from "../../chain-values.ts";
import type { Summary } from "../../subject.ts";
import type { Location } from "../api/contracts.ts";
import { here, Refusal, type Site, SpecError } from "../core/errors.ts";
import type { Names } from "../core/names.ts";
import type { Observation, Performance, System, Watch } from "../core/system.ts";
import { type Binding, type Method, requireAddress } from "./contracts.ts";
import { type Enums, enumsOf } from "./enums.ts";
import type { Operation, Reading } from "./operations.ts";
import { Vocabulary } from "./vocabulary.ts";
import { findStrayChange } from "./write-set.ts";

/** Sees each transaction of a handler. `check` comes only after a success, and before any view. */
export interface Monitor {
  begin(): void;
  check(): void;
  beginBatch(): void;
  drain(counters: Record<string, number>): void;
  summarize(counters: Record<string, number>): Pick<Summary, "properties" | "warnings">;
}

export const TRANSACTION_GAS = 30_000_000;
export const SET_UP_GAS = 2_000_000_000;
/** The work around one call into the engine, in gas. */
const CALL_COST = 20_000;
const MOST_CACHED_ADDRESSES = 4096;

export class ChainSystem implements System {
  readonly chain: Chain;
  readonly evm: Evm;
  readonly feedback: Coverage;
  readonly enums: Enums;
  readonly vocabulary: Vocabulary;
  readonly monitors: Monitor[] = [];
  cost = 0;
  /** Transactions are made in set-up and in a handler's call. All else only looks. */
  phase: "set-up" | "call" | "look" = "set-up";
  /** Sends what names no sender. */
  sender: Address = ZERO_ADDRESS;
  /** Set while they are being recorded: in set-up, and in a traced call. */
  operations: Operation[] | undefined = [];
  setUpOperations: readonly Operation[] = [];
  /** Of the last traced call. */
  tracedOperations: readonly Operation[] = [];
  /** Set while a check is being observed. */
  readings: Reading[] | undefined;
  /** The state before the call is being viewed. */
  earlier = false;
  /** Which earlier state that is, for messages. */
  private moment = "";
  /** Counts reads that the engine's watches do not see. */
  directReads = 0;
  private readonly names: Names;
  private readonly genesis: Snapshot;
  private readonly addressWords = new Map<string, Uint32Array>();
  private base: Snapshot = 0;
  private values: Values | undefined;
  private callStart: Snapshot = 0;
  private logs: Log[] = [];
  /** Those of a bundle's earlier calls. */
  private earlierLogs = 0;
  private needs = { events: false, changes: false };
  private hasUnlearnedKeys = false;
  private probing = false;
  private performance: Performance | undefined;

  constructor(chain: Chain, names: Names) {
    this.chain = chain;
    this.evm = chain.evm;
    this.feedback = chain.evm.coverage;
    this.enums = enumsOf(chain.build);
    this.vocabulary = new Vocabulary(chain, this.enums);
    this.names = names;
    this.genesis = this.mark();
    this.evm.record({ preimages: true });
  }

  /** Calls a contract's function. A revert is thrown as a `Refusal`. */
  readonly invoke = (binding: Binding, method: Method, args: unknown[]): unknown => {
    const { lane } = this.evm;
    const { coder, isView } = method;
    const { address: to, sender: from = this.sender, value = 0n } = binding;
    const describe = (): string => this.names.showCall(`${this.chain.nameOf(to)}.${coder.name}`, args);
    if (!isView) this.requireActing(coder.name);
    let data: Uint8Array;
    try {
      data = coder.input.encode((method.toAbi?.(args) ?? args) as unknown[]);
    } catch (error) {
      if (!(error instanceof AbiValueError)) throw error;
      throw new SpecError(`${describe()} does not fit ${coder.signature}: ${error.message}.`);
    }
    this.beforeEngineCall(isView);
    lane.setInput(data);
    lane.words.set(this.wordsOf(from), lane.sender);
    lane.words.set(this.wordsOf(to), lane.target);
    writeWord(lane.words, lane.value, value);
    const gas = this.phase === "set-up" ? SET_UP_GAS : TRANSACTION_GAS;
    let status: Status;
    if (!isView) status = lane.call(data.length, gas);
    // Assertions read the transaction's record between views.
    else status = this.monitors.length > 0 ? lane.inspect(data.length, gas) : lane.peek(data.length, gas);
    const output = lane.output();
    const succeeded = status === Status.Success;
    this.afterEngineCall(isView, succeeded, lane.gasUsed);

    const result = succeeded ? decodeResult(method, output) : this.vocabulary.refusal(status, output);
    if (this.operations && this.phase !== "look" && (!isView || !succeeded)) {
      const { signature } = coder;
      this.operations.push({
        kind: "call",
        text: describe(),
        from,
        to,
        data: toHex(data),
        value: `${value}`,
        signature,
        succeeded,
      });
    }
    if (this.readings) {
      const answer =
        result instanceof Refusal
          ? `reverted with ${this.names.showCall(result.error, result.args)}`
          : `= ${this.names.show(result)}`;
      const text = `${describe()} ${answer}${this.moment}`;
      this.readings.push({
        kind: "view",
        text,
        earlier: this.earlier,
        from,
        to,
        data: toHex(data),
        succeeded,
        output: toHex(output),
      });
    }
    if (result instanceof Refusal) this.refuse(result, describe);
    return result;
  };

  requireActing(what: string): void {
    if (this.phase !== "look") return;
    throw new SpecError(`${what}() changes the chain, so it belongs in set-up or in a handler's call().`);
  }

  beforeEngineCall(isView: boolean): void {
    if (this.hasUnlearnedKeys) this.chain.storage.learn();
    this.hasUnlearnedKeys = false;
    if (isView || this.phase !== "call") return;
    for (const monitor of this.monitors) monitor.begin();
    this.earlierLogs = this.evm.lane.continues ? this.evm.lane.logCount : 0;
  }

  afterEngineCall(isView: boolean, succeeded: boolean, gasUsed: number): void {
    this.cost += gasUsed + CALL_COST;
    if (isView || !succeeded || this.phase !== "call") return;
    if (this.needs.events) this.logs.push(...this.evm.logs().slice(this.earlierLogs));
    this.hasUnlearnedKeys = this.needs.changes;
    if (this.monitors.length === 0) return;
    this.beforeEngineCall(true);
    for (const monitor of this.monitors) monitor.check();
  }

  refuse(refusal: Refusal, describe: () => string): never {
    if (this.phase !== "call") refusal.unexpected = { what: describe(), site: here() };
    throw refusal;
  }

  perform(caller: Address, call: () => unknown, needs: { events: boolean; changes: boolean }): unknown {
    const { sender } = this;
    this.callStart = this.mark();
    if (this.logs.length > 0) this.logs = [];
    this.needs = needs;
    this.wordsOf(caller);
    this.sender = caller;
    this.phase = "call";
    try {
      return this.performance ? this.performTraced(call, this.performance) : call();
    } catch (thrown) {
      this.rewind(this.callStart);
      this.logs = [];
      throw thrown;
    } finally {
      this.sender = sender;
      this.phase = "look";
      this.hasUnlearnedKeys = false;
    }
  }

  get isTracing(): boolean {
    return this.performance !== undefined;
  }

  trace(step: () => void): Performance {
    const performance: Performance = { traces: [], changes: [], raw: [] };
    this.performance = performance;
    this.tracedOperations = [];
    try {
      step();
      return performance;
    } finally {
      this.performance = undefined;
    }
  }

  observe(check: () => void): Observation[] {
    const readings: Reading[] = [];
    this.readings = readings;
    try {
      check();
      return readings;
    } finally {
      this.readings = undefined;
    }
  }

  errorArity(error: string, site: Site): number | undefined {
    return this.vocabulary.arity(error, site);
  }

  strayChange(allowed: readonly Location[], site: Site): Observation | undefined {
    return findStrayChange(this.chain, this.callStart, allowed, site);
  }

  events(name: string): unknown[][] {
    const events = this.vocabulary.events(this.logs, name);
    if (this.readings) {
      const text = events.map((args) => this.names.showCall(name, args)).join(", ") || `no ${name} event`;
      this.readings.push({ kind: "other", text, earlier: false });
    }
    return events;
  }

  beginBatch(): void {
    this.evm.expireWatches();
    this.chain.storage.forget();
    for (const monitor of this.monitors) monitor.beginBatch();
  }

  beginStep(probe: boolean): void {
    this.cost = 0;
    this.callStart = this.mark();
    if (probe !== this.probing) this.evm.record({ comparisons: probe });
    this.probing = probe;
  }

  drainWarnings(): Record<string, number> {
    const unsupported = Object.entries(this.chain.cheats.drainUnsupported());
    return Object.fromEntries(unsupported.map(([name, count]) => [`The cheatcode ${name} is not supported.`, count]));
  }

  dictionary(): Values {
    return this.values as Values;
  }

  harvest(): Values {
    return harvestOf(this.chain, Math.min(this.callStart, this.mark()));
  }

  preimage(hash: bigint): Uint8Array | undefined {
    return this.evm.preimages().get(hash);
  }

  seal(): void {
    this.base = this.chain.finishSetUp();
    this.values = dictionaryOf(this.chain, this.evm.state.changes(this.genesis));
    this.setUpOperations = this.operations ?? [];
    this.operations = undefined;
    this.phase = "look";
  }

  mark(): Snapshot {
    return this.evm.state.snapshot();
  }

  rewind(mark: Snapshot): void {
    this.evm.state.restore(mark);
  }

  viewAt<Value>(mark: Snapshot, view: () => Value, when = " before the call"): Value {
    const { earlier, moment, phase } = this;
    const now = this.mark();
    this.evm.state.travel(now, mark);
    this.earlier = true;
    this.moment = when;
    this.phase = "look";
    try {
      return view();
    } finally {
      this.earlier = earlier;
      this.moment = moment;
      this.phase = phase;
      this.rewind(now);
    }
  }

  save(): Uint8Array {
    return this.evm.state.delta(this.base);
  }

  reset(saved?: Uint8Array): void {
    this.rewind(this.base);
    if (saved) this.chain.applyDelta(saved);
  }

  watch(): Watch {
    const watch = this.evm.watch();
    let readsBefore = 0;
    let readsDirectly = false;
    return {
      get stale(): boolean {
        return readsDirectly || watch.stale;
      },
      begin: (): void => {
        readsBefore = this.directReads;
        watch.begin();
      },
      end: (): void => {
        watch.end();
        readsDirectly = this.directReads !== readsBefore;
      },
    };
  }

  private performTraced(call: () => unknown, performance: Performance): unknown {
    const operations: Operation[] = [];
    this.operations = operations;
    // Assertions run in between, and are no part of the step.
    const isOwn: boolean[] = [];
    const stop = this.evm.observe({ enter: ({ depth }) => void (depth === 0 && isOwn.push(this.phase === "call")) });
    const traced = this.chain.trace((): { result: unknown } | { thrown: unknown } => {
      try {
        return { result: call() };
      } catch (thrown) {
        return { thrown };
      }
    });
    this.operations = undefined;
    stop();
    // A bundle performs several times in one step.
    this.tracedOperations = [...this.tracedOperations, ...operations];
    performance.traces.push(...traced.calls.filter((_, index) => isOwn[index]));
    performance.raw.push(...operations.filter((operation) => operation.kind === "call"));
    if ("thrown" in traced.value) throw traced.value.thrown;
    performance.changes.push(...traced.changes);
    return traced.value.result;
  }

  private wordsOf(address: Address): Uint32Array {
    let words = this.addressWords.get(address);
    if (!words) {
      if (this.addressWords.size === MOST_CACHED_ADDRESSES) this.addressWords.clear();
      words = toWords([BigInt(requireAddress(address, "The caller"))]);
      this.addressWords.set(address, words);
    }
    return words;
  }
}

/** Nothing, the one result, or a tuple of them. */
function decodeResult({ coder, fromAbi }: Method, output: Uint8Array): unknown {
  try {
    const decoded = coder.output.decode(output);
    const results = (fromAbi?.(decoded) ?? decoded) as unknown[];
    return results.length > 1 ? results : results[0];
  } catch (error) {
    if (!(error instanceof AbiValueError)) throw error;
    return new Refusal("a result that does not fit its ABI");
  }
}
