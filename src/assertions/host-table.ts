/** Turns a table of functions, by Solidity signature, into a host contract. */

import { AbiValueError, encodeError, type FunctionCoder, functionCoder, selectorOf } from "../chain/index.ts";
import { type Message, type Reply, Status } from "../evm/index.ts";

/** Thrown by a host function to revert with `Error(message)`. */
export class PrecompileRefusal extends Error {}

/** A function returns its result, or an array when its signature has several. */
export type HostFunctions<Context> = Record<string, (context: Context, ...args: never[]) => unknown>;

export function refuse(message: string): Reply {
  return { status: Status.Revert, output: encodeError(message) };
}

export class HostTable<Context> {
  readonly #entries = new Map<number, { coder: FunctionCoder; run: HostFunctions<Context>[string] }>();

  constructor(functions: HostFunctions<Context>) {
    for (const [signature, run] of Object.entries(functions)) {
      const coder = functionCoder(signature);
      this.#entries.set(coder.selector, { coder, run });
    }
  }

  /** Undefined for a selector that the table lacks. */
  answer(context: Context, { input }: Message): Reply | undefined {
    const entry = this.#entries.get(selectorOf(input));
    if (!entry) return undefined;
    const { coder, run } = entry;
    try {
      const result = run(context, ...(coder.input.decode(input) as never[]));
      const results = coder.item.outputs.length === 1 ? [result] : ((result ?? []) as unknown[]);
      return { status: Status.Success, output: coder.output.encode(results) };
    } catch (error) {
      if (error instanceof PrecompileRefusal || error instanceof AbiValueError)
        return refuse(`${coder.name}: ${error.message}`);
      throw error;
    }
  }
}
