/** JSON and TOML, with exact integers. */

import type { AbiParameter } from "abitype";
import { load } from "../../support/lazy.ts";
import { coderOf } from "../abi/coders.ts";
import { checksum, NO_BYTES } from "../bytes.ts";
import { memoize } from "../memo.ts";
import { type CheatCall, CheatError, type CheatHandler, ensure, type Family } from "./cheat.ts";
import { writeText } from "./files.ts";
import { PARSED_TYPES, type ParsedType, parse, parseInteger } from "./parse.ts";

type Format = "Json" | "Toml";

const DEEPEST = 128;
const PATH_STEP = /\.?\[(?:(\d+)|'([^']*)'|"([^"]*)"|(\*))\]|\.(?:(\*)|([^.[\]]+))/y;

function json(): typeof import("lossless-json") {
  return load("lossless-json");
}

function reader(format: string, read: (text: string) => unknown): (text: string) => unknown {
  return memoize((text: string) => {
    try {
      return read(text.replace(/^\ufeff/, ""));
    } catch (error) {
      throw new CheatError(`failed parsing ${format}: ${(error as Error).message}`);
    }
  }, 16);
}

const READERS: Record<Format, (text: string) => unknown> = {
  Json: reader("JSON", (text) => json().parse(text, null, (digits) => parseInteger(digits) ?? Number(digits))),
  Toml: reader("TOML", (text) =>
    (load("smol-toml") as typeof import("smol-toml")).parse(text, { integersAsBigInt: true }),
  ),
};

function isContainer(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null;
}

/** The part of JSONPath that has names, indexes and `*`. */
function select(document: unknown, path: string): unknown[] {
  const steps = path.replace(/^\$/, "").replace(/^\.$/, "");
  let values = [document];
  for (PATH_STEP.lastIndex = 0; PATH_STEP.lastIndex < steps.length; ) {
    const step = PATH_STEP.exec(steps);
    ensure(step !== null, `the path "${path}" may have only names, indexes and *`);
    const key = step[1] ?? step[2] ?? step[3] ?? step[6];
    values = values.filter(isContainer).flatMap((value) => {
      if (key === undefined) return Object.values(value);
      return Object.prototype.propertyIsEnumerable.call(value, key) ? [value[key]] : [];
    });
  }
  return values;
}

function selectOne(document: unknown, path: string): unknown {
  const values = select(document, path);
  ensure(values.length === 1, `path "${path}" must return exactly one JSON value`);
  return values[0];
}

function coerce(value: unknown, type: ParsedType): unknown {
  ensure(!isContainer(value), `expected ${type}, found ${Array.isArray(value) ? "array" : "JSON object"}`);
  return parse(String(value), type);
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
  if (typeof value === "boolean") return [{ type: "bool" }, value];
  if (typeof value === "bigint") return [{ type: "uint256" }, BigInt.asUintN(256, value)];
  if (typeof value === "string") {
    const [type, typed] = inferText(value);
    return [{ type }, typed];
  }
  if (!isContainer(value)) throw new CheatError(`unsupported JSON number: ${value}`);
  ensure(depth < DEEPEST, `the value is nested more than ${DEEPEST} deep`);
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

function encode(values: unknown[]): Uint8Array {
  if (values.length === 0) return NO_BYTES;
  const [parameter, value] = infer(values.length === 1 ? values[0] : values);
  return coderOf([parameter]).encode([value]);
}

function readingForms(format: Format): Family["forms"] {
  const read = READERS[format];
  const whole = (_: CheatCall, text: string, path = "$"): Uint8Array => encode(select(read(text), path));
  const forms: Family["forms"] = {
    [`parse${format}(string) returns (bytes)`]: whole,
    [`parse${format}(string,string) returns (bytes)`]: whole,
    [`keyExists${format}(string,string) returns (bool)`]: (_, text: string, path: string) =>
      select(read(text), path).length > 0,
    [`parse${format}Keys(string,string) returns (string[])`]: (_, text: string, path: string) => {
      const value = selectOne(read(text), path);
      ensure(isContainer(value) && !Array.isArray(value), `JSON value at "${path}" is not an object`);
      return Object.keys(value);
    },
  };
  for (const [name, type] of Object.entries(PARSED_TYPES)) {
    forms[`parse${format}${name}(string,string) returns (${type})`] = (_, text: string, path: string) =>
      coerce(selectOne(read(text), path), type);
    forms[`parse${format}${name}Array(string,string) returns (${type}[])`] = (_, text: string, path: string) => {
      const value = selectOne(read(text), path);
      ensure(Array.isArray(value), `expected ${type}[], found a single value`);
      return value.map((member) => coerce(member, type));
    };
  }
  return forms;
}

function toJson(value: unknown, type: ParsedType): unknown {
  if (Array.isArray(value)) return value.map((member) => toJson(member, type));
  // As Foundry writes them, for readers that would round.
  if (typeof value === "bigint")
    return BigInt.asIntN(64, value) === value || BigInt.asUintN(64, value) === value ? value : `${value}`;
  if (type === "address") return checksum(value as `0x${string}`);
  // Text that is a serialized object nests as that object.
  return type === "string" && /^\s*\{.*\}\s*$/s.test(value as string) ? READERS.Json(value as string) : value;
}

function serializer(type: ParsedType): CheatHandler {
  return ({ chain: { stash } }, object: string, key: string, value: unknown) => {
    const fields = {
      ...(READERS.Json(stash.get<string>(`json ${object}`) ?? "{}") as object),
      [key]: toJson(value, type),
    };
    const text = json().stringify(fields);
    stash.set(`json ${object}`, text);
    return text;
  };
}

const jsonForms = readingForms("Json");

export const DOCUMENTS: Family[] = [
  {
    about: "Values at a path such as `.tokens[0].name`. Filters and recursive descent are not supported.",
    summary:
      "`parseJson`, `parseJsonKeys`, `keyExistsJson`, `keyExists`, and `parseJsonUint`, `parseJsonUintArray` and so on",
    forms: {
      ...jsonForms,
      "keyExists(string,string) returns (bool)": jsonForms["keyExistsJson(string,string) returns (bool)"],
    },
  },
  {
    about: "The same for TOML.",
    summary: "`parseToml`, `parseTomlKeys`, `keyExistsToml`, and `parseTomlUint`, `parseTomlUintArray` and so on",
    forms: readingForms("Toml"),
  },
  {
    about: "Add a field to a named object and return its JSON. `writeJson` is as `writeFile`.",
    summary: "`serializeUint(string object, string key, value)` and so on, also for arrays; `writeJson(json, path)`",
    forms: {
      ...Object.fromEntries(
        Object.entries(PARSED_TYPES).flatMap(([name, type]) =>
          [type, `${type}[]`].map((value) => [
            `serialize${name}(string,string,${value}) returns (string)`,
            serializer(type),
          ]),
        ),
      ),
      "writeJson(string,string)": (call, text: string, path: string) => writeText(call, path, text),
    },
  },
];
