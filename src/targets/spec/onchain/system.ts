/** The EVM as the system under a spec: it makes a handler's call, and tells what that call did. */

import type { Chain } from "../../../chain/index.ts";
import type { Address, Evm, Snapshot } from "../../../evm/index.ts";
import type { Runtime } from "../../runtime/runtime.ts";
import type { Location } from "../api/contracts.ts";
import { Refusal, type Site } from "../core/errors.ts";
import type { Names } from "../core/names.ts";
import type { Needs, Observation, System } from "../core/system.ts";
import { CallRecord } from "./call-record.ts";
import { type Enums, enumsOf } from "./enums.ts";
import { ErrorsAndEvents } from "./errors-and-events.ts";
import { Modes } from "./mode.ts";
import { findPassingReads } from "./passing-reads.ts";
import { type Reading, Readings } from "./readings.ts";
import { StepTracer } from "./step-tracer.ts";
import { Transactor } from "./transactor.ts";
import { findStrayChange } from "./write-set.ts";

export class ChainSystem implements System {
  readonly chain: Chain;
  readonly evm: Evm;
  readonly names: Names;
  readonly enums: Enums;
  readonly errorsAndEvents: ErrorsAndEvents;
  readonly modes = new Modes();
  readonly readings: Readings;
  readonly tracer: StepTracer;
  readonly transactor: Transactor;
  readonly #runtime: Runtime;
  readonly #record: CallRecord;

  constructor(runtime: Runtime, names: Names) {
    const { chain } = runtime;
    const { modes } = this;
    this.#runtime = runtime;
    this.chain = chain;
    this.evm = chain.evm;
    this.names = names;
    this.enums = enumsOf(chain.build);
    this.errorsAndEvents = new ErrorsAndEvents(chain, this.enums);
    this.readings = new Readings(chain, names, modes);
    this.tracer = new StepTracer(chain, modes);
    this.#record = new CallRecord(chain);
    const { readings, errorsAndEvents } = this;
    this.transactor = new Transactor({ runtime, names, modes, record: this.#record, readings, errorsAndEvents });
    this.evm.record({ preimages: true });
  }

  get caughtAssertion(): boolean {
    return this.#record.caughtAssertion;
  }

  addFeature(feature: number): void {
    this.evm.coverage.add(feature);
  }

  attempt(caller: Address, call: () => unknown, needs: Needs): unknown {
    const record = this.#record;
    record.begin(needs);
    return this.modes.within({ phase: "call", sender: caller }, () => {
      // Throwing is the dearest part of a refused step, so a refusal is caught before any `finally` throws it again.
      try {
        return this.tracer.run(call);
      } catch (thrown) {
        this.evm.state.restore(record.start);
        record.drop();
        if (thrown instanceof Refusal) return thrown;
        throw thrown;
      }
    });
  }

  perform(caller: Address, call: () => unknown, needs: Needs): unknown {
    const result = this.attempt(caller, call, needs);
    if (result instanceof Refusal) throw result;
    return result;
  }

  repeatedly<Value>(check: () => Value): () => Value {
    return this.transactor.repeatedly(check);
  }

  unseen<Value>(run: () => Value): Value {
    return this.modes.within({ isUnseen: true }, run);
  }

  lookingBack<Value>(view: () => Value, moment = " before the call"): Value {
    return this.modes.within({ phase: "look", moment }, view);
  }

  /** Runs a view in an earlier state of the chain alone. */
  viewAt<Value>(snapshot: Snapshot, view: () => Value, moment: string): Value {
    return this.lookingBack(() => this.#runtime.chainState.viewAt(snapshot, view), moment);
  }

  observe(check: () => void): Observation[] {
    return this.readings.observe(check);
  }

  passingReads(holds: () => boolean, failing: Observation[], numbers: readonly bigint[]): Observation[] | undefined {
    const run = (): { holds: boolean; reads: Reading[] } => {
      let answer = false;
      const reads = this.readings.observe(() => {
        try {
          answer = holds();
        } catch {
          // The spec's code need not cope with values that the chain never gave.
        }
      });
      return { holds: answer, reads };
    };
    const isLookingBack = (): boolean => this.modes.now.moment !== undefined;
    return findPassingReads({ evm: this.evm, isLookingBack, run }, failing as Reading[], numbers);
  }

  errorArity(error: string, site: Site): number | undefined {
    return this.errorsAndEvents.arity(error, site);
  }

  strayChange(allowed: readonly Location[], site: Site): Observation | undefined {
    return findStrayChange(this.chain, this.#record.start, allowed, site);
  }

  events(name: string): unknown[][] {
    const events = this.errorsAndEvents.events(this.#record.logs(), name);
    this.readings.add(() => {
      const text = events.map((args) => this.names.showCall(name, args)).join(", ") || `no ${name} event`;
      return { kind: "other", text };
    });
    return events;
  }
}
