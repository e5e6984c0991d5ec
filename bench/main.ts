/** `npm run bench`. It measures the built command, as a user runs it. */

import { readdirSync } from "node:fs";
import { availableParallelism, cpus } from "node:os";
import { resolve } from "node:path";
import { Command } from "commander";
import { outsideSuite } from "./support/outside.ts";
import { canPin, useUsersPath } from "./support/process.ts";
import { type Figure, printTable, type Settings, type Suite } from "./support/suite.ts";

interface Options extends Settings {
  all?: boolean;
  list?: boolean;
  project?: string;
  contract?: string;
  profile?: string;
  config?: string;
}

const command = new Command("bench")
  .argument("[suites...]", "default: all but the slow ones")
  .option("--seconds <n>", "the time that each tool gets for one measurement", Number, 10)
  .option("--rounds <n>", "run each race this often, and take the median", Number, 1)
  .option("--against <revision>", "race this git revision or built checkout of Cupel, in place of forge")
  .option("--all", "run the slow suites too")
  .option("--list", "name the suites")
  .option("--project <folder>", "race this Foundry project instead")
  .option("--contract <name>", "its invariant test")
  .option("--profile <name>", "its Foundry profile")
  .option("--config <file>", "with --against: its Echidna or Medusa config, relative to the project")
  .parse();
const options = command.opts<Options>();

async function knownSuites(): Promise<Suite[]> {
  const isSuite = (path: string): boolean => path.endsWith(".suite.ts");
  const folders = readdirSync(import.meta.dirname, { withFileTypes: true }).filter((entry) => entry.isDirectory());
  const files = [".", ...folders.map((folder) => folder.name)].flatMap((folder) =>
    readdirSync(resolve(import.meta.dirname, folder))
      .filter(isSuite)
      .map((file) => `./${folder}/${file}`),
  );
  return (await Promise.all(files.map((file) => import(file)))).flatMap((module) => module.default);
}

async function chosenSuites(): Promise<Suite[]> {
  const { project, contract, profile, config, against } = options;
  if (project) {
    if (!contract) return command.error("--project needs --contract.");
    if (config && !against) return command.error("--config needs --against, since forge reads only its own.");
    return [outsideSuite({ root: resolve(process.env.INIT_CWD ?? ".", project), contract, profile, config })];
  }
  const suites = await knownSuites();
  if (command.args.length === 0) return suites.filter((suite) => !suite.slow || options.all || options.list);
  return command.args.map(
    (name) => suites.find((suite) => suite.name === name) ?? command.error(`No suite is called ${name}: see --list.`),
  );
}

async function measure(suites: Suite[]): Promise<void> {
  console.log(`${cpus()[0].model}, ${availableParallelism()} cores, Node ${process.version}\n`);
  if (!canPin) console.log("This system cannot confine a process to one core, so go by CPU time.\n");
  const figures: Figure[] = [];
  for (const suite of suites) {
    console.log(`## ${suite.name}: ${suite.description}\n`);
    try {
      figures.push(...(await suite.run(options)));
    } catch (error) {
      console.error(error);
      figures.push({ name: suite.name, measured: "it did not run", met: false });
      process.exitCode = 1;
    }
  }
  const verdict = (met?: boolean): string => (met === undefined ? "" : met ? "yes" : "NO");
  console.log("## Summary\n");
  printTable([
    ["Figure", "Measured", "Goal", "Met"],
    ...figures.map(({ name, measured, goal = "", met }) => [name, measured, goal, verdict(met)]),
  ]);
}

useUsersPath();
const suites = await chosenSuites();
if (options.list) {
  const rows = suites.map(({ name, description, slow }) => [name, description, slow ? "when named" : "by default"]);
  printTable([["Suite", "Measures", "Runs"], ...rows]);
} else {
  await measure(suites);
}
