/** Serves cheatcodes whose arguments are plain words, straight from and into the engine's memory. */

import type { RawHostContract } from "../../evm/index.ts";
import { coderOf } from "../abi/coders.ts";
import { memoize } from "../memo.ts";
import type { CheatChain, WordHandler } from "./cheat.ts";

export interface DirectForm {
  handler: WordHandler;
  /** The least calldata that holds its arguments. */
  size: number;
}

const reversedOutputOf = memoize((text: string) => coderOf("string").encode([text]).toReversed());

/** Back to front, a word is little-endian. Any other call goes to `otherwise`. */
export function serveDirectly(
  chain: CheatChain,
  forms: ReadonlyMap<number, DirectForm>,
  otherwise: RawHostContract,
): RawHostContract {
  const { lane } = chain.evm;
  const memory = new DataView(lane.bytes.buffer);
  let firstWord = 0;
  const word = (index: number): bigint => lane.wordAt(firstWord - 32 * index);
  return (inputEnd, inputSize) => {
    const form = inputSize >= 4 ? forms.get(memory.getUint32(inputEnd - 4, true)) : undefined;
    if (!form || inputSize < form.size) return otherwise(inputEnd, inputSize);
    firstWord = inputEnd - 4 - 32;
    const result = form.handler(word, chain);
    if (typeof result === "boolean") return result ? 0 : -1;
    if (typeof result === "string") {
      const output = reversedOutputOf(result);
      lane.bytes.set(output, lane.outputEnd - output.length);
      return output.length;
    }
    lane.setWordAt(lane.outputEnd - 32, result);
    return 32;
  };
}
