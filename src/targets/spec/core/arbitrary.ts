/** Arbitrary values of a Solidity type: the search's parameter for it, and the value as a spec sees it. */

import { parseAbiParameter } from "abitype";
import { childParam, type Value } from "../../../search/codec.ts";
import { valueToJson } from "../../../search/json.ts";
import type { Param } from "../../../search/target.ts";
import { paramOf } from "../../abi-params.ts";
import { type Site, SpecError } from "./errors.ts";

export function arbitraryParam(type: string, name: string, site: Site): Param {
  try {
    return { ...paramOf(parseAbiParameter(type), {}), name };
  } catch {
    throw new SpecError(`${JSON.stringify(type)} is not a Solidity type.`, site);
  }
}

export function specValue(param: Param, value: Value): unknown {
  if (typeof value === "bigint")
    return param.kind === "bool" || param.kind === "address" ? valueToJson(param, value) : value;
  if (value instanceof Uint8Array)
    return param.kind === "string" ? new TextDecoder().decode(value) : valueToJson(param, value);
  const members = value.map((member, index) => specValue(childParam(param, value, index), member));
  if (param.kind !== "tuple" || param.fields.some((field) => field.name === "")) return members;
  return Object.fromEntries(param.fields.map((field, index) => [field.name, members[index]]));
}
