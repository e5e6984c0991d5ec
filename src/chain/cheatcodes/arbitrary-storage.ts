/** Accounts whose unwritten slots hold random values. */

import type { Address, Observer } from "../../evm/index.ts";
import { keccakWord } from "../bytes.ts";
import { type CheatCall, type CheatChain, type Family, sameFor } from "./cheat.ts";

interface Marking {
  /** The account that was marked. Its copies have the same values. */
  origin: Address;
  /** Also the slots that hold something get a random value, once. */
  overwrites: boolean;
}

export class ArbitraryStorage implements Observer {
  readonly #chain: CheatChain;

  constructor(chain: CheatChain) {
    this.#chain = chain;
  }

  markingOf(address: Address): Marking | undefined {
    return this.#chain.stash.get<Marking>(`arbitrary ${address}`);
  }

  mark(address: Address, marking: Marking): void {
    this.#chain.stash.set(`arbitrary ${address}`, marking);
    this.#chain.cheats.keep(ArbitraryStorage);
  }

  /** The engine tells of a read before it takes the value. */
  storage(access: "read" | "write", address: Address, slot: bigint): void {
    const { stash, evm, cheats } = this.#chain;
    const marking = this.markingOf(address);
    const settled = `arbitrary ${address} ${slot}`;
    if (!marking || stash.word(settled) !== 0n) return;
    stash.setWord(settled, 1n);
    const isKnown = evm.state.storage(address, slot) !== 0n || evm.state.isWarm(address, slot);
    if (access === "write" || (isKnown && !marking.overwrites)) return;
    evm.state.setStorage(address, slot, keccakWord(`${cheats.seed} ${marking.origin} ${slot}`));
  }
}

export const ARBITRARY_STORAGE: Family[] = [
  {
    about:
      "A slot of the account that is read while it is empty gets a value that follows from the run's seed. With `overwrite`, so does one that is not empty.",
    forms: sameFor(
      ["setArbitraryStorage(address account)", "setArbitraryStorage(address account, bool overwrite)"],
      ({ chain }: CheatCall, origin: Address, overwrites = false) =>
        chain.cheats.part(ArbitraryStorage).mark(origin, { origin, overwrites }),
    ),
  },
];
