/** The EVM as the system under a spec: how its state moves with the search, and what a handler's call did to it. */

import type { Chain } from "../../../chain/index.ts";
import type { CallTrace } from "../../../chain/trace.ts";
import type { Address, Coverage, Snapshot } from "../../../evm/index.ts";
import type { Values } from "../../../search/target.ts";
import { dictionaryOf, harvestOf } from "../../chain-values.ts";
import type { Location } from "../api/contracts.ts";
import type { Site } from "../core/errors.ts";
import type { Names } from "../core/names.ts";
import type { Observation, Performance, System, Watch } from "../core/system.ts";
import type { Operation, Reading } from "./operations.ts";
import { Transactor } from "./transactor.ts";
import { findStrayChange } from "./write-set.ts";

export class ChainSystem extends Transactor implements System {
  readonly feedback: Coverage;
  setUpOperations: readonly Operation[] = [];
  /** Of the last traced call. */
  tracedOperations: readonly Operation[] = [];
  /** Counts reads that the engine's watches do not see. */
  directReads = 0;
  private readonly genesis: Snapshot;
  private base: Snapshot = 0;
  private values: Values | undefined;
  private callStart: Snapshot = 0;
  private probing = false;
  private performance: Performance | undefined;

  constructor(chain: Chain, names: Names) {
    super(chain, names);
    this.feedback = chain.evm.coverage;
    this.genesis = this.mark();
    this.evm.record({ preimages: true });
  }

  perform(caller: Address, call: () => unknown, needs: { events: boolean; changes: boolean }): unknown {
    const { sender } = this;
    this.callStart = this.mark();
    if (this.logs.length > 0) this.logs = [];
    this.needs = needs;
    this.isUnread = false;
    this.sender = caller;
    this.phase = "call";
    // Throwing is the dearest part of a refused step, so the refusal is not caught and thrown again.
    let returned = false;
    try {
      const result = this.performance ? this.performTraced(call, this.performance) : call();
      returned = true;
      return result;
    } finally {
      if (!returned) {
        this.rewind(this.callStart);
        if (this.logs.length > 0) this.logs = [];
        this.isUnread = false;
      }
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

  /** For a call that is not made on the chain. */
  addTrace(trace: CallTrace): void {
    this.performance?.traces.push(trace);
  }

  unseen<Value>(run: () => Value): Value {
    const { performance, isUnseen } = this;
    this.performance = undefined;
    this.isUnseen = true;
    try {
      return run();
    } finally {
      this.performance = performance;
      this.isUnseen = isUnseen;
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
    this.hasTransacted = false;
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
    if (!this.hasTransacted) return { words: [], addresses: [], bytes: [] };
    return harvestOf(this.chain, Math.min(this.callStart, this.mark()));
  }

  preimage(hash: bigint): Uint8Array | undefined {
    return this.hasTransacted ? this.evm.preimage(hash) : undefined;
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
}
