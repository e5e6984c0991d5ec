/** The commands and their flags. A command's code is loaded only when it runs, since start-up time counts. */

import { readFileSync } from "node:fs";
import { Command, CommanderError, Option } from "commander";
import { packageFile } from "../support/package-files.ts";
import { exit, fail } from "./exit.ts";
import { addTest } from "./test-flags.ts";
import { count, countFromZero, countUpTo, filled, prefix, repeated, seconds, word } from "./values.ts";

const MAX_WORKERS = 256;
const MAX_DEPTH = 100_000;

const EXIT_STATUSES = `
Exit status:
  0  nothing was found
  1  there are findings
  2  unusable input, or a run that tested nothing`;

function withAccess(command: Command): Command {
  return command
    .option("--fork <url>", "fork the chain at this RPC URL", filled)
    .option("--ffi", "let the contracts run commands on this machine");
}

function prefixOption(): Option {
  return new Option("--prefix <text>", "the prefix of new cases' ids (default: REG)").argParser(prefix);
}

function workersOption(): Option {
  return new Option("--workers <n>", "threads (default: the cores available)").argParser(countUpTo(MAX_WORKERS));
}

function addFuzz(program: Command): void {
  const command = program
    .command("fuzz")
    .description("build, replay the regression cases, then search for bugs")
    .argument("[path]", "a project, a .sol file or a spec", ".")
    .optionsGroup("What to test:")
    .option("--contract <name>", "a harness (default: all that are found)", repeated)
    .option("--target <name>", "a target of a spec, or any target by name", repeated)
    .option("--config <file>", "an Echidna, Medusa or Foundry config, whose rules apply", filled)
    .option("--assertion <name[@contract]>", "attach a transaction assertion", repeated)
    .option("--assertion-gas <n>", "the gas limit of an assertion (default: 3,000,000)", count)
    .option("--reentrancy", "let senders call back in when they are called");
  withAccess(command)
    .option("--fork-block <n>", "the block to fork at (default: the latest)", word)
    .optionsGroup("The search, for each target:")
    .option("--seed <n>", "the seed (default: 42)", word)
    .option("--calls <n>", "stop after this many calls (default: 1,000,000)", countFromZero)
    .option("--iterations <n>", "stop after this many sequences", count)
    .option("--time <seconds>", "stop after this long", seconds)
    .option("--fail-fast", "stop at the first finding")
    .option("--depth <n>", "the most calls in a sequence", countUpTo(MAX_DEPTH))
    .option("--max-delay <seconds>", "the most time that passes before a call to a harness", countFromZero)
    .addOption(workersOption())
    .option("--queue <url>", "run on the workers of a Redis queue", filled)
    .option("--queue-wait <seconds>", "how long to wait for its first worker (default: 30)", seconds)
    .option("--corpus <dir>", "load a corpus from here, and save it here", filled)
    .optionsGroup("Results:")
    .option("--pin", "turn each finding into a regression case")
    .addOption(prefixOption())
    .option("--json", "print the report as JSON")
    .option("--html <file>", "write the report as one page", filled)
    .option("--lcov <file>", "write source coverage as an lcov file", filled)
    .option("--junit <file>", "write the results as JUnit XML", filled)
    .option("--markdown <file>", "write the coverage document of the specs", filled)
    .addHelpText("after", EXIT_STATUSES)
    .action(async (path, flags) => exit(await (await import("./fuzz-command.ts")).fuzzCommand(path, flags)));
}

function addSavedCommands(program: Command): void {
  const commands = (): Promise<typeof import("./saved-commands.ts")> => import("./saved-commands.ts");
  const saved = (name: string, description: string, path: string): Command =>
    withAccess(program.command(name).description(description).argument("[path]", path, "."))
      .option("--contract <name>", "only what was found in this harness", repeated)
      .option("--target <name>", "only what was found in this target", repeated);

  saved("replay", "run the regression cases, or one finding, with traces", "a project, a saved file or a case's id")
    .option("--json", "print the report as JSON, with traces")
    .addHelpText("after", EXIT_STATUSES)
    .action(async (path, flags) => exit(await (await commands()).replayCommand(path, flags)));
  saved("pin", "turn saved findings into regression cases", "a project or a saved finding")
    .addOption(prefixOption())
    .action(async (path, flags) => exit(await (await commands()).pinCommand(path, flags)));
  saved("export", "write findings and regression cases as Foundry tests", "a project, a saved file or a case's id")
    .requiredOption("--out <dir>", "where to write the tests", filled)
    .action(async (path, flags) => exit(await (await commands()).exportCommand(path, flags)));
}

function addOtherCommands(program: Command): void {
  program
    .command("init")
    .description("write a starting spec from the project's ABIs")
    .argument("[path]", "a project", ".")
    .option("--contract <name>", "a contract to cover (default: the project's own)", repeated)
    .action(async (path, flags) => exit(await (await import("./init-command.ts")).initCommand(path, flags)));
  program
    .command("worker")
    .description("serve batches for campaigns started elsewhere")
    .requiredOption("--queue <url>", "the Redis queue", filled)
    .addOption(workersOption())
    .action(async (flags) => exit(await (await import("./worker-command.ts")).workerCommand(flags)));
}

export async function main(args: string[]): Promise<void> {
  const wantsJson = args.includes("--json");
  // Node's own status for these is 1, which would read as "findings".
  process.on("uncaughtException", (error) => fail(error, wantsJson));

  const { version } = JSON.parse(readFileSync(packageFile("package.json"), "utf8"));
  const program = new Command("cupel")
    .description("Finds bugs in EVM contracts by running sequences of calls against them.")
    .version(version)
    .exitOverride()
    .configureOutput({ outputError: () => {} });
  addFuzz(program);
  addSavedCommands(program);
  addTest(program);
  addOtherCommands(program);

  try {
    await program.parseAsync(args, { from: "user" });
  } catch (error) {
    if (!(error instanceof CommanderError)) return fail(error, wantsJson);
    if (error.code === "commander.help" || error.exitCode === 0) return exit(error.exitCode === 0 ? 0 : 2);
    // It quotes a misspelt flag with its value, and a URL may hold a key.
    return fail(error.message.replace(/^error: /, "").replace(/\w+:\/\/[^\s']+/g, "URL"), wantsJson);
  }
}
