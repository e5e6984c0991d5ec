import { AUDIT_FLAGS } from "./audit.ts";
import { DIFF_FLAGS } from "./diff.ts";
import { FUZZ_FLAGS } from "./fuzz.ts";
import { MUTATE_FLAGS } from "./mutate.ts";

/**
 * The commands that read `cupel.toml` or store findings. Each gets a table of its name in the file, except that the
 * keys of `fuzz` are at the top level.
 */
export const COMMAND_FLAGS = {
  fuzz: FUZZ_FLAGS,
  audit: AUDIT_FLAGS,
  mutate: MUTATE_FLAGS,
  diff: DIFF_FLAGS,
};

export type CommandName = keyof typeof COMMAND_FLAGS;
