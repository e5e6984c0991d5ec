/** The flags of `cupel diff`. */

import { type FlagTable, pick } from "./flag.ts";
import { FUZZ_FLAGS, WHAT } from "./fuzz.ts";
import { text } from "./values.ts";

export const DIFF_FLAGS = {
  against: {
    value: text("ref"),
    help: "the earlier revision; the only argument is then the path",
    group: WHAT,
    config: "never",
    storedAs: "against",
  },
  target: { ...FUZZ_FLAGS.target, help: "one of the systems that the set-ups deploy" },
  ...pick(FUZZ_FLAGS, "config", "fork", "forkBlock", "ffi", "seed"),
  calls: { ...FUZZ_FLAGS.calls, help: "stop after this many calls in all (default: 300,000)" },
  time: { ...FUZZ_FLAGS.time, help: "stop after searching this long in all" },
  ...pick(FUZZ_FLAGS, "failFast", "depth", "workers", "queue", "queueWait", "corpus"),
  ...pick(FUZZ_FLAGS, "pin", "prefix", "json", "html", "lcov", "junit", "sarif"),
} as const satisfies FlagTable;
