/** Calls per second against forge, a short run, and peak memory. */

import { raceEarlier } from "./support/earlier.ts";
import { runForge } from "./support/forge.ts";
import { cupelOn, prepare, printTallies, race, ratioFigure } from "./support/race.ts";
import { count, type Figure, type Suite } from "./support/suite.ts";
import { middleRun, type Tally } from "./support/tally.ts";
import { type WorkloadName, workload, workloads } from "./support/workloads.ts";

const races = Object.entries(workloads).map(
  ([name, { description, goal }]): Suite => ({
    name,
    description,
    async run(settings): Promise<Figure[]> {
      const entry = workload(name as WorkloadName);
      if (settings.against) {
        return raceEarlier(name, undefined, settings, (budget, command) => cupelOn(entry, budget, { command }));
      }
      const track = await prepare(entry);
      return [ratioFigure(name, goal, track, ...(await race(track, settings)))];
    },
  }),
);

const short: Suite = {
  name: "short",
  description: "25,600 calls to the vault, start-up included; the median of three",
  async run(): Promise<Figure[]> {
    const track = await prepare(workload("vault"));
    const [forge, cupel]: Tally[][] = [[], []];
    for (let round = 0; round < 3; round++) {
      forge.push(await runForge(track, { runs: 256, depth: 100 }));
      cupel.push(await cupelOn(track, ["--calls", "25600"]));
    }
    printTallies(middleRun(forge), middleRun(cupel));
    return [ratioFigure("25,600 calls", 6, track, middleRun(forge), middleRun(cupel))];
  },
};

const MEMORY_SECONDS = 20;
const MAX_MEGABYTES = 400;

const memory: Suite = {
  name: "memory",
  description: `Peak resident memory over ${MEMORY_SECONDS} s, on the most code and on the most new contracts`,
  async run(): Promise<Figure[]> {
    const figures: Figure[] = [];
    for (const name of ["aave", "deploy"] as const) {
      const entry = workload(name);
      await cupelOn(entry, ["--calls", "1000"]);
      const { peakMegabytes, calls } = await cupelOn(entry, ["--time", String(MEMORY_SECONDS)]);
      figures.push({
        name: `memory: ${name}`,
        measured: `${count(peakMegabytes)} MB after ${count(calls)} calls`,
        goal: `under ${MAX_MEGABYTES} MB`,
        met: peakMegabytes < MAX_MEGABYTES,
      });
    }
    return figures;
  },
};

export default [...races, short, memory];
