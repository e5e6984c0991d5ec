import { ZERO_ADDRESS } from "../../../chain/index.ts";
import type { Address } from "../../../evm/index.ts";

export interface Mode {
  /** Transactions are made in set-up and in a handler's call. All else only looks. */
  readonly phase: "set-up" | "call" | "look";
  /** Sends what names no sender. */
  readonly sender: Address;
  /** Calls are only being tried out, so no trace shows them and no oracle sees them. */
  readonly isUnseen: boolean;
  /** Set while an earlier state is being viewed: which one, in words. */
  readonly moment: string | undefined;
  /** Set inside a re-entrant actor's call back, whose calls are frames of the running transaction: its gas. */
  readonly callback: { gasLeft: number } | undefined;
}

/** What the spec's code is doing just now, which decides what its calls may do. It changes only for a scope. */
export class Modes {
  #now: Mode = { phase: "set-up", sender: ZERO_ADDRESS, isUnseen: false, moment: undefined, callback: undefined };

  get now(): Mode {
    return this.#now;
  }

  /** Changes the outermost mode, as set-up begins and ends. */
  settle(changes: Partial<Mode>): void {
    this.#now = { ...this.#now, ...changes };
  }

  within<Value>(changes: Partial<Mode>, run: () => Value): Value {
    const outer = this.#now;
    // Every step comes through here, and a literal keeps all modes in one shape.
    const { phase = outer.phase, sender = outer.sender, isUnseen = outer.isUnseen } = changes;
    const { moment = outer.moment, callback = outer.callback } = changes;
    this.#now = { phase, sender, isUnseen, moment, callback };
    try {
      return run();
    } finally {
      this.#now = outer;
    }
  }
}
