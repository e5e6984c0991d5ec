/** Names the error of the last call, without the values of any one revert. Each distinct error is decoded once. */

import { type Chain, ERROR_SELECTOR, PANIC_SELECTOR } from "../../chain/index.ts";
import type { Status } from "../../evm/index.ts";

/** Enough of an `Error(string)` to tell it from others: the selector, the offset, the length and two words of text. */
const HASHED_BYTES = 132;
const MAX_REMEMBERED = 4096;
const MAX_NAME_LENGTH = 120;

export class RevertNames {
  readonly #chain: Chain;
  readonly #names = new Map<number, string>();

  constructor(chain: Chain) {
    this.#chain = chain;
  }

  ofLastCall(status: Status): string {
    const { evm, decoder } = this.#chain;
    const { words, outputEnd, outputSelector: selector, outputSize } = evm.lane;
    const hasDetail = selector === ERROR_SELECTOR || selector === PANIC_SELECTOR;
    let hash = Math.imul(selector ^ status, 0x9e3779b1);
    for (let limb = hasDetail ? Math.min(outputSize, HASHED_BYTES) >>> 2 : 0; limb > 1; limb--) {
      hash = Math.imul(hash ^ (hash >>> 15) ^ words[(outputEnd >>> 2) - limb], 0x9e3779b1);
    }
    let name = this.#names.get(hash);
    if (name === undefined) {
      const output = evm.lane.output();
      const unknown = output.length > 0 && !hasDetail ? `error 0x${selector.toString(16).padStart(8, "0")}` : undefined;
      const text =
        (hasDetail ? undefined : (decoder.error(output)?.name ?? unknown)) ??
        decoder.describeFailure({ status, output });
      // Messages that hold an address or an amount differ beyond the part that is hashed.
      name = text.replace(/0x[0-9a-f]{40,}|\d{4,}/gi, "…").slice(0, outputSize > HASHED_BYTES ? 64 : MAX_NAME_LENGTH);
      if (this.#names.size >= MAX_REMEMBERED) this.#names.clear();
      this.#names.set(hash, name);
    }
    return name;
  }
}
