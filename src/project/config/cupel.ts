/** `cupel.toml`. Most of its keys are flags, and come from the commands' tables. */

import type * as v from "valibot";
import { COMMAND_FLAGS } from "../../flags/commands.ts";
import type { FlagTable } from "../../flags/flag.ts";
import { configEntries, schemaOf } from "../../flags/schemas.ts";
import { count, flag, list, type Table, table, text } from "./schema.ts";

const ownEntries = {
  regressions: table({ dir: text, prefix: schemaOf(COMMAND_FLAGS.fuzz.prefix) }),
  /** Wins over the build settings of Foundry, Hardhat, Echidna and Medusa. */
  build: table({
    solc: text,
    "evm-version": text,
    optimizer: flag,
    "optimizer-runs": count,
    "via-ir": flag,
    remappings: list(text),
  }),
};

const { fuzz, ...otherCommands } = COMMAND_FLAGS;
const commandTables = Object.entries<FlagTable>(otherCommands).map(([name, flags]) => [
  name,
  table(configEntries(flags, false)),
]);

/** The keys that are read when the project is opened have types here. Commands get the others by their flags. */
export type CupelConfig = Table & { [Key in keyof typeof ownEntries]?: v.InferOutput<(typeof ownEntries)[Key]> } & {
  config?: string;
  fork?: string;
  "fork-block"?: string;
};

export const cupelSchema = table({
  ...configEntries(fuzz, true),
  ...Object.fromEntries(commandTables),
  ...ownEntries,
}) as v.GenericSchema<unknown, CupelConfig>;
