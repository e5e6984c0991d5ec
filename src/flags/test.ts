/** The flags of `cupel test`. Its filters have forge's names. */

import { type Flag, type FlagTable, pick } from "./flag.ts";
import { FUZZ_FLAGS, RESULTS, SEARCH, WHAT } from "./fuzz.ts";
import { count, level, text } from "./values.ts";

function filter(alias: string, placeholder: string, help: string): Flag<string, string> {
  return { value: text(placeholder), alias, help, group: WHAT };
}

export const TEST_FLAGS = {
  matchTest: filter("--mt", "regex", "only tests whose signatures match"),
  noMatchTest: filter("--nmt", "regex", "leave out tests whose signatures match"),
  matchContract: filter("--mc", "regex", "only contracts whose names match"),
  noMatchContract: filter("--nmc", "regex", "leave out contracts whose names match"),
  matchPath: filter("--mp", "glob", "only files whose paths match"),
  noMatchPath: filter("--nmp", "glob", "leave out files whose paths match"),
  config: { ...FUZZ_FLAGS.config, help: "a Foundry config" },
  ...pick(FUZZ_FLAGS, "assertionGas", "fork", "forkBlock", "ffi", "seed", "workers"),
  runs: { value: count(1), help: "cases for each test with parameters (default: fuzz.runs, or 256)", group: SEARCH },
  verbose: {
    value: level,
    alias: "-v",
    help: "show logs and the traces of failures; twice, all traces",
    group: RESULTS,
  },
  json: { ...FUZZ_FLAGS.json, help: "print the results as JSON" },
  junit: FUZZ_FLAGS.junit,
} as const satisfies FlagTable;
