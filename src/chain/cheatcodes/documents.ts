/** Reading values out of JSON and TOML. */

import { type AbiParameter, parseAbiParameter } from "abitype";
import { componentsOf, elementOf } from "../abi/codecs.ts";
import { coderOf } from "../abi/coders.ts";
import { NO_BYTES } from "../bytes.ts";
import { type CheatCall, CheatError, ensure, type Family } from "./cheat.ts";
import { type Format, isContainer, READERS, select, selectOne } from "./json.ts";
import { PARSED_TYPES, type ParsedType, parse } from "./parse.ts";

const MAX_DEPTH = 128;

function coerce(value: unknown, type: ParsedType): unknown {
  ensure(!isContainer(value), `expected ${type}, found ${Array.isArray(value) ? "array" : "JSON object"}`);
  return parse(value instanceof Date ? value.toISOString() : String(value), type);
}

/** A Solidity type, or structs as EIP-712 writes them: `Order(Item[] items)Item(uint256 id)`. */
export function describedType(description: string): AbiParameter {
  const structs = [...description.matchAll(/(\w+)\(([^()]*)\)/g)];
  const declarations = structs.map(([, name, fields]) => `struct ${name} { ${fields.replaceAll(",", "; ")}; }`);
  try {
    return parseAbiParameter([structs[0]?.[1] ?? description, ...declarations]) as AbiParameter;
  } catch {
    throw new CheatError("type description should be a valid Solidity type or a EIP712 `encodeType` string");
  }
}

function coerceTo(value: unknown, parameter: AbiParameter): unknown {
  const { type } = parameter;
  const list = elementOf(parameter);
  if (list) {
    ensure(Array.isArray(value), `expected ${type}, found a single value`);
    return value.map((member) => coerceTo(member, list.element));
  }
  if (type !== "tuple") {
    // The encoder checks the width.
    return coerce(value, type.replace(/int\d+$/, "int256").replace(/^bytes(?!32$)\d+$/, "bytes") as ParsedType);
  }
  ensure(isContainer(value), "expected a struct, found a single value");
  return componentsOf(parameter).map((field, index) => {
    const key = Array.isArray(value) ? index : (field.name ?? "");
    ensure(Object.hasOwn(value, key), `field "${key}" not found in JSON object`);
    return coerceTo(value[key], field);
  });
}

function encodeAs(value: unknown, parameter: AbiParameter): Uint8Array {
  return coderOf([parameter]).encode([coerceTo(value, parameter)]);
}

function inferText(text: string): [string, unknown] {
  if (/^0x[\da-f]*$/i.test(text)) {
    const hex = text.length % 2 === 0 ? text : `0x0${text.slice(2)}`;
    return [{ 42: "address", 66: "bytes32" }[hex.length] ?? "bytes", hex];
  }
  // Too large for JavaScript, so its writer had to quote it.
  const number = /^-?\d{19,78}$/.test(text) ? BigInt(text) : 0n;
  return BigInt.asIntN(64, number) === number ? ["string", text] : [number < 0n ? "int256" : "uint256", number];
}

/** The ABI type that Foundry gives a value: an object is a struct with its fields in alphabetical order. */
function infer(value: unknown, depth = 0): [AbiParameter, unknown] {
  if (value === null) return [{ type: "uint256" }, 0n];
  if (value instanceof Date) return [{ type: "string" }, value.toISOString().replace(".000", "")];
  if (typeof value === "boolean") return [{ type: "bool" }, value];
  if (typeof value === "bigint") return [{ type: "uint256" }, BigInt.asUintN(256, value)];
  if (typeof value === "string") {
    const [type, typed] = inferText(value);
    return [{ type }, typed];
  }
  if (!isContainer(value)) throw new CheatError(`unsupported JSON number: ${value}`);
  ensure(depth < MAX_DEPTH, `the value is nested more than ${MAX_DEPTH} deep`);
  const members = Array.isArray(value)
    ? value
    : Object.keys(value)
        .sort()
        .map((key) => value[key]);
  const inferred = members.map((member) => infer(member, depth + 1));
  const components = inferred.map(([parameter]) => parameter);
  const values = inferred.map(([, member]) => member);
  if (!Array.isArray(value)) return [{ type: "tuple", components }, values];
  const [element = { type: "uint256" }] = components;
  return [{ ...element, type: `${element.type}[]` }, values];
}

export function encodeInferred(values: unknown[]): Uint8Array {
  if (values.length === 0) return NO_BYTES;
  const [parameter, value] = infer(values.length === 1 ? values[0] : values);
  return coderOf([parameter]).encode([value]);
}

function readingForms(format: Format): Family["forms"] {
  const read = READERS[format];
  const whole = (_: CheatCall, text: string, path = "$"): Uint8Array => encodeInferred(select(read(text), path));
  const forms: Family["forms"] = {
    [`parse${format}(string) returns (bytes)`]: whole,
    [`parse${format}(string,string) returns (bytes)`]: whole,
    [`parse${format}Type(string,string) returns (bytes)`]: (_, text: string, type: string) =>
      encodeAs(read(text), describedType(type)),
    [`parse${format}Type(string,string,string) returns (bytes)`]: (_, text: string, path: string, type: string) =>
      encodeAs(selectOne(read(text), path), describedType(type)),
    [`parse${format}TypeArray(string,string,string) returns (bytes)`]: (
      _,
      text: string,
      path: string,
      type: string,
    ) => {
      const element = describedType(type);
      return encodeAs(selectOne(read(text), path), { ...element, type: `${element.type}[]` });
    },
    [`keyExists${format}(string,string) returns (bool)`]: (_, text: string, path: string) =>
      select(read(text), path).length > 0,
    [`parse${format}Keys(string,string) returns (string[])`]: (_, text: string, path: string) => {
      const [value, ...others] = select(read(text), path);
      ensure(value !== undefined && others.length === 0, `key "${path}" must return exactly one JSON object`);
      ensure(isContainer(value) && !Array.isArray(value), `JSON value at "${path}" is not an object`);
      return Object.keys(value);
    },
  };
  const typed = Object.entries(PARSED_TYPES).flatMap(([name, type]) => [
    [name, type],
    [`${name}Array`, `${type}[]`],
  ]);
  for (const [name, type] of typed) {
    const parseAt = (_: CheatCall, text: string, path: string, fallback?: unknown): unknown => {
      const document = read(text);
      if (fallback !== undefined && select(document, path).length === 0) return fallback;
      return coerceTo(selectOne(document, path), { type });
    };
    for (const tail of ["", `,${type}`])
      forms[`parse${format}${name}(string,string${tail}) returns (${type})`] = parseAt;
  }
  return forms;
}

const jsonForms = readingForms("Json");

export const DOCUMENTS: Family[] = [
  {
    about:
      "Values at a path such as `.tokens[0].name`. The typed forms may take a default for a path that is missing. Filters are not supported.",
    summary:
      "`parseJson`, `parseJsonType`, `parseJsonTypeArray`, `parseJsonKeys`, `parseJsonArrayLength`, `keyExistsJson`, `keyExists`, and `parseJsonUint`, `parseJsonUintArray` and so on",
    forms: {
      ...jsonForms,
      "parseJsonArrayLength(string,string) returns (uint256)": (_, text: string, path: string) => {
        const [value, ...others] = select(READERS.Json(text), path);
        ensure(value !== undefined && others.length === 0, `key "${path}" must return exactly one JSON array`);
        ensure(Array.isArray(value), `JSON value at "${path}" is not an array`);
        return value.length;
      },
      "keyExists(string,string) returns (bool)": jsonForms["keyExistsJson(string,string) returns (bool)"],
    },
  },
  {
    about: "The same for TOML.",
    summary:
      "`parseToml`, `parseTomlType`, `parseTomlTypeArray`, `parseTomlKeys`, `keyExistsToml`, and `parseTomlUint`, `parseTomlUintArray` and so on",
    forms: readingForms("Toml"),
  },
];
