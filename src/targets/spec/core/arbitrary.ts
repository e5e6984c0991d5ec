/** Arbitrary values of a Solidity type: the search's parameter for it, and the value as a spec sees it. */

import { parseAbiParameter } from "abitype";
import { childParam, type Value } from "../../../search/codec.ts";
import { valueToJson } from "../../../search/json.ts";
import type { Param } from "../../../search/target.ts";
import { paramOf } from "../../abi-params.ts";
import type { Address } from "../api/contracts.ts";
import { SpecError } from "./errors.ts";
import type { InputRow } from "./handler.ts";

export function arbitraryParam(type: string, { name, site }: InputRow, actors: readonly Address[]): Param {
  try {
    return { ...suggest(paramOf(parseAbiParameter(type)), actors.map(BigInt)), name };
  } catch {
    throw new SpecError(`${JSON.stringify(type)} is not a Solidity type.`, site);
  }
}

function suggest(param: Param, actors: readonly bigint[]): Param {
  if (param.kind === "array") return { ...param, element: suggest(param.element, actors) };
  if (param.kind === "tuple") return { ...param, fields: param.fields.map((field) => suggest(field, actors)) };
  return param.kind === "address" ? { ...param, suggestions: actors } : param;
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
