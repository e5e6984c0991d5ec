/** The EVM as the system under a spec: it makes a handler's call, and tells what that call did. */

import type { CallTrace } from "../../../chain/trace.ts";
import type { Address, Snapshot } from "../../../evm/index.ts";
import type { Runtime } from "../../runtime/runtime.ts";
import type { Location } from "../api/contracts.ts";
import type { Site } from "../core/errors.ts";
import type { Names } from "../core/names.ts";
import type { Observation, StepTrace, System } from "../core/system.ts";
import { findPassingReads } from "./passing-reads.ts";
import type { Reading } from "./readings.ts";
import { Transactor } from "./transactor.ts";
import { findStrayChange } from "./write-set.ts";

export class ChainSystem extends Transactor implements System {
  private callStart: Snapshot = 0;
  private stepTrace: StepTrace | undefined;

  constructor(runtime: Runtime, names: Names) {
    super(runtime, names);
    this.evm.record({ preimages: true });
  }

  addFeature(feature: number): void {
    this.evm.coverage.add(feature);
  }

  perform(caller: Address, call: () => unknown, needs: { events: boolean; changes: boolean }): unknown {
    const { sender } = this;
    this.callStart = this.evm.state.snapshot();
    this.caughtAssertion = false;
    if (this.logs.length > 0) this.logs = [];
    this.needs = needs;
    this.isUnread = false;
    this.sender = caller;
    this.phase = "call";
    // Throwing is the dearest part of a refused step, so the refusal is not caught and thrown again.
    let returned = false;
    try {
      const result = this.stepTrace ? this.performTraced(call, this.stepTrace) : call();
      returned = true;
      return result;
    } finally {
      if (!returned) {
        this.evm.state.restore(this.callStart);
        if (this.logs.length > 0) this.logs = [];
        this.isUnread = false;
      }
      this.sender = sender;
      this.phase = "look";
    }
  }

  get isTracing(): boolean {
    return this.stepTrace !== undefined;
  }

  trace(step: () => void): StepTrace {
    const stepTrace: StepTrace = { traces: [], changes: [] };
    this.stepTrace = stepTrace;
    try {
      step();
      return stepTrace;
    } finally {
      this.stepTrace = undefined;
    }
  }

  /** For a call that is not made on the chain. */
  addTrace(trace: CallTrace): void {
    this.stepTrace?.traces.push(trace);
  }

  unseen<Value>(run: () => Value): Value {
    const { stepTrace, isUnseen } = this;
    this.stepTrace = undefined;
    this.isUnseen = true;
    try {
      return run();
    } finally {
      this.stepTrace = stepTrace;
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

  passingReads(holds: () => boolean, failing: Observation[], numbers: readonly bigint[]): Observation[] | undefined {
    const run = (): { holds: boolean; reads: Reading[] } => {
      let answer = false;
      const reads = this.observe(() => {
        try {
          answer = holds();
        } catch {
          // The spec's code need not cope with values that the chain never gave.
        }
      });
      return { holds: answer, reads: reads as Reading[] };
    };
    return findPassingReads({ evm: this.evm, isLookingBack: () => this.earlier, run }, failing as Reading[], numbers);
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

  beginStep(): void {
    if (this.sent.length > 0) this.sent = [];
    this.callStart = this.evm.state.snapshot();
  }

  /** Sends again what the step sent, each from its own state. Of a step that was undone, only the first is left. */
  repeat(afterEach: (before: Snapshot) => void): void {
    const { chainState } = this.runtime;
    for (const { before, send } of this.sent) {
      if (before > chainState.mark()) continue;
      chainState.viewAt(before, () => {
        const start = chainState.mark();
        send();
        afterEach(start);
      });
    }
  }

  endSetUp(): void {
    this.phase = "look";
  }

  lookingBack<Value>(view: () => Value, when = " before the call"): Value {
    const { earlier, moment, phase } = this;
    this.earlier = true;
    this.moment = when;
    this.phase = "look";
    try {
      return view();
    } finally {
      this.earlier = earlier;
      this.moment = moment;
      this.phase = phase;
    }
  }

  /** Runs a view in an earlier state of the chain alone. */
  viewAt<Value>(snapshot: Snapshot, view: () => Value, when: string): Value {
    return this.lookingBack(() => this.runtime.chainState.viewAt(snapshot, view), when);
  }

  private performTraced(call: () => unknown, stepTrace: StepTrace): unknown {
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
    stop();
    stepTrace.traces.push(...traced.calls.filter((_, index) => isOwn[index]));
    if ("thrown" in traced.value) throw traced.value.thrown;
    stepTrace.changes.push(...traced.changes);
    return traced.value.result;
  }
}
