/** Parsers of flags' values. */

import { InvalidArgumentError } from "commander";
import { ID_PATTERN } from "../findings/id.ts";
import { parseInteger } from "../project/config/schema.ts";

function integerIn(text: string, min: bigint, max: bigint, expected: string): bigint {
  const value = parseInteger(text);
  if (value === undefined || value < min || value > max) throw new InvalidArgumentError(`Expected ${expected}.`);
  return value;
}

export function word(text: string): bigint {
  return integerIn(text, 0n, 2n ** 256n - 1n, "a whole number from 0 to 2^256 - 1");
}

export function count(text: string): number {
  return Number(integerIn(text, 1n, BigInt(Number.MAX_SAFE_INTEGER), "a whole number from 1 to 2^53 - 1"));
}

export function countFromZero(text: string): number {
  return parseInteger(text) === 0n ? 0 : count(text);
}

export function countUpTo(max: number): (text: string) => number {
  return (text) => Number(integerIn(text, 1n, BigInt(max), `a whole number from 1 to ${max}`));
}

export function seconds(text: string): number {
  const value = Number(text);
  if (!Number.isFinite(value) || value <= 0) throw new InvalidArgumentError("Expected a number of seconds above 0.");
  return value;
}

export function prefix(text: string): string {
  if (!ID_PATTERN.test(`${text}-1`))
    throw new InvalidArgumentError("Expected letters, digits and dashes, as in CT-REG.");
  return text.replace(/-+$/, "");
}

/** An empty value is usually a shell variable that was not set. */
export function filled(text: string): string {
  if (text === "") throw new InvalidArgumentError("It is empty.");
  return text;
}

export function repeated(text: string, earlier: string[] = []): string[] {
  return [...earlier, filled(text)];
}
