/** Converts between the words of a `Call` and plain value trees. */

import { dataLimbs, LIMBS, readBytes, wordFromLimbs, writeBytes, writeSmall, writeWord } from "../support/words.ts";
import type { Param, ParamType } from "./target.ts";

/**
 * Integers (signed ones may be negative), booleans (0 or 1), addresses and choices are a `bigint`. Fixed bytes, bytes
 * and strings are a `Uint8Array`. Arrays and tuples are arrays, and a union is `[index, value]`.
 */
export type Value = bigint | Uint8Array | Value[];

export function decodeValues(params: readonly Param[], words: Uint32Array): Value[] {
  let at = 0;
  const next = (): number => {
    at += LIMBS;
    return at - LIMBS;
  };
  const decode = (param: Param): Value => {
    switch (param.kind) {
      case "int":
        return BigInt.asIntN(256, wordFromLimbs(words, next()));
      case "fixedBytes":
        return readBytes(words, next(), param.size);
      case "bytes":
      case "string": {
        const length = words[next()];
        const bytes = readBytes(words, at, length);
        at += dataLimbs(length);
        return bytes;
      }
      case "array": {
        const members: Value[] = [];
        for (let left = param.length ?? words[next()]; left > 0; left--) members.push(decode(param.element));
        return members;
      }
      case "tuple":
        return param.fields.map(decode);
      case "union": {
        const index = words[next()];
        return [BigInt(index), decode(param.options[index])];
      }
      default:
        return wordFromLimbs(words, next());
    }
  };
  return params.map(decode);
}

/** Typed arrays are slow to make, so values are encoded here and copied once. */
let encoded = new Uint32Array(1024);

export function encodeValues(params: readonly Param[], values: readonly Value[]): Uint32Array {
  let size = 0;
  const reserve = (limbs: number): number => {
    size += limbs;
    if (size > encoded.length) {
      const larger = new Uint32Array(2 * size);
      larger.set(encoded);
      encoded = larger;
    }
    return size - limbs;
  };
  const putCount = (count: number): void => {
    const at = reserve(LIMBS);
    writeSmall(encoded, at, count);
  };
  const encode = (param: Param, value: Value): void => {
    if (typeof value === "bigint") {
      const at = reserve(LIMBS);
      writeWord(encoded, at, value);
    } else if (value instanceof Uint8Array) {
      if (param.kind !== "fixedBytes") putCount(value.length);
      const at = reserve(dataLimbs(value.length));
      writeBytes(encoded, at, value);
    } else {
      if (param.kind === "array" && param.length === undefined) putCount(value.length);
      for (let index = 0; index < value.length; index++) encode(childParam(param, value, index), value[index]);
    }
  };
  for (let index = 0; index < params.length; index++) encode(params[index], values[index]);
  return encoded.slice(0, size);
}

/** The type of `value[index]`, for an array, tuple or union. */
export function childParam(param: Param, value: readonly Value[], index: number): Param {
  if (param.kind === "array") return param.element;
  if (param.kind === "tuple") return param.fields[index];
  if (param.kind !== "union") throw new TypeError(`${param.name} is a ${param.kind}, which has no members.`);
  return index === 0
    ? { kind: "choice", count: param.options.length, name: param.name }
    : param.options[Number(value[0])];
}

/** The simplest value of a type: the least, empty, or the first option. */
export function zeroValue(param: Param): Value {
  switch (param.kind) {
    case "fixedBytes":
      return new Uint8Array(param.size);
    case "bytes":
    case "string":
      return new Uint8Array(0);
    case "array":
      return Array.from({ length: param.length ?? 0 }, () => zeroValue(param.element));
    case "tuple":
      return param.fields.map(zeroValue);
    case "union":
      return [0n, zeroValue(param.options[0])];
    case "uint":
      return param.min ?? 0n;
    default:
      return 0n;
  }
}

/** The least and greatest value of a type that is held as a `bigint`. */
export function rangeOf(param: ParamType): [min: bigint, max: bigint] {
  switch (param.kind) {
    case "uint":
      return [param.min ?? 0n, param.max ?? (1n << BigInt(param.bits)) - 1n];
    case "int":
      return [-(1n << BigInt(param.bits - 1)), (1n << BigInt(param.bits - 1)) - 1n];
    case "bool":
      return [0n, 1n];
    case "address":
      return [0n, (1n << 160n) - 1n];
    case "choice":
      return [0n, BigInt(param.count - 1)];
    default:
      throw new TypeError(`A ${param.kind} is not a number.`);
  }
}

export function clamp(value: bigint, min: bigint, max: bigint): bigint {
  if (value < min) return min;
  return value > max ? max : value;
}
