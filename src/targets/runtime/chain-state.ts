import type { Snapshot, State, Write } from "../../evm/index.ts";
import type { OpenChain } from "./open-chain.ts";
import type { Stateful, StateWatch } from "./state.ts";

/** The chain as a part of a target's state. A mark is a snapshot, and a saved state is a delta from set-up. */
export class ChainState implements Stateful {
  readonly #opened: OpenChain;
  readonly #state: State;
  #afterSetUp: Snapshot | undefined;

  constructor(opened: OpenChain) {
    this.#opened = opened;
    this.#state = opened.chain.evm.state;
  }

  /** What set-up changed, or has changed so far. */
  setUpWrites(): Write[] {
    return this.#state.changes(this.#opened.origin, this.#afterSetUp);
  }

  seal(): void {
    this.#afterSetUp = this.#opened.finishSetUp();
  }

  mark(): Snapshot {
    return this.#state.snapshot();
  }

  rewind(mark: Snapshot): void {
    this.#state.restore(mark);
  }

  viewAt<Value>(mark: Snapshot, view: () => Value): Value {
    return this.#state.viewAt(mark, view);
  }

  save(): Uint8Array {
    return this.#state.delta(this.#afterSetUp as Snapshot);
  }

  reset(saved?: Uint8Array): void {
    this.rewind(this.#afterSetUp as Snapshot);
    if (saved) this.#opened.chain.applyDelta(saved);
  }

  watch(): StateWatch {
    return this.#opened.chain.evm.watch();
  }
}
