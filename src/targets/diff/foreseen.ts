/**
 * The search carries addresses from one sequence to the next, so a call can name a contract before it is created. If it
 * then gets another address in the other version, that call has reached it on one side only.
 */

import { type Chain, toAddress } from "../../chain/index.ts";
import type { Address } from "../../evm/index.ts";
import { looksLikeAddress } from "../chain-values.ts";
import type { Stateful } from "../runtime/state.ts";
import { wordsOf } from "./views.ts";

/** The addresses without code that the calls of this sequence have named. */
export class ForeseenAddresses implements Stateful {
  #addresses: Address[] = [];

  note({ evm }: Chain, calldata: Uint8Array): void {
    for (const address of wordsOf(calldata.subarray(4)).filter(looksLikeAddress).map(toAddress)) {
      if (evm.state.codeBase(address) < 0 && !this.has(address)) this.#addresses.push(address);
    }
  }

  has(address: Address): boolean {
    return this.#addresses.includes(address);
  }

  mark(): number {
    return this.#addresses.length;
  }

  rewind(mark: number): void {
    this.#addresses.length = mark;
  }

  save(): Uint8Array {
    return Buffer.from(JSON.stringify(this.#addresses));
  }

  reset(saved?: Uint8Array): void {
    this.#addresses = saved ? JSON.parse(Buffer.from(saved).toString()) : [];
  }
}
