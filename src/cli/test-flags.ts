/** The flags of `cupel test`. Its filters have forge's names. */

import { type Command, Option } from "commander";
import { exit } from "./exit.ts";
import { count, filled, word } from "./values.ts";

const EXIT_STATUSES = `
Exit status:
  0  no test failed
  1  some test failed
  2  unusable input, or no test ran`;

/** Commander would take `--no-match-test` for the way to switch `--match-test` off. */
function exclusion(flags: string, description: string): Option {
  return Object.assign(new Option(flags, description).argParser(filled), { negate: false });
}

function deeper(_: string, level = 0): number {
  return level + 1;
}

export function addTest(program: Command): void {
  program
    .command("test")
    .description("run Solidity test* functions")
    .argument("[path]", "a project, a folder or a .sol file", ".")
    .optionsGroup("What to run:")
    .option("--mt, --match-test <regex>", "only tests whose signatures match", filled)
    .addOption(exclusion("--nmt, --no-match-test <regex>", "leave out tests whose signatures match"))
    .option("--mc, --match-contract <regex>", "only contracts whose names match", filled)
    .addOption(exclusion("--nmc, --no-match-contract <regex>", "leave out contracts whose names match"))
    .option("--mp, --match-path <glob>", "only files whose paths match", filled)
    .addOption(exclusion("--nmp, --no-match-path <glob>", "leave out files whose paths match"))
    .optionsGroup("How:")
    .option("--config <file>", "a Foundry config", filled)
    .option("--seed <n>", "the seed (default: 42)", word)
    .option("--runs <n>", "cases for each test with parameters (default: fuzz.runs, or 256)", count)
    .option("--assertion-gas <n>", "the gas limit of an assertion (default: 3,000,000)", count)
    .option("--fork <url>", "fork the chain at this RPC URL", filled)
    .option("--fork-block <n>", "the block to fork at (default: the latest)", word)
    .option("--ffi", "let the contracts run commands on this machine")
    .optionsGroup("Results:")
    .option("-v, --verbose", "show logs and the traces of failures; twice, all traces", deeper)
    .option("--json", "print the results as JSON")
    .option("--junit <file>", "write the results as JUnit XML", filled)
    .addHelpText("after", EXIT_STATUSES)
    .action(async (path, flags) => exit(await (await import("./test-command.ts")).testCommand(path, flags)));
}
