import type { Message, Observer, State } from "../../evm/index.ts";
import { STASH_ADDRESS } from "../addresses.ts";
import type { CheatChain } from "./cheat.ts";

/** Counts the writes that were noted. It falls behind when a revert undoes some. */
const COUNT_SLOT = 0n;

/** Writes to the stash again what an inner frame's revert took from it, since forge keeps mocks and the like. */
export class StashRestorer implements Observer {
  readonly #state: State;
  readonly #writes = new Map<bigint, bigint>();
  #count = 0n;

  constructor({ evm }: CheatChain) {
    this.#state = evm.state;
  }

  note(slot: bigint, word: bigint): void {
    this.#writes.set(slot, word);
    this.#state.setStorage(STASH_ADDRESS, COUNT_SLOT, ++this.#count);
  }

  repair(): void {
    if (this.#state.storage(STASH_ADDRESS, COUNT_SLOT) === this.#count) return;
    for (const [slot, word] of this.#writes) this.#state.setStorage(STASH_ADDRESS, slot, word);
    this.#state.setStorage(STASH_ADDRESS, COUNT_SLOT, this.#count);
  }

  enter(): undefined {
    this.repair();
  }

  exit({ depth }: Message): undefined {
    if (depth > 0) return;
    this.repair();
    this.#state.setStorage(STASH_ADDRESS, COUNT_SLOT, 0n);
  }
}
