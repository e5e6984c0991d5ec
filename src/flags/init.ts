/** The flags of `cupel init`. */

import type { FlagTable } from "./flag.ts";
import { FUZZ_FLAGS } from "./fuzz.ts";
import { text, toggle } from "./values.ts";

export const INIT_FLAGS = {
  contract: { ...FUZZ_FLAGS.contract, help: "a contract to cover (default: the project's own)" },
  setup: { value: text("name"), help: "the test or script to start from, or guess (default: the fullest)" },
  solidity: { value: toggle, help: "write a harness that forge and Echidna can also run" },
} as const satisfies FlagTable;
