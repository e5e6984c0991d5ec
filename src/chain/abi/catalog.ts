/** The functions, errors and events of some ABIs by selector. Each kind is hashed when it is first needed. */

import type { Abi, AbiEvent, AbiFunction, AbiParameter } from "abitype";
import type { Hex } from "../../evm/index.ts";
import { keccak, toHex } from "../bytes.ts";
import { signatureOf } from "./coders.ts";

interface Items {
  function: AbiFunction;
  event: AbiEvent;
  error: { name: string; inputs: readonly AbiParameter[] };
}

export class Catalog {
  readonly #abis: readonly Abi[];
  readonly #indexes = new Map<keyof Items, Map<Hex, Items[keyof Items][]>>();

  constructor(abis: readonly Abi[]) {
    this.#abis = abis;
  }

  /** By four bytes, or by first topic for an event. */
  find<Kind extends keyof Items>(kind: Kind, selector: Hex): readonly Items[Kind][] {
    const index = this.#indexes.get(kind) ?? this.#index(kind);
    return (index.get(selector) ?? []) as Items[Kind][];
  }

  #index(kind: keyof Items): Map<Hex, Items[keyof Items][]> {
    const index = new Map<Hex, Items[keyof Items][]>();
    const seen = new Set<string>();
    for (const item of this.#abis.flat()) {
      if (item.type !== kind) continue;
      const signature = signatureOf(item);
      const shape = `${signature} ${item.inputs.map((input) => "indexed" in input && input.indexed)}`;
      if (seen.has(shape)) continue;
      seen.add(shape);
      const selector = toHex(keccak(signature), 0, kind === "event" ? 32 : 4);
      index.set(selector, [...(index.get(selector) ?? []), item]);
    }
    this.#indexes.set(kind, index);
    return index;
  }
}
