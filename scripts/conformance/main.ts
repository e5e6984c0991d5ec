/** Runs Ethereum's test vectors on both tiers. */

import { Command, Option } from "commander";
import { opcodeCases } from "./opcode-cases.ts";
import { precompileCases } from "./precompile-cases.ts";
import { stateCases } from "./state-cases.ts";
import { type Case, forgetEngines, type Tier, vectorFiles } from "./vectors.ts";

interface Options {
  tier?: Tier;
  file?: RegExp;
  filter?: RegExp;
  sample: number;
  compiledSample: number;
  show: number;
}

const pattern = (text: string): RegExp => new RegExp(text, "i");
const command = new Command("conformance")
  .argument("<dir>", "a folder with any of state/, precompiles/ and opcodes/")
  .addOption(
    new Option("--tier <tier>", "default: interpreter, then compiled").choices(["interpreter", "compiled", "auto"]),
  )
  .option("--file <pattern>", "only files such as state/stCreate2 that match; the rest are not read", pattern)
  .option("--filter <pattern>", "only cases whose names match", pattern)
  .option("--sample <n>", "only every nth case", Number, 1)
  .option("--compiled-sample <n>", "force compilation for only every nth of those", Number, 1)
  .option("--show <n>", "explain this many failures, and count the rest", Number, 20)
  .parse();
const options = command.opts<Options>();
const tiers: Tier[] = options.tier ? [options.tier] : ["interpreter", "compiled"];

/** Each kind of vector has its own layout, which only its reader knows. */
const readers: Record<string, (file: string, content: never) => Iterable<Case>> = {
  opcodes: opcodeCases,
  precompiles: precompileCases,
  state: stateCases,
};

function problemsOf(testCase: Case, tier: Tier): string[] {
  try {
    return testCase.run(tier);
  } catch (error) {
    forgetEngines();
    return [error instanceof Error ? (error.stack ?? error.message) : String(error)];
  }
}

let [seen, passed, failed] = [0, 0, 0];
const runs = new Map(tiers.map((tier) => [tier, 0]));

function check(testCase: Case): void {
  const problems = tiers.flatMap((tier) => {
    if (tier === "compiled" && tiers.length > 1 && (passed + failed) % options.compiledSample !== 0) return [];
    runs.set(tier, (runs.get(tier) ?? 0) + 1);
    return problemsOf(testCase, tier).map((problem) => `  [${tier}] ${problem}`);
  });
  if (problems.length === 0) passed++;
  else if (failed++ < options.show) console.log([`FAIL ${testCase.name}`, ...problems].join("\n"));
}

for (const [kind, casesOf] of Object.entries(readers)) {
  for (const file of vectorFiles<never>(command.args[0], kind)) {
    const path = `${kind}/${file.name}`;
    if (options.file?.test(path) === false) continue;
    const failedBefore = failed;
    for (const testCase of casesOf(file.name, file.read())) {
      if (options.filter?.test(testCase.name) !== false && seen++ % options.sample === 0) check(testCase);
    }
    if (failed > failedBefore) console.log(`${path}: ${failed - failedBefore} failed`);
  }
}

if (seen === 0) console.error(`No vectors in ${command.args[0]} match.`);
console.log(`Cases run: ${[...runs].map(([tier, count]) => `${count} ${tier}`).join(", ")}`);
console.log(`${passed} passed, ${failed} failed`);
process.exitCode = seen === 0 ? 2 : Number(failed > 0);
