/** The kinds of value that config files hold. Parsers hand integers over as `bigint` or text, so none is rounded. */

import * as v from "valibot";
import { toAddress } from "../../support/bytes.ts";
import { parseInteger } from "../../support/numbers.ts";

const MAX_WORD = 2n ** 256n - 1n;
const FLAG_WORDS = new Map(Object.entries({ true: true, yes: true, on: true, false: false, no: false, off: false }));

function toInteger(value: unknown): unknown {
  if (typeof value === "string" || typeof value === "number") return parseInteger(String(value)) ?? value;
  return value;
}

/** Other tools' files use very large numbers for "no limit", so counts saturate rather than fail. */
function saturate(value: bigint): number {
  return Math.min(Number(value), Number.MAX_SAFE_INTEGER);
}

function integerUpTo(max: bigint, expected: string, min = 0n): v.GenericSchema<unknown, bigint> {
  return v.pipe(
    v.unknown(),
    v.transform(toInteger),
    v.bigint(expected),
    v.minValue(min, expected),
    v.maxValue(max, expected),
  );
}

export const word = integerUpTo(MAX_WORD, "a whole number from 0 to 2^256 - 1");
export const count = v.pipe(integerUpTo(MAX_WORD, "a whole number, 0 or more"), v.transform(saturate));
export const positive = v.pipe(integerUpTo(MAX_WORD, "a whole number, 1 or more", 1n), v.transform(saturate));
/** The words are YAML 1.1's, which Echidna reads, and what environment variables hold. */
export const flag = v.pipe(
  v.unknown(),
  v.transform((value) => (typeof value === "string" ? (FLAG_WORDS.get(value.toLowerCase()) ?? value) : value)),
  v.boolean("true or false"),
);
export const text = v.string("text");

/** Short forms such as `0x10000` are padded. */
export const address = v.pipe(integerUpTo(2n ** 160n - 1n, "an address"), v.transform(toAddress));

export function list<T extends v.GenericSchema>(item: T): v.ArraySchema<T, string> {
  return v.array(item, "a list");
}

export function oneOf<const T extends string[]>(...options: T): v.PicklistSchema<T, string> {
  return v.picklist(options, `one of ${options.join(", ")}`);
}

export function mapOf<T extends v.GenericSchema>(item: T): v.GenericSchema<unknown, Record<string, v.InferOutput<T>>> {
  return v.pipe(anyTable, v.record(v.string(), item)) as v.GenericSchema<unknown, Record<string, v.InferOutput<T>>>;
}

export type Table = Record<string, unknown>;

export function isTable(value: unknown): value is Table {
  return typeof value === "object" && value !== null && !Array.isArray(value) && !(value instanceof Date);
}

export function asTable(value: unknown): Table {
  return isTable(value) ? value : {};
}

/** Tables are merged key by key, and `over` wins. */
export function mergeTables(under: Table, over: Table, lists: "replace" | "join" = "replace"): Table {
  const entries = Object.entries(over).map(([key, value]) => {
    const below = under[key];
    if (lists === "join" && Array.isArray(below) && Array.isArray(value)) return [key, [...below, ...value]];
    return [key, isTable(value) && isTable(below) ? mergeTables(below, value, lists) : value];
  });
  return { ...under, ...Object.fromEntries(entries) };
}

export function snakeCase(key: string): string {
  return key
    .replace(/([a-z])([A-Z])/g, "$1_$2")
    .replaceAll("-", "_")
    .toLowerCase();
}

/** For solc, whose settings are JSON. */
export function withPlainNumbers(value: Table): Table {
  return JSON.parse(JSON.stringify(value, (_key, item) => (typeof item === "bigint" ? Number(item) : item)));
}

const anyTable = v.custom<Table>(isTable, "a table of keys and values");

export type TableSchema<T extends v.ObjectEntries> = v.GenericSchema<
  unknown,
  { [K in keyof T]?: v.InferOutput<T[K]> }
> & { known: T };

/** Every key is optional, and has no default here: defaults belong to whoever applies the setting. */
export function table<T extends v.ObjectEntries>(entries: T): TableSchema<T> {
  const schema = v.pipe(anyTable, v.partial(v.object(entries)) as v.GenericSchema<Table>);
  return { ...schema, known: entries } as unknown as TableSchema<T>;
}

/** The dotted names of the keys that a schema does not read. */
export function unreadKeys(schema: object, value: unknown, prefix = ""): string[] {
  if (!("known" in schema) || !isTable(value)) return [];
  const known = schema.known as v.ObjectEntries;
  return Object.entries(value).flatMap(([key, item]) =>
    Object.hasOwn(known, key) ? unreadKeys(known[key], item, `${prefix}${key}.`) : [prefix + key],
  );
}
