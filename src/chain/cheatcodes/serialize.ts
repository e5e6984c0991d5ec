import { checksum } from "../bytes.ts";
import { type CheatCall, CheatError, type CheatHandler, ensure, type Family } from "./cheat.ts";
import { isFile, readText, writeText } from "./files.ts";
import { isContainer, json, READERS } from "./json.ts";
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

function serializer(convert: (value: never) => unknown): CheatHandler {
  return (call, object: string, key: string, value: never) => {
    const fields = READERS.Json(call.chain.stash.get<string>(`json ${object}`) ?? "{}") as object;
    return keep(call, object, { ...fields, [key]: convert(value) });
  };
}

function writeField(call: CheatCall, text: string, path: string, key: string): void {
  const document = READERS.Json(isFile(call, path) ? readText(call, path) : "{}");
  const names = key.replace(/^\$?\./, "").split(".");
  const set = (holder: unknown, [name, ...rest]: string[]): unknown => {
    ensure(
      isContainer(holder) && !Array.isArray(holder),
      `the path "${key}" leads through something that is no object`,
    );
    const inner = Object.hasOwn(holder, name) ? holder[name] : {};
    return { ...holder, [name]: rest.length > 0 ? set(inner, rest) : jsonOrText(text) };
  };
  writeText(call, path, json().stringify(set(document, names), undefined, 2) as string);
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
    about: "Add a field to a named object and return its JSON. `writeJson` is as `writeFile`.",
    summary:
      "`serializeUint(string object, string key, value)` and so on, also for arrays; `serializeUintToHex`, `serializeJson`, `writeJson(json, path, [key])`",
    forms: {
      ...Object.fromEntries(typedForms),
      "serializeUintToHex(string,string,uint256) returns (string)": serializer(
        (value: bigint) => `0x${value.toString(16)}`,
      ),
      "serializeJson(string,string) returns (string)": (call, object: string, text: string) =>
        keep(call, object, READERS.Json(text)),
      "writeJson(string,string)": (call, text: string, path: string) => writeText(call, path, text),
      "writeJson(string,string,string)": writeField,
    },
  },
];
