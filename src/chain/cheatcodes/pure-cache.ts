/** Answers pure cheatcodes of one word, such as `addr` and `toString`, straight from and into the engine's memory. */

import type { Evm, RawHostContract } from "../../evm/index.ts";

const SIZE = 4 + 32;
const LIMBS = SIZE / 4;
const SLOT_BITS = 12;
const DECLINED = -1;

/** `answer` gives the output for some calldata, or undefined if that call reverts. */
export function pureCache(
  { lane: { bytes, outputEnd } }: Evm,
  selectors: ReadonlySet<number>,
  answer: (input: Uint8Array) => Uint8Array | undefined,
): RawHostContract {
  const memory = new DataView(bytes.buffer);
  const inputs = new Int32Array(LIMBS << SLOT_BITS);
  /** Back to front, as the engine keeps them. */
  const outputs = new Array<Uint8Array | undefined>(1 << SLOT_BITS);
  return (inputEnd, inputSize) => {
    if (inputSize !== SIZE || !selectors.has(memory.getUint32(inputEnd - 4, true))) return DECLINED;
    const start = inputEnd - SIZE;
    let hash = 0;
    for (let limb = 0; limb < LIMBS; limb++)
      hash = Math.imul(hash ^ memory.getInt32(start + 4 * limb, true), 0x9e3779b1);
    const slot = hash >>> (32 - SLOT_BITS);
    for (let limb = 0; limb < LIMBS; limb++) {
      const value = memory.getInt32(start + 4 * limb, true);
      if (inputs[slot * LIMBS + limb] !== value) outputs[slot] = undefined;
      inputs[slot * LIMBS + limb] = value;
    }
    outputs[slot] ??= answer(bytes.slice(start, inputEnd).reverse())?.reverse();
    const output = outputs[slot];
    if (!output) return DECLINED;
    bytes.set(output, outputEnd - output.length);
    return output.length;
  };
}
