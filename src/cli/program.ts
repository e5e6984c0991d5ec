/** The commands. A command's code is loaded only when it runs, since start-up time counts. */

import { readFileSync } from "node:fs";
import { Command, CommanderError } from "commander";
import { AUDIT_FLAGS } from "../flags/audit.ts";
import { DIFF_FLAGS } from "../flags/diff.ts";
import { pick } from "../flags/flag.ts";
import { FUZZ_FLAGS } from "../flags/fuzz.ts";
import { INIT_FLAGS } from "../flags/init.ts";
import { MUTATE_FLAGS } from "../flags/mutate.ts";
import { EXPORT_FLAGS, PIN_FLAGS, REPLAY_FLAGS } from "../flags/saved.ts";
import { TEST_FLAGS } from "../flags/test.ts";
import { packageFile } from "../support/package-files.ts";
import { addCommand } from "./command.ts";
import { exit, fail } from "./exit.ts";

const UNUSABLE = "unusable input, or a run that tested nothing";
const FINDING_STATUSES: [string, string, string] = ["nothing was found", "there are findings", UNUSABLE];
const SAVED_PATH = { "[path]": "a project, a saved file or a case's id" };

function addCommands(program: Command): void {
  addCommand(program, {
    name: "audit",
    description: "find what a stranger can do to a project, with no harness",
    arguments: { "[path]": "a project, a folder or a .sol file" },
    flags: AUDIT_FLAGS,
    statuses: ["no finding, with or without leads", "there are findings", UNUSABLE],
    run: async (flags, path) => (await import("./audit-command.ts")).auditCommand(path, flags),
  });
  addCommand(program, {
    name: "fuzz",
    description: "build, replay the regression cases, then search for bugs",
    arguments: { "[path]": "a project, a .sol file or a spec" },
    flags: FUZZ_FLAGS,
    statuses: FINDING_STATUSES,
    run: async (flags, path) => (await import("./fuzz-command.ts")).fuzzCommand(path, flags),
  });
  addCommand(program, {
    name: "mutate",
    description: "plant bugs in the contracts, and show which the tests would miss",
    arguments: { "[path]": "a project, or the folder or .sol file to mutate" },
    flags: MUTATE_FLAGS,
    statuses: [
      "otherwise",
      "the score is under --min-score",
      "unusable input, or a suite that fails before it is mutated",
    ],
    run: async (flags, path) => (await import("./mutate-command.ts")).mutateCommand(path, flags),
  });
  addCommand(program, {
    name: "diff",
    description: "find the calls on which two revisions behave differently",
    arguments: { "<ref>": "a git revision, or a folder", "[path]": "a project, or the folder or .sol file to compare" },
    flags: DIFF_FLAGS,
    statuses: ["no difference", "there are differences", UNUSABLE],
    run: async (flags, ref, path) => (await import("./diff-command.ts")).diffCommand(ref, path, flags),
  });
  addCommand(program, {
    name: "replay",
    description: "run the regression cases, or one finding, with traces",
    arguments: SAVED_PATH,
    flags: REPLAY_FLAGS,
    statuses: FINDING_STATUSES,
    run: async (flags, path) => (await import("./saved-commands.ts")).replayCommand(path, flags),
  });
  addCommand(program, {
    name: "pin",
    description: "turn saved findings into regression cases",
    arguments: { "[path]": "a project or a saved finding" },
    flags: PIN_FLAGS,
    run: async (flags, path) => (await import("./saved-commands.ts")).pinCommand(path, flags),
  });
  addCommand(program, {
    name: "export",
    description: "write findings and regression cases as Foundry tests",
    arguments: SAVED_PATH,
    flags: EXPORT_FLAGS,
    required: ["out"],
    run: async ({ out = "", ...flags }, path) =>
      (await import("./saved-commands.ts")).exportCommand(path, { ...flags, out }),
  });
  addCommand(program, {
    name: "test",
    description: "run Solidity test* functions",
    arguments: { "[path]": "a project, a folder or a .sol file" },
    flags: TEST_FLAGS,
    statuses: ["no test failed", "some test failed", "unusable input, or no test ran"],
    run: async (flags, path) => (await import("./test-command.ts")).testCommand(path, flags),
  });
  addCommand(program, {
    name: "init",
    description: "write a first spec or harness from what the contracts do",
    arguments: { "[path]": "a project" },
    flags: INIT_FLAGS,
    run: async (flags, path) => (await import("./init-command.ts")).initCommand(path, flags),
  });
  addCommand(program, {
    name: "worker",
    description: "serve batches for campaigns started elsewhere",
    flags: { queue: { ...FUZZ_FLAGS.queue, help: "the Redis queue" }, ...pick(FUZZ_FLAGS, "workers") },
    required: ["queue"],
    run: async ({ queue = "", workers }) => (await import("./worker-command.ts")).workerCommand({ queue, workers }),
  });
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
  addCommands(program);

  try {
    await program.parseAsync(args, { from: "user" });
  } catch (error) {
    if (!(error instanceof CommanderError)) return fail(error, wantsJson);
    if (error.code === "commander.help" || error.exitCode === 0) return exit(error.exitCode === 0 ? 0 : 2);
    // Commander quotes a misspelt flag with its value, and a URL may hold a key.
    return fail(error.message.replace(/^error: /, "").replace(/\w+:\/\/[^\s']+/g, "URL"), wantsJson);
  }
}
