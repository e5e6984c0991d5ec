/** Serves cheatcodes whose arguments and result are plain words, straight from and into the engine's memory. */

import type { RawHostContract } from "../../evm/index.ts";
import type { Chain } from "../chain.ts";
import type { WordHandler } from "./cheat.ts";

export interface DirectForm {
  handler: WordHandler;
  /** The least calldata that holds its arguments. */
  size: number;
}

/** Back to front, a word is little-endian. Any other call goes to `otherwise`. */
export function serveDirectly(
  chain: Chain,
  forms: ReadonlyMap<number, DirectForm>,
  otherwise: RawHostContract,
): RawHostContract {
  const { bytes, outputEnd } = chain.evm.lane;
  const memory = new DataView(bytes.buffer);
  let firstWord = 0;
  const word = (index: number): bigint => {
    const at = firstWord - 32 * index;
    let limb = at + 24;
    while (limb > at && (memory.getInt32(limb) | memory.getInt32(limb + 4)) === 0) limb -= 8;
    let value = memory.getBigUint64(limb, true);
    for (limb -= 8; limb >= at; limb -= 8) value = (value << 64n) | memory.getBigUint64(limb, true);
    return value;
  };
  return (inputEnd, inputSize) => {
    const form = inputSize >= 4 ? forms.get(memory.getUint32(inputEnd - 4, true)) : undefined;
    if (!form || inputSize < form.size) return otherwise(inputEnd, inputSize);
    firstWord = inputEnd - 4 - 32;
    const result = form.handler(word, chain);
    if (typeof result === "boolean") return result ? 0 : -1;
    for (let limb = 0, rest = result; limb < 32; limb += 8, rest >>= 64n)
      memory.setBigUint64(outputEnd - 32 + limb, rest, true);
    return 32;
  };
}
