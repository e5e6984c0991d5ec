/**
 * Observers whose work outlasts a transaction, such as that of mocks. The state says which are wanted, so they follow
 * it to any worker. They slow every call, so each runs only while some state that may be in use wants it.
 */

import { accountOf, type Observer } from "../../evm/index.ts";
import { STASH_ADDRESS } from "../addresses.ts";
import type { CheatChain, PartClass } from "./cheat.ts";

/** A bit for each class, by its place in the list. */
const WANTED = "lasting observers";
const STASH = accountOf(STASH_ADDRESS).limbs;

export class LastingObservers {
  readonly #chain: CheatChain;
  readonly #classes: readonly PartClass<Observer>[];
  readonly #running = new Map<PartClass<Observer>, () => void>();
  #stopGuard: (() => void) | undefined;

  constructor(chain: CheatChain, classes: readonly PartClass<Observer>[]) {
    this.#chain = chain;
    this.#classes = classes;
  }

  want(Class: PartClass<Observer>, isWanted: boolean): void {
    const { stash } = this.#chain;
    const [before, bit] = [stash.word(WANTED), this.#bitOf(Class)];
    const after = isWanted ? before | bit : before & ~bit;
    if (after !== before) stash.setWord(WANTED, after);
    this.resume();
  }

  /** Starts the observers that the state wants. */
  resume(): void {
    const { stash, evm, cheats } = this.#chain;
    const wanted = stash.word(WANTED);
    if (wanted === 0n) return;
    for (const Class of this.#classes) {
      if (this.#running.has(Class) || (wanted & this.#bitOf(Class)) === 0n) continue;
      this.#running.set(Class, evm.observe(cheats.part(Class)));
      // A check that last ran unobserved does not know that it depends on this observer.
      evm.expireWatches();
    }
    this.#stopGuard ??= evm.observe({ enter: ({ depth }) => (depth === 0 ? void this.#stopUnwanted() : undefined) });
  }

  #bitOf(Class: PartClass<Observer>): bigint {
    return 1n << BigInt(this.#classes.indexOf(Class));
  }

  /**
   * A look at an earlier state of a sequence ends without a word, so it must stop nothing. Only when nothing has
   * written to the stash since set-up is the state known to be no such look.
   */
  #stopUnwanted(): void {
    const { stash, evm, setUp } = this.#chain;
    const wanted = stash.word(WANTED);
    const unwanted = [...this.#running].filter(([Class]) => (wanted & this.#bitOf(Class)) === 0n);
    if (unwanted.length === 0 || setUp === undefined) return;
    if (evm.state.countWrites(setUp, evm.state.snapshot(), STASH) > 0) return;
    for (const [Class, stop] of unwanted) {
      stop();
      this.#running.delete(Class);
    }
    if (this.#running.size > 0) return;
    this.#stopGuard?.();
    this.#stopGuard = undefined;
  }
}
