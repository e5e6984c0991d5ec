/** What a check can ask about the call. Its methods are bound when they are asked for, so it can be destructured. */

import { matches } from "./compare.ts";
import type { Refusal } from "./errors.ts";
import type { Stage } from "./step.ts";

export class CallOutcome {
  readonly succeeded: boolean;
  readonly result: unknown;
  readonly error: string | undefined;
  readonly errorArgs: readonly unknown[] | undefined;
  readonly #stage: Stage;
  readonly #mark: number;

  constructor(stage: Stage, mark: number, result: unknown, refusal: Refusal | undefined) {
    this.#stage = stage;
    this.#mark = mark;
    this.succeeded = !refusal;
    this.result = result;
    this.error = refusal?.error;
    this.errorArgs = refusal?.args;
  }

  get before(): <Value>(view: () => Value) => Value {
    const { system, runtime } = this.#stage;
    return (view) => system.lookingBack(() => runtime.state.viewAt(this.#mark, view));
  }

  get delta(): (view: () => bigint) => bigint {
    return (view) => view() - this.before(view);
  }

  get events(): (name: string) => never[] {
    return (name) => this.#stage.system.events(name) as never[];
  }

  get emitted(): (name: string, ...args: readonly unknown[]) => boolean {
    return (name, ...args) => this.events(name).some((event) => matches(event, args));
  }
}
