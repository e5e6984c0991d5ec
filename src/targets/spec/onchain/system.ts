/** The EVM as the system under a spec: its state, and the transactions and views that the spec makes. */

import { AbiValueError, type Chain, ZERO_ADDRESS } from "../../../chain/index.ts";
import { type Address, type Coverage, type Evm, type Log, type Snapshot, Status } from "../../../evm/index.ts";
import type { Values } from "../../../search/target.ts";
import { dictionaryOf, harvestOf } from "../../chain-values.ts";
import type { Summary } from "../../subject.ts";
import type { Location } from "../api/contracts.ts";
import { here, Refusal, type Site, SpecError } from "../core/errors.ts";
import type { Names } from "../core/names.ts";
import type { Observation, Performance, System, Watch } from "../core/system.ts";
import type { Method, Route } from "./contracts.ts";
import { type Enums, enumsOf } from "./enums.ts";
import { describeCall, type Operation, type Reading, recordCall } from "./operations.ts";
import { Vocabulary } from "./vocabulary.ts";
import { Wire } from "./wire.ts";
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
export const CALL_COST = 10_000;

export class ChainSystem implements System {
  readonly chain: Chain;
  readonly evm: Evm;
  readonly feedback: Coverage;
  readonly names: Names;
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
  moment = "";
  /** Counts reads that the engine's watches do not see. */
  directReads = 0;
  private readonly genesis: Snapshot;
  private readonly wire: Wire;
  private base: Snapshot = 0;
  private values: Values | undefined;
  private callStart: Snapshot = 0;
  private logs: Log[] = [];
  /** Those of a bundle's earlier calls. */
  private earlierLogs = 0;
  private needs = { events: false, changes: false };
  /** The engine still holds the logs and hashes of the call's last transaction, and nobody has asked for them. */
  private isUnread = false;
  private probing = false;
  private performance: Performance | undefined;

  constructor(chain: Chain, names: Names) {
    this.chain = chain;
    this.evm = chain.evm;
    this.feedback = chain.evm.coverage;
    this.enums = enumsOf(chain.build);
    this.vocabulary = new Vocabulary(chain, this.enums);
    this.names = names;
    this.wire = new Wire(chain.evm.lane);
    this.genesis = this.mark();
    this.evm.record({ preimages: true });
  }

  /** Calls a contract's function. A revert is thrown as a `Refusal`. */
  readonly invoke = (route: Route, method: Method, args: unknown[]): unknown => {
    const { lane } = this.evm;
    const { coder, isView } = method;
    if (!isView) this.beforeTransaction(coder.name);
    let size: number;
    try {
      size = this.wire.write(route.sender ?? this.sender, route.address, route.value ?? 0n, method, args);
    } catch (error) {
      if (!(error instanceof AbiValueError)) throw error;
      throw new SpecError(
        `${describeCall(this, route, method, args)} does not fit ${coder.signature}: ${error.message}.`,
      );
    }
    const gas = this.phase === "set-up" ? SET_UP_GAS : TRANSACTION_GAS;
    // A view leaves the last transaction's logs and hashes to be read later.
    const status = isView ? lane.inspect(size, gas) : lane.call(size, gas);
    const succeeded = status === Status.Success;
    const result = succeeded
      ? this.wire.read(method, coder.selector, decodeResult)
      : this.wire.read(status, status, this.decodeRefusal);
    this.cost += lane.gasUsed + CALL_COST;
    if (this.operations || this.readings) recordCall(this, route, method, args, succeeded, result);
    if (succeeded && !isView) this.afterTransaction();
    if (result instanceof Refusal)
      this.refuse(result, this.phase === "call" ? "" : describeCall(this, route, method, args));
    return result;
  };

  private readonly decodeRefusal = (status: Status, output: Uint8Array): Refusal =>
    this.vocabulary.refusal(status, output);

  requireActing(what: string): void {
    if (this.phase !== "look") return;
    throw new SpecError(`${what}() changes the chain, so it belongs in set-up or in a handler's call().`);
  }

  beforeTransaction(what: string): void {
    this.requireActing(what);
    if (this.phase !== "call") return;
    this.readLastTransaction();
    for (const monitor of this.monitors) monitor.begin();
    this.earlierLogs = this.evm.lane.continues ? this.evm.lane.logCount : 0;
  }

  /** Only after a success. */
  afterTransaction(): void {
    if (this.phase !== "call") return;
    this.isUnread = true;
    if (this.monitors.length === 0) return;
    this.readLastTransaction();
    for (const monitor of this.monitors) monitor.check();
  }

  /** `what` names the call, for where a refusal is a surprise. */
  refuse(refusal: Refusal, what: string): never {
    throw this.phase === "call" ? refusal : new Refusal(refusal.error, refusal.args, { what, site: here() });
  }

  perform(caller: Address, call: () => unknown, needs: { events: boolean; changes: boolean }): unknown {
    const { sender } = this;
    this.callStart = this.mark();
    if (this.logs.length > 0) this.logs = [];
    this.needs = needs;
    this.isUnread = false;
    this.sender = caller;
    this.phase = "call";
    try {
      return this.performance ? this.performTraced(call, this.performance) : call();
    } catch (thrown) {
      this.rewind(this.callStart);
      if (this.logs.length > 0) this.logs = [];
      this.isUnread = false;
      throw thrown;
    } finally {
      this.sender = sender;
      this.phase = "look";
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
    this.readLastTransaction();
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
    return this.evm.preimage(hash);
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

  private readLastTransaction(): void {
    if (!this.isUnread) return;
    this.isUnread = false;
    if (this.needs.events) this.logs.push(...this.evm.logs().slice(this.earlierLogs));
    if (this.needs.changes && this.phase === "call") this.chain.storage.learn();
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
