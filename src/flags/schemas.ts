/** What the flags add to the schemas of `cupel.toml` and of a stored set-up. */

import * as v from "valibot";
import { COMMAND_FLAGS } from "./commands.ts";
import { type Flag, type FlagTable, type StoredValues, spelling } from "./flag.ts";

export function schemaOf<T>({ value: kind }: Flag<T>): v.GenericSchema<unknown, T> {
  return v.pipe(
    v.unknown(),
    v.check((value) => kind.parse(value) !== undefined, kind.expected),
    v.transform((value) => kind.parse(value) as T),
  );
}

export function configEntries(table: FlagTable, isTopLevel: boolean): v.ObjectEntries {
  const keyed = Object.entries(table).filter(([, { config }]) => (isTopLevel ? config !== "never" : !config));
  return Object.fromEntries(keyed.map(([name, flag]) => [spelling(name), schemaOf(flag)]));
}

type Tables = typeof COMMAND_FLAGS;
type EveryCommand = { [Name in keyof Tables]: (stored: StoredValues<Tables[Name]>) => void }[keyof Tables];

/** The stored flags of all commands together. */
export type StoredFlags = EveryCommand extends (stored: infer All) => void ? All : never;

export function storedEntries(): v.ObjectEntries {
  const flags = Object.values<FlagTable>(COMMAND_FLAGS).flatMap((table) => Object.values(table));
  const inJson = (value: unknown): unknown => (typeof value === "bigint" ? String(value) : value);
  return Object.fromEntries(
    flags.flatMap((flag) =>
      flag.storedAs ? [[flag.storedAs, v.optional(v.pipe(schemaOf(flag), v.transform(inJson)))]] : [],
    ),
  );
}
