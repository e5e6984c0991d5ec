/** The flags of `cupel mutate`. */

import { type FlagTable, pick } from "./flag.ts";
import { FUZZ_FLAGS, RESULTS, WHAT } from "./fuzz.ts";
import { TEST_FLAGS } from "./test.ts";
import { decimal, text, writtenPath } from "./values.ts";

export const MUTATE_FLAGS = {
  since: { value: text("ref"), help: "only the lines that have changed since this git revision", group: WHAT },
  ...pick(TEST_FLAGS, "matchTest", "noMatchTest", "matchContract", "noMatchContract", "matchPath", "noMatchPath"),
  ...pick(FUZZ_FLAGS, "config", "assertion", "assertionGas", "reentrancy", "fork", "forkBlock", "ffi", "seed"),
  calls: {
    ...FUZZ_FLAGS.calls,
    help: "calls for all searches together; with 0, only tests, cases and the corpus judge",
  },
  time: { ...FUZZ_FLAGS.time, help: "stop the searches after this long in all" },
  ...pick(TEST_FLAGS, "runs"),
  ...pick(FUZZ_FLAGS, "depth", "workers"),
  corpus: { ...FUZZ_FLAGS.corpus, help: "a corpus of cupel fuzz, whose sequences judge too", config: "shared" },
  minScore: {
    value: decimal("percent", "a percentage from 0 to 100", (value) => value >= 0 && value <= 100),
    help: "exit with 1 if the score is lower",
    group: RESULTS,
  },
  out: { value: writtenPath("dir"), help: "write a Foundry test for each survivor here", group: RESULTS },
  ...pick(FUZZ_FLAGS, "json", "html"),
} as const satisfies FlagTable;
