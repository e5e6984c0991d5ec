/** A call to an adapter as text: the same for the same values, and a copy that later changes cannot reach. */

import { kindOf } from "../core/containers.ts";
import { SpecError } from "../core/errors.ts";

/** Text, booleans and null stand for themselves. All else is an array whose first member tells the type. */
type Packed = string | boolean | null | Packed[];

const MAX_DEPTH = 64;

export function encodeOperation(method: string, args: readonly unknown[]): string {
  return JSON.stringify([method, ...args.map((arg) => pack(arg, 0))]);
}

export function decodeOperation(text: string): [method: string, args: unknown[]] {
  const [method, ...args]: [string, ...Packed[]] = JSON.parse(text);
  return [method, args.map(unpack)];
}

function pack(value: unknown, depth: number): Packed {
  if (value === null || typeof value === "string" || typeof value === "boolean") return value;
  if (Object.is(value, -0)) return ["number", "-0"];
  if (["bigint", "number", "undefined"].includes(typeof value)) return [typeof value, String(value)];
  if (value instanceof Uint8Array) return ["bytes", Buffer.from(value).toString("base64")];
  const kind = kindOf(value);
  if (!kind || depth === MAX_DEPTH) {
    const what = kind ? "a cycle" : `a ${(value as object).constructor?.name ?? typeof value}`;
    throw new SpecError(`An adapter takes numbers, text, bytes, plain objects, arrays, maps and sets, not ${what}.`);
  }
  const members = kind === "object" ? Object.entries(value as object) : [...(value as Iterable<unknown>)];
  return [kind, ...members.map((member) => pack(member, depth + 1))];
}

function unpack(packed: Packed): unknown {
  if (!Array.isArray(packed)) return packed;
  const [tag, ...contents] = packed;
  const text = contents[0] as string;
  if (tag === "bigint") return BigInt(text);
  if (tag === "number") return Number(text);
  if (tag === "undefined") return undefined;
  if (tag === "bytes") return new Uint8Array(Buffer.from(text, "base64"));
  const members = contents.map(unpack) as [string, unknown][];
  if (tag === "object") return Object.fromEntries(members);
  return tag === "map" ? new Map(members) : tag === "set" ? new Set(members) : members;
}
