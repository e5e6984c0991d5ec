/** The values that a transaction's calls took and returned, and that it logged or hashed, each kept with its siblings. */

import type { AbiParameter } from "abitype";
import { AbiValueError, CHEATCODE_ADDRESS, type Chain, CONSOLE_ADDRESS } from "../../chain/index.ts";
import { tuplesOf, untypedTuple } from "../../search/structure/tuples.ts";
import type { KnownTuple, Param } from "../../search/target.ts";
import { paramOf } from "../abi-params.ts";
import { fromAbiValue } from "../abi-values.ts";

/** Decoding is slow, and a large protocol makes hundreds of calls in one transaction. */
const MAX_FRAMES = 12;
const MAX_LOGS = 8;
const MAX_HASHED = 4;
const MAX_BYTES = 4096;

const paramsByTypes = new WeakMap<readonly AbiParameter[], Param[]>();

function typedTuples(types: readonly AbiParameter[], values: readonly unknown[]): KnownTuple[] {
  const params = paramsByTypes.get(types) ?? types.map((type) => paramOf(type));
  paramsByTypes.set(types, params);
  return tuplesOf(
    params,
    values.map((value, index) => fromAbiValue(params[index], value)),
  );
}

/** Two words are a mapping's key and slot. Anything longer may be a struct that the code knows by its hash. */
export function hashedTuples(preimages: Iterable<Uint8Array>): KnownTuple[] {
  return [...preimages].filter(({ length }) => length > 64 && length % 32 === 0).map(untypedTuple);
}

/** The last transaction must have recorded frames and preimages. What it returned comes first. */
export function tuplesOfTransaction({ evm, decoder }: Chain): KnownTuple[] {
  const returned: KnownTuple[] = [];
  const taken: KnownTuple[] = [];
  const all = evm.frames();
  const frames = all.filter(({ kind, address, isStatic, input, output, reverted }) => {
    const isTestTool = address === CHEATCODE_ADDRESS || address === CONSOLE_ADDRESS;
    const isPlainGetter = isStatic && output.length <= 32 && input.length <= 68;
    const isSmall = input.length + output.length <= MAX_BYTES;
    return !reverted && !isTestTool && !isPlainGetter && isSmall && (kind === "call" || kind === "staticcall");
  });
  // Calls that can write say more than the getters that a harness calls around them.
  const chosen = new Set([all[0], ...frames.filter(({ isStatic }) => !isStatic), ...frames]);
  for (const { address, input, output, depth } of [...chosen].filter(Boolean).slice(0, MAX_FRAMES)) {
    const call = decoder.call(address, input);
    if (call === undefined) continue;
    if (depth > 0) taken.push(...typedTuples(call.inputs, call.args));
    try {
      returned.push(...typedTuples(call.coder.item.outputs, call.coder.output.decode(output)));
    } catch (error) {
      if (!(error instanceof AbiValueError)) throw error;
    }
  }
  const logs = evm.logs().filter(({ reverted, data }) => !reverted && data.length <= MAX_BYTES);
  const logged = logs.slice(-MAX_LOGS).flatMap((log) => {
    const event = decoder.event(log);
    return event ? typedTuples(event.inputs, event.args) : [];
  });
  return [...returned, ...logged, ...hashedTuples(evm.preimages().values()).slice(-MAX_HASHED), ...taken];
}
