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
  Json: reader("JSON", (text) => json().parse(text, null, (digits) => parseInteger(digits) ?? Number(digits))),
  Toml: reader("TOML", (text) =>
    (load("smol-toml") as typeof import("smol-toml")).parse(text, { integersAsBigInt: true }),
  ),
};

export function isContainer(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !(value instanceof Date);
}

/** The part of JSONPath that has names, indexes and `*`. */
export function select(document: unknown, path: string): unknown[] {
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

export function selectOne(document: unknown, path: string): unknown {
  const values = select(document, path);
  ensure(values.length === 1, `path "${path}" must return exactly one JSON value`);
  return values[0];
}
