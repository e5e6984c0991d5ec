/**
 * The views that a check made when it last ran, in order. A check runs again after any change of the model, but while
 * the chain has not changed where it looked, the same views have the same answers and need not reach the engine.
 */

import type { Address } from "../../../evm/index.ts";
import type { Runtime } from "../../runtime/runtime.ts";
import type { StateWatch } from "../../runtime/state.ts";
import type { Method } from "./contracts.ts";

interface View {
  from: Address;
  to: Address;
  method: Method;
  args: readonly unknown[];
  result: unknown;
  cost: number;
}

export class ViewTape {
  readonly #runtime: Runtime;
  readonly #views: (View | undefined)[] = [];
  readonly #watch: StateWatch;
  #epoch = -1;
  #position = 0;

  constructor(runtime: Runtime) {
    this.#runtime = runtime;
    this.#watch = runtime.evm.watch();
  }

  begin(): void {
    const { epoch, explaining, evm } = this.#runtime;
    // A view that is not run reports no edge and no comparison.
    if (epoch !== this.#epoch || explaining || evm.recording.comparisons || this.#watch.stale) this.#views.length = 0;
    this.#epoch = epoch;
    this.#position = 0;
    this.#watch.begin();
  }

  end(): void {
    this.#watch.end();
  }

  /** Moves on to the next view, and gives it if it is this one. */
  next(from: Address, to: Address, method: Method, args: readonly unknown[]): View | undefined {
    const view = this.#views[this.#position++];
    if (view === undefined || view.method !== method || view.to !== to || view.from !== from) return undefined;
    if (view.args.length !== args.length) return undefined;
    for (let index = 0; index < args.length; index++) if (view.args[index] !== args[index]) return undefined;
    return view;
  }

  /** Keeps the view that `next` did not have, unless the check could change its arguments or result. */
  keep(from: Address, to: Address, method: Method, args: readonly unknown[], result: unknown, cost: number): void {
    const isFixed = (typeof result !== "object" || Object.isFrozen(result)) && args.every(isPlain);
    this.#views[this.#position - 1] = isFixed ? { from, to, method, args, result, cost } : undefined;
  }
}

function isPlain(value: unknown): boolean {
  return typeof value !== "object";
}
