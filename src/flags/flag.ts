/**
 * A flag is declared once, in a command's table. The command line, `cupel.toml`, the options of a program's call, a
 * finding's stored set-up and the command that repeats it are all derived from that.
 */

import { InputError } from "../support/errors.ts";
import type { ValueKind } from "./values.ts";

// biome-ignore lint/suspicious/noExplicitAny: A table holds flags of every type.
export interface Flag<T = any, Given = any> {
  value: ValueKind<T, Given>;
  help: string;
  /** The heading under which the help lists it. */
  group?: string;
  /** Another spelling, as in `-v`. */
  alias?: string;
  /**
   * Where `cupel.toml` may set it. By default that is the command's own table, such as `[audit]`, which for `fuzz` is
   * the top level.
   * - "shared": the top level, for every command.
   * - "project": the same, but whoever opens the project reads the key, so it never stands in for the flag.
   * - "never": a checkout must not grant it to itself, or it means nothing in a file.
   */
  config?: "shared" | "project" | "never";
  /** Flags of one set replace the config's keys of that set as a whole, as `--time` replaces `calls`. */
  set?: string;
  /** Its key in a finding's `setup`. A flag that changes how a target behaves needs one, and is then repeated too. */
  storedAs?: string;
}

/** The keys are the flags' names in camel case. */
export type FlagTable = Record<string, Flag>;

type Parsed<F extends Flag> = NonNullable<ReturnType<F["value"]["parse"]>>;

/** The values of a table's flags, once they are parsed. */
export type FlagValues<Table extends FlagTable> = { -readonly [Name in keyof Table]?: Parsed<Table[Name]> };

/** What a program may pass for them. */
export type GivenValues<Table extends FlagTable> = { -readonly [Name in keyof Table]?: Table[Name]["value"]["given"] };

/** The stored flags as JSON holds them. */
export type StoredValues<Table extends FlagTable> = {
  -readonly [Name in keyof Table as Table[Name] extends { storedAs: infer Key extends string } ? Key : never]?: Parsed<
    Table[Name]
  > extends bigint
    ? string
    : Parsed<Table[Name]>;
};

/** `failFast` is `fail-fast` on the command line and in `cupel.toml`. */
export function spelling(name: string): string {
  return name.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`);
}

/** Some of another command's flags, in the order given. */
export function pick<Table extends FlagTable, Name extends keyof Table>(
  table: Table,
  ...names: Name[]
): Pick<Table, Name> {
  return Object.fromEntries(names.map((name) => [name, table[name]])) as Pick<Table, Name>;
}

/** Checks the options that a program passed. */
export function parseGiven<Table extends FlagTable>(table: Table, given: GivenValues<Table>): FlagValues<Table> {
  const entries = Object.entries(given).filter(([, value]) => value !== undefined);
  const parsed = entries.map(([name, value]) => {
    if (!Object.hasOwn(table, name)) {
      throw new InputError(`There is no option ${name}. The options are: ${Object.keys(table).join(", ")}.`);
    }
    const kind = table[name].value;
    const result = kind.parse(value);
    if (result === undefined) throw new InputError(`The option ${name} must be ${kind.expected}.`);
    return [name, result];
  });
  return Object.fromEntries(parsed);
}

export function storedValues<Table extends FlagTable>(table: Table, values: FlagValues<Table>): StoredValues<Table> {
  const stored = Object.entries(table).flatMap(([name, { storedAs }]) => {
    const value: unknown = values[name];
    return storedAs && value !== undefined ? [[storedAs, typeof value === "bigint" ? String(value) : value]] : [];
  });
  return Object.fromEntries(stored);
}

/** The words of a command line that give these values, by the flags' names. */
export function flagWords(values: Record<string, unknown>): string[] {
  return Object.entries(values).flatMap(([name, value]) => {
    const flag = `--${spelling(name)}`;
    if (typeof value === "boolean") return value ? [flag] : [];
    return [value ?? []].flat().flatMap((item) => [flag, String(item)]);
  });
}

/** The words of a command line that set a target up as it was stored. */
export function storedWords(table: FlagTable, stored: Record<string, unknown>): string[] {
  return Object.entries(table).flatMap(([name, { storedAs }]) =>
    storedAs ? flagWords({ [name]: stored[storedAs] }) : [],
  );
}
