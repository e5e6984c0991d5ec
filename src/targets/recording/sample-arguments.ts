/** Ordinary values for a function's parameters, for calls that are made outside the search. */

import type { AbiParameter } from "abitype";
import { componentsOf, elementOf, keccakWord, toAddress, wordToHex } from "../../chain/index.ts";
import type { Address } from "../../evm/index.ts";

export interface ArgumentStyle {
  number(parameter: AbiParameter, position: number): bigint;
  address(parameter: AbiParameter, position: number): Address;
  flag: boolean;
  /** Of every array whose type does not fix it. */
  length: number;
}

/** Values in the form that `Coder.encode` takes. A number that is too large for its type is cut down to fit. */
export function sampleArguments(parameters: readonly AbiParameter[], style: ArgumentStyle): unknown[] {
  let position = 0;
  const sample = (parameter: AbiParameter): unknown => {
    const { type } = parameter;
    const list = elementOf(parameter);
    if (list) {
      const length = Number(/\[(\d+)\]$/.exec(type)?.[1] ?? style.length);
      return Array.from({ length }, () => sample(list.element));
    }
    if (type === "tuple") return componentsOf(parameter).map(sample);
    if (type === "address") return style.address(parameter, position++);
    if (type === "bool") return style.flag;
    if (type === "string") return "a";
    if (type === "bytes") return "0x";
    if (type === "function") return `0x${"00".repeat(24)}`;
    const number = style.number(parameter, position++);
    const width = Number(/\d+/.exec(type)?.[0] ?? 256);
    if (type.startsWith("bytes")) return `0x${wordToHex(BigInt.asUintN(8 * width, number)).slice(-2 * width)}`;
    if (parameter.internalType?.startsWith("enum ")) return number === 0n ? 0n : 1n;
    const largest = (1n << BigInt(type.startsWith("int") ? width - 1 : width)) - 1n;
    return number > largest ? largest : number;
  };
  return parameters.map(sample);
}

const MAGNITUDES = [10n ** 20n, 10n ** 18n, 10n ** 24n, 1000n];

/** Amounts of several sizes and accounts that nobody else uses, the same for each `variant`. */
export function arbitraryStyle(variant: number): ArgumentStyle {
  const hash = (position: number): bigint => keccakWord(`argument ${variant} ${position}`);
  const magnitude = MAGNITUDES[variant % MAGNITUDES.length];
  return {
    number: (_, position) => magnitude / 10n + (hash(position) % magnitude),
    address: (_, position) => toAddress(hash(position)),
    flag: variant % 2 === 0,
    length: 1 + (variant % 2),
  };
}
