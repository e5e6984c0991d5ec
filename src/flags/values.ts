/** The kinds of value that flags take. One parser reads the command line's text, `cupel.toml` and a program's values. */

import { parseInteger } from "../support/numbers.ts";

/** `Given` is what a program may pass for it. */
export interface ValueKind<T, Given = T> {
  /** The value's name in the help, as in `<n>`. A switch has none. */
  placeholder?: string;
  /** It completes "Expected ...". */
  expected: string;
  /** Gives undefined for a value that is not of this kind. */
  parse(value: unknown): T | undefined;
  /** Joins the values of a flag that is given more than once. Without it, the last one wins. */
  combine?(earlier: T, later: T): T;
  /** It names a file or folder that Cupel writes, so `cupel.toml` may only name one inside the project. */
  isWritten?: boolean;
  /** Only its type is used. */
  given?: Given;
}

function integerIn(value: unknown, min: bigint, max: bigint): bigint | undefined {
  const integer = ["string", "number", "bigint"].includes(typeof value) ? parseInteger(String(value)) : undefined;
  return integer !== undefined && integer >= min && integer <= max ? integer : undefined;
}

export const word: ValueKind<bigint, number | bigint> = {
  placeholder: "n",
  expected: "a whole number from 0 to 2^256 - 1",
  parse: (value) => integerIn(value, 0n, 2n ** 256n - 1n),
};

export function count(min: number, max?: number, placeholder = "n"): ValueKind<number> {
  return {
    placeholder,
    expected: `a whole number from ${min} to ${max ?? "2^53 - 1"}`,
    parse(value) {
      const integer = integerIn(value, BigInt(min), BigInt(max ?? Number.MAX_SAFE_INTEGER));
      return integer === undefined ? undefined : Number(integer);
    },
  };
}

/** A number that may have a fraction. */
export function decimal(placeholder: string, expected: string, fits: (value: number) => boolean): ValueKind<number> {
  return {
    placeholder,
    expected,
    parse(value) {
      const number = ["string", "number", "bigint"].includes(typeof value) && value !== "" ? Number(value) : Number.NaN;
      return Number.isFinite(number) && fits(number) ? number : undefined;
    },
  };
}

export const seconds = decimal("seconds", "a number of seconds above 0", (value) => value > 0);

export const toggle: ValueKind<boolean> = {
  expected: "true or false",
  parse: (value) => (typeof value === "boolean" ? value : undefined),
};

/** A switch that counts how often it is given, as in `-vv`. */
export const level: ValueKind<number> = {
  expected: "a whole number",
  parse: (value) => (value === true ? 1 : count(0).parse(value)),
  combine: (earlier, later) => earlier + later,
};

/** Empty text is refused, since it is usually a shell variable that was not set. */
export function text(placeholder: string): ValueKind<string> {
  return {
    placeholder,
    expected: "text that is not empty",
    parse: (value) => (typeof value === "string" && value !== "" ? value : undefined),
  };
}

export function oneOf<const T extends string>(placeholder: string, ...choices: T[]): ValueKind<T> {
  return {
    placeholder,
    expected: `one of ${choices.join(", ")}`,
    parse: (value) => choices.find((choice) => choice === value),
  };
}

export function writtenPath(placeholder: "file" | "dir"): ValueKind<string> {
  return { ...text(placeholder), isWritten: true };
}

/** The flag may be repeated. `cupel.toml` and a program give one value or a list. */
export function listOf<T>(item: ValueKind<T>): ValueKind<T[], T | readonly T[]> {
  return {
    placeholder: item.placeholder,
    expected: `${item.expected}, or a list of such`,
    parse(value) {
      const items = [value].flat().map(item.parse);
      return items.includes(undefined) ? undefined : (items as T[]);
    },
    combine: (earlier, later) => [...earlier, ...later],
  };
}

export const idPrefix: ValueKind<string> = {
  placeholder: "text",
  expected: "letters, digits and dashes, as in CT-REG",
  parse: (value) =>
    typeof value === "string" && /^[A-Za-z][A-Za-z0-9-]{0,39}$/.test(value) ? value.replace(/-+$/, "") : undefined,
};
