/** The flags of the commands that work on saved findings and regression cases. */

import type { FlagTable } from "./flag.ts";
import { FUZZ_FLAGS, RESULTS } from "./fuzz.ts";
import { writtenPath } from "./values.ts";

const { contract, target, fork, ffi, json, prefix } = FUZZ_FLAGS;

export const SELECTION_FLAGS = {
  contract: { ...contract, help: "only what was found in this harness" },
  target: { ...target, help: "only what was found in this target" },
  fork,
  ffi,
} as const satisfies FlagTable;

export const REPLAY_FLAGS = { ...SELECTION_FLAGS, json: { ...json, help: "print the report as JSON, with traces" } };
export const PIN_FLAGS = { ...SELECTION_FLAGS, prefix };
export const EXPORT_FLAGS = {
  ...SELECTION_FLAGS,
  out: { value: writtenPath("dir"), help: "where to write the tests", group: RESULTS },
};
