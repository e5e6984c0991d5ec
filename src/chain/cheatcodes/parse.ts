/** Values from text, as the string, environment and JSON cheatcodes read them. */

import { CheatError } from "./cheat.ts";

/** By the word that stands for each in a cheatcode's name. */
export const PARSED_TYPES = {
  Bool: "bool",
  Uint: "uint256",
  Int: "int256",
  Address: "address",
  Bytes32: "bytes32",
  String: "string",
  Bytes: "bytes",
} as const;

export type ParsedType = (typeof PARSED_TYPES)[keyof typeof PARSED_TYPES];

const UNITS: Record<string, number> = { wei: 0, gwei: 9, ether: 18 };
const LARGEST_EXPONENT = 100;

function parseMagnitude(text: string): bigint | undefined {
  if (/^0(?:x[\da-f]+|o[0-7]+|b[01]+)$/i.test(text)) return BigInt(text);
  const match = /^(\d+)(?:\.(\d+))?(?:e\+?(\d+))?\s*(wei|gwei|ether)?$/i.exec(text);
  if (!match) return undefined;
  const [, whole, fraction = "", exponent = "0", unit = "wei"] = match;
  const digits = fraction.replace(/0+$/, "");
  const shift = Number(exponent) + UNITS[unit.toLowerCase()] - digits.length;
  return shift < 0 || shift > LARGEST_EXPONENT ? undefined : BigInt(whole + digits) * 10n ** BigInt(shift);
}

export function parseInteger(text: string): bigint | undefined {
  const magnitude = parseMagnitude(text.replace(/^[+-]/, "").replaceAll("_", ""));
  return magnitude !== undefined && text.startsWith("-") ? -magnitude : magnitude;
}

/** Undefined when the text is no value of that type. */
export function tryParse(text: string, type: ParsedType): unknown {
  if (type === "string") return text;
  if (type === "bool") return /^(?:true|false|0|1)$/i.test(text) ? /^[t1]/i.test(text) : undefined;
  if (type === "uint256" || type === "int256") {
    const value = parseInteger(text);
    const wrap = type === "int256" ? BigInt.asIntN : BigInt.asUintN;
    return value !== undefined && wrap(256, value) === value ? value : undefined;
  }
  const digits = text.replace(/^0x/i, "").toLowerCase();
  if (/[^\da-f]/.test(digits) || digits.length % 2 !== 0) return undefined;
  const length = { address: 40, bytes32: 64, bytes: digits.length }[type];
  return digits.length === length ? `0x${digits}` : undefined;
}

/** `shownAs` keeps a secret out of the message. */
export function parse(text: string, type: ParsedType, shownAs: string = JSON.stringify(text)): unknown {
  const value = tryParse(text, type);
  if (value === undefined) throw new CheatError(`failed parsing ${shownAs} as type \`${type}\``);
  return value;
}
