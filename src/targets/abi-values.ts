/** Converts between the search's values and those of the ABI coders. */

import { fromHex, fromText, toAddress } from "../chain/index.ts";
import { childParam, type Value } from "../search/codec.ts";
import type { Param } from "../search/target.ts";

export function toAbiValue(param: Param, value: Value): unknown {
  if (Array.isArray(value)) return value.map((member, index) => toAbiValue(childParam(param, value, index), member));
  if (param.kind === "address") return toAddress(value as bigint);
  return param.kind === "bool" ? value !== 0n : value;
}

export function fromAbiValue(param: Param, value: unknown): Value {
  if (param.kind === "array" || param.kind === "tuple") {
    // A struct is an object with its fields in order, and a tuple without names is an array.
    return Object.values(value as object).map((member, index) => fromAbiValue(childParam(param, [], index), member));
  }
  if (param.kind === "string") return fromText(value as string);
  if (param.kind === "bytes" || param.kind === "fixedBytes") return fromHex(value as string);
  return BigInt(value as bigint | boolean | string);
}
