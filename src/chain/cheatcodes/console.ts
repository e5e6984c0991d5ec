/** The text of a call to `console.log`, in any of its overloads. */

import type { Address } from "../../evm/index.ts";
import { onFirstUse } from "../../support/lazy.ts";
import { AbiValueError } from "../abi/buffers.ts";
import { coderOf } from "../abi/coders.ts";
import { checksum, keccak, selectorOf, toHex } from "../bytes.ts";
import { withDecimals } from "./assertions.ts";

const COMBINED = ["uint256", "string", "bool", "address"];
const SINGLE = ["bytes", ...Array.from({ length: 32 }, (_, index) => `bytes${index + 1}`), "int256"];

const typesBySelector = onFirstUse(() => {
  const lists = [[], ...SINGLE.map((type) => [type]), ["string", "int256"]];
  let combinations: string[][] = [[]];
  for (let length = 1; length <= 4; length++) {
    combinations = combinations.flatMap((types) => COMBINED.map((type) => [...types, type]));
    lists.push(...combinations);
  }
  const table = new Map<number, string[]>();
  for (const types of lists) {
    const signature = `log(${types})`;
    // Older versions of the library hash `uint` and `int` as they are written.
    for (const hashed of [signature, signature.replaceAll("int256", "int")]) {
      table.set(selectorOf(keccak(hashed)), types);
    }
  }
  return table;
});

function trimmed(value: bigint, decimals: number): string {
  return withDecimals(value, BigInt(decimals)).replace(/\.0*$|(\.\d*[1-9])0+$/, "$1");
}

function formatInteger(value: bigint, specifier: string): string {
  if (specifier === "x") return `0x${BigInt.asUintN(256, value).toString(16)}`;
  if (!specifier.endsWith("e")) return `${value}`;
  if (specifier !== "e") return trimmed(value, Number.parseInt(specifier, 10));
  const exponent = `${value}`.replace("-", "").length - 1;
  return `${trimmed(value, exponent)}e${exponent}`;
}

function format(value: unknown, type: string, specifier: string): string {
  if (typeof value === "bigint") return formatInteger(value, specifier);
  const text = type === "address" ? checksum(value as Address) : String(value);
  if (specifier === "s" || (specifier === "x" && type !== "string" && type !== "bool")) return text;
  if (specifier === "o") return `'${text}'`;
  return specifier === "d" && type === "bool" ? `${Number(value)}` : "NaN";
}

export function formatConsoleLog(input: Uint8Array): string {
  const types = typesBySelector().get(selectorOf(input));
  let values: unknown[] | undefined;
  try {
    values = types && coderOf(types.join()).decode(input.subarray(4));
  } catch (error) {
    if (!(error instanceof AbiValueError)) throw error;
  }
  if (!types || !values) return toHex(input);
  const pending = values.map((value, index) => (specifier: string) => format(value, types[index], specifier));
  const parts: string[] = [];
  if (types[0] === "string" && values[0] !== "") {
    pending.shift();
    const fill = (match: string, specifier: string): string =>
      specifier === "%" ? "%" : (pending.shift()?.(specifier) ?? match);
    parts.push((values[0] as string).replace(/%([sdiox%]|\d*e)/g, fill));
  } else if (types[0] === "string") pending.shift();
  return [...parts, ...pending.map((print) => print("s"))].join(" ");
}
