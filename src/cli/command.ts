/** Puts a command and its table of flags on the command line. */

import { type Command, InvalidArgumentError, Option } from "commander";
import { type Flag, type FlagTable, type FlagValues, spelling } from "../flags/flag.ts";
import { exit } from "./exit.ts";

export interface CommandDefinition<Table extends FlagTable> {
  name: string;
  description: string;
  /** Each argument and its help. One in square brackets is a path, and defaults to the current folder. */
  arguments?: Record<string, string>;
  flags: Table;
  required?: (keyof Table)[];
  /** What the exit statuses 0, 1 and 2 mean. */
  statuses?: [string, string, string];
  /** Gives the exit status. It should import the command's code itself, since start-up time counts. */
  run(flags: FlagValues<Table>, ...args: string[]): Promise<number>;
}

function optionOf(name: string, { value: kind, help, group, alias }: Flag): Option {
  const spellings = `${alias ? `${alias}, ` : ""}--${spelling(name)}`;
  const option = new Option(kind.placeholder ? `${spellings} <${kind.placeholder}>` : spellings, help);
  // Commander would take `--no-match-test` for the way to switch `--match-test` off.
  option.negate = false;
  if (group) option.helpGroup(group);
  return option.argParser((text: string | undefined, earlier: unknown) => {
    const value = kind.parse(kind.placeholder ? text : true);
    if (value === undefined) throw new InvalidArgumentError(text ? `Expected ${kind.expected}.` : "It is empty.");
    return earlier !== undefined && kind.combine ? kind.combine(earlier, value) : value;
  });
}

export function addCommand<Table extends FlagTable>(program: Command, definition: CommandDefinition<Table>): void {
  const command = program.command(definition.name).description(definition.description);
  for (const [name, help] of Object.entries(definition.arguments ?? {})) {
    command.argument(name, help, name.startsWith("[") ? "." : undefined);
  }
  for (const [name, flag] of Object.entries(definition.flags)) {
    command.addOption(optionOf(name, flag).makeOptionMandatory(definition.required?.includes(name) ?? false));
  }
  const statuses = definition.statuses?.map((meaning, status) => `\n  ${status}  ${meaning}`);
  if (statuses) command.addHelpText("after", `\nExit status:${statuses.join("")}`);
  command.action(async () => exit(await definition.run(command.opts(), ...command.processedArgs)));
}
