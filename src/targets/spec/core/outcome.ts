/** What a check can ask about the call. Its methods are bound when they are asked for, so it can be destructured. */

import { matches } from "./compare.ts";
import type { Refusal } from "./errors.ts";
import type { SpecContext } from "./step.ts";

export class CallOutcome {
  readonly succeeded: boolean;
  readonly result: unknown;
  readonly error: string | undefined;
  readonly errorArgs: readonly unknown[] | undefined;
  readonly #context: SpecContext;
  readonly #mark: number;

  constructor(context: SpecContext, mark: number, result: unknown, refusal: Refusal | undefined) {
    this.#context = context;
    this.#mark = mark;
    this.succeeded = !refusal;
    this.result = result;
    this.error = refusal?.error;
    this.errorArgs = refusal?.args;
  }

  get before(): <Value>(view: () => Value) => Value {
    const { system, runtime } = this.#context;
    return (view) => system.lookingBack(() => runtime.state.viewAt(this.#mark, view));
  }

  get delta(): (view: () => bigint) => bigint {
    return (view) => view() - this.before(view);
  }

  get events(): (name: string) => never[] {
    return (name) => this.#context.system.events(name) as never[];
  }

  get emitted(): (name: string, ...args: readonly unknown[]) => boolean {
    return (name, ...args) => this.events(name).some((event) => matches(event, args));
  }
}
