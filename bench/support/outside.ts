import { basename } from "node:path";
import { runForge } from "./forge.ts";
import { cupelOn, type Entry, prepare, race } from "./race.ts";
import { type Figure, median, type Settings, type Suite } from "./suite.ts";

const GOAL = 10;

async function medianSeconds(run: () => Promise<{ wallSeconds: number }>): Promise<string> {
  const times: number[] = [];
  for (let round = 0; round < 3; round++) times.push((await run()).wallSeconds);
  return median(times).toFixed(2);
}

/** Races any Foundry project, under its own config. */
export function outsideSuite(entry: Entry): Suite {
  const name = basename(entry.root);
  return {
    name,
    description: `${entry.contract}, profile ${entry.profile ?? "default"}`,
    async run({ seconds }: Settings): Promise<Figure[]> {
      const track = await prepare(entry);
      const ratio = await race(name, GOAL, track, seconds);
      const cupel = await medianSeconds(() => cupelOn(track, ["--calls", "1"]));
      const forge = await medianSeconds(() => runForge(track, { runs: 1, depth: 1 }));
      return [ratio, { name: `${name}: a run of one call, warm cache`, measured: `${cupel} s (forge ${forge} s)` }];
    },
  };
}
