import { checksum } from "../bytes.ts";
import { type CheatCall, type CheatHandler, ensure, type Family } from "./cheat.ts";
import { writeText } from "./files.ts";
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
      "`serializeUint(string object, string key, value)` and so on, also for arrays; `serializeUintToHex`, `serializeJson`, `writeJson(json, path)`",
    forms: {
      ...Object.fromEntries(typedForms),
      "serializeUintToHex(string,string,uint256) returns (string)": serializer(
        (value: bigint) => `0x${value.toString(16)}`,
      ),
      "serializeJson(string,string) returns (string)": (call, object: string, text: string) =>
        keep(call, object, READERS.Json(text)),
      "writeJson(string,string)": (call, text: string, path: string) => writeText(call, path, text),
    },
  },
];
