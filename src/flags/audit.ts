/** The flags of `cupel audit`. */

import { type FlagTable, pick } from "./flag.ts";
import { FUZZ_FLAGS, WHAT } from "./fuzz.ts";
import { listOf, text } from "./values.ts";

export const AUDIT_FLAGS = {
  setup: {
    value: listOf(text("name")),
    help: "a test contract or deploy script to start from (default: all that add something)",
    group: WHAT,
    storedAs: "setups",
  },
  target: { ...FUZZ_FLAGS.target, help: "one of the systems that the set-ups deploy" },
  ...pick(FUZZ_FLAGS, "config"),
  fork: { ...FUZZ_FLAGS.fork, help: "start from the contracts on the node at this RPC URL" },
  ...pick(FUZZ_FLAGS, "forkBlock", "ffi", "seed"),
  calls: { ...FUZZ_FLAGS.calls, help: "stop after this many calls in all (default: 1,000,000)" },
  time: { ...FUZZ_FLAGS.time, help: "stop after searching this long in all" },
  ...pick(FUZZ_FLAGS, "failFast", "depth", "workers", "queue", "queueWait", "corpus"),
  ...pick(FUZZ_FLAGS, "pin", "prefix", "json", "html", "lcov", "junit", "sarif"),
} as const satisfies FlagTable;
