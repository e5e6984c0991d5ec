/** Foundry's `match_*` and `no_match_*` keys. */

import type { FoundryConfig } from "./config/foundry.ts";
import { globMatcher, rustPattern } from "./patterns.ts";

type Subject = "test" | "contract" | "path";

export type FilterKeys = Pick<FoundryConfig, `${"" | "no_"}match_${Subject}`>;

/** Each function says whether a name is let through. */
export type TestFilters = Record<Subject, (name: string) => boolean>;

export function testFilters(keys: FilterKeys = {}): TestFilters {
  const filter = (subject: Subject): ((name: string) => boolean) => {
    const [wanted, unwanted] = ([`match_${subject}`, `no_match_${subject}`] as const).map((key) => {
      const source = keys[key];
      if (!source) return undefined;
      if (subject === "path") return globMatcher([source]);
      const pattern = rustPattern(source, `The filter ${key}`);
      return (name: string): boolean => pattern.test(name);
    });
    return (name) => wanted?.(name) !== false && unwanted?.(name) !== true;
  };
  return { test: filter("test"), contract: filter("contract"), path: filter("path") };
}
