/**
 * Which point of the transaction a running assertion sees. A switch is itself a set of journalled writes, so it costs
 * only the transaction's writes between the two points, and a frame that reverts takes its switches with it.
 */

import type { Account, Evm, Snapshot, Write } from "../evm/index.ts";

/** What the assertion wrote to other accounts, by the point at which it did so. */
type Strays = ReadonlyMap<Snapshot, Write[]>;

export class AssertionForks {
  readonly #evm: Evm;
  #assertion!: Account;
  // One entry for each switch. The journalled `state.marker` is the index of the one in force.
  readonly #positions: Snapshot[] = [];
  readonly #enteredAt: Snapshot[] = [];
  readonly #strays: (Strays | undefined)[] = [undefined];

  constructor(evm: Evm) {
    this.#evm = evm;
  }

  /** Call it in the state after the transaction, which is where every run starts. */
  begin(assertion: Account, after: Snapshot): void {
    this.#assertion = assertion;
    this.#positions[0] = after;
    this.#enteredAt[0] = after;
  }

  /** The assertion's own storage comes along. What it wrote to other accounts stays where it was written. */
  switchTo(position: Snapshot): void {
    const { state } = this.#evm;
    const current = state.marker;
    const from = this.#positions[current];
    if (from === position) return;
    const since = this.#enteredAt[current];
    const strays = this.#wroteElsewhere(since) ? this.#setAside(current) : this.#strays[current];

    state.travel(from, position);
    state.marker = current + 1;
    this.#positions[current + 1] = position;
    this.#enteredAt[current + 1] = state.snapshot();
    this.#strays[current + 1] = strays;
    if (strays) for (const write of strays.get(position) ?? []) state.put(write, "after");
  }

  /** Reads at another point and comes back. */
  at<Value>(position: Snapshot, read: () => Value): Value {
    const { state } = this.#evm;
    const here = state.snapshot();
    try {
      this.switchTo(position);
      return read();
    } finally {
      state.restore(here);
    }
  }

  #wroteElsewhere(since: Snapshot): boolean {
    const { state } = this.#evm;
    const now = state.snapshot();
    return state.countWrites(since, now) !== state.countWrites(since, now, this.#assertion.limbs);
  }

  #setAside(current: number): Strays {
    const { state } = this.#evm;
    const writes = state
      .changes(this.#enteredAt[current])
      .filter((write) => write.kind === "environment" || write.address !== this.#assertion.address);
    for (const write of writes) state.put(write, "before");
    return new Map(this.#strays[current]).set(this.#positions[current], writes);
  }
}
