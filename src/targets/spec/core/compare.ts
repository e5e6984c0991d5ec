/** Comparing values as a spec means it: structures by content, and hex in any case. */

import type { Wildcard } from "../api/handler.ts";

/** Stands for an argument of an error or event that is not to be compared. */
export const ANY = Object.freeze({}) as Wildcard;

export function matches(actual: unknown, expected: unknown): boolean {
  if (actual === expected || expected === ANY) return true;
  if (typeof actual === "string" && typeof expected === "string") {
    return actual.startsWith("0x") && actual.toLowerCase() === expected.toLowerCase();
  }
  if (typeof actual === "bigint") return Number.isSafeInteger(expected) && actual === BigInt(expected as number);
  if (typeof actual !== "object" || typeof expected !== "object" || !actual || !expected) return false;
  if (Array.isArray(actual) && Array.isArray(expected)) {
    return actual.length === expected.length && actual.every((member, index) => matches(member, expected[index]));
  }
  if (actual instanceof Map && expected instanceof Map) {
    const sameEntry = ([key, value]: [unknown, unknown]): boolean =>
      expected.has(key) && matches(value, expected.get(key));
    return actual.size === expected.size && [...actual].every(sameEntry);
  }
  if (actual instanceof Set && expected instanceof Set) {
    return actual.size === expected.size && [...actual].every((member) => expected.has(member));
  }
  if (Symbol.iterator in actual || Symbol.iterator in expected) {
    return ArrayBuffer.isView(actual) && ArrayBuffer.isView(expected) && String(actual) === String(expected);
  }
  const keys = Object.keys(actual);
  return (
    keys.length === Object.keys(expected).length &&
    keys.every((key) => key in expected && matches(Reflect.get(actual, key), Reflect.get(expected, key)))
  );
}

let mismatch: { actual: unknown; expected: unknown } | undefined;

/**
 * Compares by content. If it makes a check fail, the finding shows both values.
 *
 * @example
 * s.invariant("V-1", () => equal(vault.total(), model.total));
 */
export function equal<Value>(actual: Value, expected: NoInfer<Value>): boolean {
  const same = matches(actual, expected);
  mismatch = same ? undefined : { actual, expected };
  return same;
}

/** The values of the last `equal` since the last time, if it was false. */
export function takeMismatch(): typeof mismatch {
  const taken = mismatch;
  mismatch = undefined;
  return taken;
}
