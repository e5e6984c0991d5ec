/**
 * Converts between value trees and the JSON of stored calls. Integers and choices are decimal strings, addresses and
 * bytes are hex, a string is text (or `{ hex }` if it is not UTF-8), and a union is `{ option, value }`.
 */

import { isUtf8 } from "node:buffer";
import { toAddress } from "../support/bytes.ts";
import { InputError } from "../support/errors.ts";
import type { Json } from "../support/json.ts";
import { childParam, rangeOf, type Value } from "./codec.ts";
import type { Param } from "./target.ts";

export function valueToJson(param: Param, value: Value): Json {
  if (typeof value === "bigint") {
    if (param.kind === "bool") return value !== 0n;
    return param.kind === "address" ? toAddress(value) : value.toString();
  }
  if (value instanceof Uint8Array) {
    const bytes = Buffer.from(value);
    const hex = `0x${bytes.toString("hex")}`;
    if (param.kind !== "string") return hex;
    return isUtf8(bytes) ? bytes.toString("utf8") : { hex };
  }
  if (param.kind === "union") {
    const option = childParam(param, value, 1);
    return { option: option.name, value: valueToJson(option, value[1]) };
  }
  return value.map((member, index) => valueToJson(childParam(param, value, index), member));
}

/** Throws an `InputError` that names `place` if the JSON does not fit the type. */
export function valueFromJson(param: Param, json: Json | undefined, place: string = param.name): Value {
  const refuse = (expected: string): never => {
    throw new InputError(`${place || "An argument"} must be ${expected}, but is ${JSON.stringify(json) ?? "missing"}.`);
  };
  const fromHex = (text: Json | undefined): Uint8Array =>
    typeof text === "string" && /^0x[0-9a-f]*$/i.test(text) && text.length % 2 === 0
      ? new Uint8Array(Buffer.from(text.slice(2), "hex"))
      : refuse("bytes in hex");
  const fields = typeof json === "object" && json !== null && !Array.isArray(json) ? json : undefined;
  switch (param.kind) {
    case "bool":
      return typeof json === "boolean" ? BigInt(json) : refuse("true or false");
    case "bytes":
      return fromHex(json);
    case "fixedBytes": {
      const bytes = fromHex(json);
      return bytes.length === param.size ? bytes : refuse(`${param.size} bytes`);
    }
    case "string":
      if (typeof json === "string") return new TextEncoder().encode(json);
      return fields ? fromHex(fields.hex) : refuse("text");
    case "array":
    case "tuple": {
      const length = param.kind === "tuple" ? param.fields.length : param.length;
      if (!Array.isArray(json)) return refuse("a list");
      if (length !== undefined && json.length !== length) return refuse(`a list of ${length}`);
      return json.map((member, index) => valueFromJson(childParam(param, [], index), member, `${place}[${index}]`));
    }
    case "union": {
      const index = param.options.findIndex((option) => option.name === fields?.option);
      if (index < 0) return refuse(`one of ${param.options.map((option) => option.name).join(", ")}`);
      return [BigInt(index), valueFromJson(param.options[index], fields?.value, place)];
    }
    default: {
      const [min, max] = rangeOf(param);
      const whole = typeof json === "string" ? /^(-?\d+|0x[0-9a-f]+)$/i.test(json) : Number.isSafeInteger(json);
      const value = whole ? BigInt(json as string | number) : undefined;
      if (value !== undefined && value >= min && value <= max) return value;
      return refuse(param.kind === "address" ? "an address" : `a whole number from ${min} to ${max}`);
    }
  }
}
