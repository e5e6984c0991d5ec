import { AUDIT_FLAGS } from "./audit.ts";
import { FUZZ_FLAGS } from "./fuzz.ts";

/**
 * The commands that read `cupel.toml` or store findings. Each gets a table of its name in the file, except that the
 * keys of `fuzz` are at the top level.
 */
export const COMMAND_FLAGS = {
  fuzz: FUZZ_FLAGS,
  audit: AUDIT_FLAGS,
};

export type CommandName = keyof typeof COMMAND_FLAGS;
