/** The flags of `cupel init`. */

import type { FlagTable } from "./flag.ts";
import { FUZZ_FLAGS } from "./fuzz.ts";

export const INIT_FLAGS = {
  contract: { ...FUZZ_FLAGS.contract, help: "a contract to cover (default: the project's own)" },
} as const satisfies FlagTable;
