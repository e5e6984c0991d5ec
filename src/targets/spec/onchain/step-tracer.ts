import type { CallTrace, Chain } from "../../../chain/index.ts";
import type { StepTrace } from "../core/system.ts";
import type { Modes } from "./mode.ts";

/** Traces the calls of one step, and leaves out those that only look or are only tried out. */
export class StepTracer {
  readonly #chain: Chain;
  readonly #modes: Modes;
  #trace: StepTrace | undefined;

  constructor(chain: Chain, modes: Modes) {
    this.#chain = chain;
    this.#modes = modes;
  }

  get isTracing(): boolean {
    return this.#trace !== undefined && !this.#modes.now.isUnseen;
  }

  trace(step: () => void): StepTrace {
    const trace: StepTrace = { traces: [], changes: [] };
    this.#trace = trace;
    try {
      step();
      return trace;
    } finally {
      this.#trace = undefined;
    }
  }

  /** For a call that is not made on the chain. */
  add(call: CallTrace): void {
    if (this.isTracing) this.#trace?.traces.push(call);
  }

  /** Runs a handler's call, and adds what it did if a step is being traced. */
  run(call: () => unknown): unknown {
    const trace = this.#trace;
    if (!trace || !this.isTracing) return call();
    // Assertions run in between, and are no part of the step.
    const isOwn: boolean[] = [];
    const stop = this.#chain.evm.observe({
      enter: ({ depth }) => void (depth === 0 && isOwn.push(this.#modes.now.phase === "call")),
    });
    const traced = this.#chain.trace((): { result: unknown } | { thrown: unknown } => {
      try {
        return { result: call() };
      } catch (thrown) {
        return { thrown };
      }
    });
    stop();
    trace.traces.push(...traced.calls.filter((_, index) => isOwn[index]));
    if ("thrown" in traced.value) throw traced.value.thrown;
    trace.changes.push(...traced.changes);
    return traced.value.result;
  }
}
