/** What each function of a harness is for, by its name and shape. */

import type { AbiFunction } from "abitype";
import type { HarnessRules } from "../dialects.ts";

export type CheckRole =
  /** Must return true. */
  | "property"
  /** Must not revert. */
  | "invariant"
  /** Must revert. */
  | "inverted"
  | "objective"
  /** Must not revert at the end of a sequence. */
  | "closing";

export function startsWithAny(name: string, prefixes: readonly string[]): boolean {
  return prefixes.some((prefix) => name.startsWith(prefix));
}

export function checkRoleOf({ name, inputs, outputs }: AbiFunction, rules: HarnessRules): CheckRole | undefined {
  if (inputs.length > 0) return undefined;
  const returns = outputs.map(({ type }) => type).join();
  const inverted = rules.invertedProperties ? rules.propertyPrefixes.map((prefix) => `${prefix}revert_`) : [];
  if (startsWithAny(name, inverted)) return "inverted";
  if (returns === "bool" && startsWithAny(name, [...rules.propertyPrefixes, ...rules.invariantPrefixes]))
    return "property";
  if (returns === "int256" && startsWithAny(name, [...rules.objectivePrefixes, ...rules.invariantPrefixes]))
    return "objective";
  if (startsWithAny(name, rules.invariantPrefixes)) return "invariant";
  return name === "afterInvariant" && rules.invariantPrefixes.length > 0 ? "closing" : undefined;
}

export function isView({ stateMutability }: AbiFunction): boolean {
  return stateMutability === "view" || stateMutability === "pure";
}
