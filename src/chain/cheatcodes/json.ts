/** JSON and TOML with exact integers, and paths into them. */

import { load } from "../../support/lazy.ts";
import { memoize } from "../memo.ts";
import { CheatError, ensure } from "./cheat.ts";
import { parseInteger } from "./parse.ts";

export type Format = "Json" | "Toml";

const PATH_STEP = /\.?\[(?:(\d+)|'([^']*)'|"([^"]*)"|(\*))\]|\.(?:(\*)|([^.[\]]+))/y;

export function json(): typeof import("lossless-json") {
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

export const READERS: Record<Format, (text: string) => unknown> = {
  Json: reader("JSON", (text) =>
    json().parse(withoutComments(text), null, (digits) => parseInteger(digits) ?? Number(digits)),
  ),
  Toml: reader("TOML", (text) => fromToml(toml().parse(text, { integersAsBigInt: true }))),
};

export function toml(): typeof import("smol-toml") {
  return load("smol-toml");
}

/** As Foundry reads TOML: the text "null" is null, and a number that JSON lacks is text. */
function fromToml(value: unknown): unknown {
  if (value === "null") return null;
  if (typeof value === "number" && !Number.isFinite(value)) return `${value}`.replace("Infinity", "inf");
  if (Array.isArray(value)) return value.map(fromToml);
  if (!isContainer(value)) return value;
  return Object.fromEntries(Object.entries(value).map(([key, member]) => [key, fromToml(member)]));
}

/** Comments are blanked first, as Foundry 1.8 allows them. */
function withoutComments(text: string): string {
  return /\/[/*]/.test(text) ? (load("jsonc-parser") as typeof import("jsonc-parser")).stripComments(text) : text;
}

function descendants(value: unknown): unknown[] {
  return [value, ...(isContainer(value) ? Object.values(value).flatMap(descendants) : [])];
}

export function isContainer(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !(value instanceof Date);
}

/** The part of JSONPath that has names, indexes, `*` and `..`. */
export function select(document: unknown, path: string): unknown[] {
  const steps = path.replace(/^\$/, "").replace(/^\.$/, "");
  let values = [document];
  for (PATH_STEP.lastIndex = 0; PATH_STEP.lastIndex < steps.length; ) {
    if (steps.startsWith("..", PATH_STEP.lastIndex)) {
      values = values.flatMap(descendants);
      PATH_STEP.lastIndex++;
    }
    const step = PATH_STEP.exec(steps);
    ensure(step !== null, `the path "${path}" may have only names, indexes, * and ..`);
    const key = step[1] ?? step[2] ?? step[3] ?? step[6];
    values = values.filter(isContainer).flatMap((value) => {
      if (key === undefined) return Object.values(value);
      return Object.prototype.propertyIsEnumerable.call(value, key) ? [value[key]] : [];
    });
  }
  return values;
}

export function selectOne(document: unknown, path: string): unknown {
  const values = select(document, path);
  ensure(values.length === 1, `path "${path}" must return exactly one JSON value`);
  return values[0];
}
