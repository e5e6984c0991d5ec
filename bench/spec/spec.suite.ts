/** The escrow authorization spec against forge on a Solidity handler that makes the same checks. */

import { cpSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { userCache } from "../../src/project/cache.ts";
import { type CupelRun, runCupel } from "../support/cupel.ts";
import { raceEarlier } from "../support/earlier.ts";
import { prepareForge, runForge } from "../support/forge.ts";
import { repository } from "../support/process.ts";
import { printTallies } from "../support/race.ts";
import { count, type Figure, type Suite } from "../support/suite.ts";
import { rate } from "../support/tally.ts";

const GOAL = 10;
const EARLIER_GOAL = 2;
const FILE = "test/AuthorizationTest.sol";
const HANDLERS = {
  CatchingTest: "spec, against a handler that catches reverts",
  RevertingTest: "spec, against one that reverts to skip its invariants",
};
const CONFIG = '[profile.default]\nevm_version = "cancun"\noptimizer = true\n\n[invariant]\ndepth = 100\n';

/** Both tools build the same copy of the example, optimized. */
function copyExample(): string {
  const root = userCache("bench", "escrow");
  cpSync(join(repository, "examples/escrow"), root, { recursive: true });
  cpSync(join(repository, "bench/spec/AuthorizationTest.sol"), join(root, FILE));
  writeFileSync(join(root, "foundry.toml"), CONFIG);
  return root;
}

/** Counts only the steps that made a transaction. A skipped one makes none, and early versions called it a call. */
async function runSpec(spec: string, budget: string[], command?: string): Promise<CupelRun> {
  const run = await runCupel(spec, budget, { command });
  return { ...run, calls: run.report.handlers.reduce((sum, { calls, skips }) => sum + calls - skips, 0) };
}

const suite: Suite = {
  name: "spec",
  description: "The escrow authorization spec, and a Solidity handler that makes the same checks",
  async run(settings): Promise<Figure[]> {
    const { seconds } = settings;
    const root = copyExample();
    const spec = join(root, "authorization.cupel.ts");
    if (settings.against) {
      return raceEarlier("spec", EARLIER_GOAL, settings, (budget, command) => runSpec(spec, budget, command));
    }
    await runSpec(spec, ["--calls", "1000"]);
    const cupel = await runSpec(spec, ["--time", String(seconds)]);
    const figures: Figure[] = [];
    for (const [contract, name] of Object.entries(HANDLERS)) {
      const project = { root, contract, file: FILE };
      await prepareForge(project);
      const forge = await runForge(project, { timeout: seconds });
      printTallies(forge, cupel);
      const ratio = rate(cupel) / rate(forge);
      const byCpu = cupel.calls / cupel.cpuSeconds / (forge.calls / forge.cpuSeconds);
      figures.push({
        name,
        measured: `${ratio.toFixed(1)}x (${count(rate(cupel))} to ${count(rate(forge))} transactions/s; ${byCpu.toFixed(1)}x by CPU)`,
        goal: `${GOAL}x forge`,
        met: ratio >= GOAL && forge.broken.length + cupel.broken.length === 0,
      });
    }
    return figures;
  },
};

export default [suite];
