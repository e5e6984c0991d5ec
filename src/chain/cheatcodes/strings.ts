import type { Address, Hex } from "../../evm/index.ts";
import { checksum, concatBytes, fromHex, fromText } from "../bytes.ts";
import { type CheatCall, type CheatHandler, type Family, sameFor } from "./cheat.ts";
import { PARSED_TYPES, type ParsedType, parse } from "./parse.ts";

const NOT_FOUND = 2n ** 256n - 1n;

function parser(type: ParsedType): CheatHandler {
  return ({ chain }, text: string) => {
    if (!type.startsWith("bytes") || chain.cheats.rules.parseBytes === "hex") return parse(text, type);
    return type === "bytes" ? fromText(text) : concatBytes(fromText(text), new Uint8Array(32)).subarray(0, 32);
  };
}

/** As Rust splits: an empty delimiter also matches at both ends. */
function split(text: string, delimiter: string): string[] {
  return delimiter === "" ? ["", ...text, ""] : text.split(delimiter);
}

function base64(name: string, finish: (text: string) => string): Family["forms"] {
  const encode = (bytes: Uint8Array): string => finish(Buffer.from(bytes).toString("base64"));
  return {
    [`${name}(bytes) returns (string)`]: (_: CheatCall, data: Hex) => encode(fromHex(data)),
    [`${name}(string) returns (string)`]: (_: CheatCall, text: string) => encode(fromText(text)),
  };
}

export const STRINGS: Family[] = [
  {
    about: "A value as text. Addresses get their checksum.",
    pure: true,
    forms: {
      "toString(address) returns (string)": (_, address: Address) => checksum(address),
      ...sameFor(
        ["bool", "uint256", "int256", "bytes32", "bytes"].map((type) => `toString(${type}) returns (string)`),
        (_, value: unknown) => String(value),
      ),
    },
  },
  {
    about: "A value from text. Integers may be hex, or read like `1.5e18` or `2 ether`.",
    forms: Object.fromEntries(
      Object.entries(PARSED_TYPES)
        .filter(([, type]) => type !== "string")
        .map(([name, type]) => [`parse${name}(string) returns (${type})`, parser(type)]),
    ),
  },
  {
    about: "Change, split and search text. `indexOf` counts bytes, and gives the largest `uint256` for no match.",
    forms: {
      "toLowercase(string) returns (string)": (_, text: string) => text.toLowerCase(),
      "toUppercase(string) returns (string)": (_, text: string) => text.toUpperCase(),
      "trim(string) returns (string)": (_, text: string) => text.trim(),
      "replace(string text, string from, string to) returns (string)": (_, text: string, from: string, to: string) =>
        split(text, from).join(to),
      "split(string text, string delimiter) returns (string[])": (_, text: string, by: string) => split(text, by),
      "contains(string text, string part) returns (bool)": (_, text: string, part: string) => text.includes(part),
      "indexOf(string text, string part) returns (uint256)": (_, text: string, part: string) =>
        text.includes(part) ? Buffer.from(text).indexOf(part) : NOT_FOUND,
    },
  },
  {
    about: "Base64, with padding.",
    forms: {
      ...base64("toBase64", (text) => text),
      ...base64("toBase64URL", (text) => text.replaceAll("+", "-").replaceAll("/", "_")),
    },
  },
];
