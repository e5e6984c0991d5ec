import type { AbiParameter } from "abitype";
import type { Hex } from "../../evm/index.ts";
import { componentsOf, elementOf } from "../abi/codecs.ts";
import { coderOf } from "../abi/coders.ts";
import { checksum, fromHex } from "../bytes.ts";
import { type CheatCall, CheatError, type CheatHandler, ensure, type Family } from "./cheat.ts";
import { describedType } from "./documents.ts";
import { isFile, readText, writeText } from "./files.ts";
import { type Format, isContainer, json, READERS, toml } from "./json.ts";
import { PARSED_TYPES, type ParsedType } from "./parse.ts";

function toJson(value: unknown, type: ParsedType): unknown {
  if (Array.isArray(value)) return value.map((member) => toJson(member, type));
  // As Foundry writes them, for readers that would round.
  if (typeof value === "bigint")
    return BigInt.asIntN(64, value) === value || BigInt.asUintN(64, value) === value ? value : `${value}`;
  if (type === "address") return checksum(value as `0x${string}`);
  // Text that is a serialized object nests as that object.
  return type === "string" && /^\s*\{.*\}\s*$/s.test(value as string) ? READERS.Json(value as string) : value;
}

function keep({ chain }: CheatCall, object: string, fields: unknown): string | undefined {
  ensure(isContainer(fields) && !Array.isArray(fields), "the JSON is not an object");
  const text = json().stringify(fields);
  chain.stash.set(`json ${object}`, text);
  return text;
}

function addField(call: CheatCall, object: string, key: string, value: unknown): string | undefined {
  const fields = READERS.Json(call.chain.stash.get<string>(`json ${object}`) ?? "{}") as object;
  return keep(call, object, { ...fields, [key]: value });
}

function serializer(convert: (value: never) => unknown): CheatHandler {
  return (call, object: string, key: string, value: never) => addField(call, object, key, convert(value));
}

function typedJson(value: unknown, parameter: AbiParameter): unknown {
  const list = elementOf(parameter);
  if (list) return (value as unknown[]).map((member) => typedJson(member, list.element));
  if (parameter.type !== "tuple") return toJson(value, parameter.type as ParsedType);
  const fields = componentsOf(parameter);
  if (Array.isArray(value)) return fields.map((field, index) => typedJson(value[index], field));
  return Object.fromEntries(
    fields.map(({ name = "" }, index) => [name, typedJson(Reflect.get(value as object, name), fields[index])]),
  );
}

function decodeAs(description: string, encoded: Hex): unknown {
  const type = describedType(description);
  return typedJson(coderOf([type]).decode(fromHex(encoded))[0], type);
}

function toToml(value: unknown): unknown {
  if (value === null) return "null";
  if (typeof value === "bigint" && BigInt.asIntN(64, value) !== value) return `${value}`;
  if (Array.isArray(value)) return value.map(toToml);
  if (!isContainer(value)) return value;
  return Object.fromEntries(Object.entries(value).map(([key, member]) => [key, toToml(member)]));
}

const WRITERS: Record<Format, (document: unknown) => string> = {
  Json: (document) => json().stringify(document, undefined, 2) as string,
  Toml(document) {
    ensure(isContainer(document) && !Array.isArray(document), "failed to serialize TOML: the JSON is not an object");
    return toml().stringify(toToml(document));
  },
};

function writeField(call: CheatCall, format: Format, text: string, path: string, key: string): void {
  const document = isFile(call, path) ? READERS[format](readText(call, path)) : {};
  const names = key.replace(/^\$?\./, "").split(".");
  const set = (holder: unknown, [name, ...rest]: string[]): unknown => {
    ensure(
      isContainer(holder) && !Array.isArray(holder),
      `the path "${key}" leads through something that is no object`,
    );
    const inner = Object.hasOwn(holder, name) ? holder[name] : {};
    return { ...holder, [name]: rest.length > 0 ? set(inner, rest) : jsonOrText(text) };
  };
  writeText(call, path, WRITERS[format](set(document, names)));
}

/** Text that is no JSON is a string. */
function jsonOrText(text: string): unknown {
  try {
    return READERS.Json(text);
  } catch (error) {
    if (error instanceof CheatError) return text;
    throw error;
  }
}

const typedForms = Object.entries(PARSED_TYPES).flatMap(([name, type]) =>
  [type, `${type}[]`].map((value) => [
    `serialize${name}(string,string,${value}) returns (string)`,
    serializer((given) => toJson(given, type)),
  ]),
);

export const SERIALIZING: Family[] = [
  {
    about: "Add a field to a named object and return its JSON. Writing is as by `writeFile`.",
    summary:
      "`serializeUint(string object, string key, value)` and so on, also for arrays; `serializeUintToHex`, `serializeJson`, `serializeJsonType`, `writeJson(json, path, [key])`, `writeToml` likewise",
    forms: {
      ...Object.fromEntries(typedForms),
      "serializeUintToHex(string,string,uint256) returns (string)": serializer(
        (value: bigint) => `0x${value.toString(16)}`,
      ),
      "serializeJson(string,string) returns (string)": (call, object: string, text: string) => {
        keep(call, object, READERS.Json(text));
        return text;
      },
      "serializeJsonType(string,bytes) returns (string)": (_, type: string, encoded: Hex) =>
        json().stringify(decodeAs(type, encoded)),
      "serializeJsonType(string,string,string,bytes) returns (string)": (
        call,
        object: string,
        key: string,
        type: string,
        encoded: Hex,
      ) => addField(call, object, key, decodeAs(type, encoded)),
      "writeJson(string,string)": (call, text: string, path: string) => writeText(call, path, text),
      "writeJson(string,string,string)": (call, text: string, path: string, key: string) =>
        writeField(call, "Json", text, path, key),
      "writeToml(string,string)": (call, text: string, path: string) =>
        writeText(call, path, WRITERS.Toml(jsonOrText(text))),
      "writeToml(string,string,string)": (call, text: string, path: string, key: string) =>
        writeField(call, "Toml", text, path, key),
    },
  },
];
