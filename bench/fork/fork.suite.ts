/** The same search over a token that is local, and over one that is on a chain whose state is already cached. */

import { buildProject, findArtifact, openProject } from "../../src/project/index.ts";
import { startAnvil } from "../../test/support/anvil.ts";
import { runCupel } from "../support/cupel.ts";
import { count, type Figure, median, percent, printTable, type Suite } from "../support/suite.ts";

const TOKEN = "0x0000000000000000000000000000000000070ce0";
const CALLS = 1_000_000;
const REPEATS = 3;
const GOAL = 0.1;

async function run(): Promise<Figure[]> {
  const root = import.meta.dirname;
  const build = await buildProject(await openProject(root), { contracts: ["ForkTest"] });
  const anvil = await startAnvil();
  try {
    await anvil.rpc("anvil_setCode", TOKEN, `0x${findArtifact(build, "Token").runtime.object}`);
    await anvil.rpc("anvil_mine", 1);
    const local = ["--contract", "ForkTest", "--calls", String(CALLS)];
    const forked = [...local, "--fork", anvil.url, "--fork-block", "1"];
    const cold = await runCupel(root, forked);
    const seconds = { local: [] as number[], warm: [] as number[] };
    for (let repeat = 0; repeat < REPEATS; repeat++) {
      seconds.local.push((await runCupel(root, local)).cpuSeconds);
      seconds.warm.push((await runCupel(root, forked)).cpuSeconds);
    }
    const rows = { local: median(seconds.local), "fork, warm": median(seconds.warm), "fork, cold": cold.cpuSeconds };
    printTable([
      ["State", `CPU seconds for ${count(CALLS)} calls`, "Calls/s"],
      ...Object.entries(rows).map(([name, time]) => [name, time.toFixed(2), count(CALLS / time)]),
    ]);
    const cost = rows["fork, warm"] / rows.local - 1;
    return [
      {
        name: "A warm fork's cost over local state",
        measured: percent(cost),
        goal: `under ${percent(GOAL)}`,
        met: cost < GOAL,
      },
    ];
  } finally {
    await anvil.stop();
  }
}

const suites: Suite[] = [{ name: "fork", description: "A warm fork against local state", slow: true, run }];
export default suites;
