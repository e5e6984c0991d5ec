import { basename } from "node:path";
import { runForge } from "./forge.ts";
import { cupelOn, type Entry, prepare, race, ratioFigure } from "./race.ts";
import type { Figure, Settings, Suite } from "./suite.ts";
import { middleRun, rate, type Tally } from "./tally.ts";

const GOAL = 10;

function without(startUp: Tally, whole: Tally): Tally {
  return {
    ...whole,
    calls: whole.calls - whole.processes * startUp.calls,
    wallSeconds: whole.wallSeconds - whole.processes * startUp.wallSeconds,
    cpuSeconds: whole.cpuSeconds - whole.processes * startUp.cpuSeconds,
  };
}

/** Races any Foundry project, under its own config. */
export function outsideSuite(entry: Entry): Suite {
  const name = basename(entry.root);
  return {
    name,
    description: `${entry.contract}, profile ${entry.profile ?? "default"}`,
    async run({ seconds }: Settings): Promise<Figure[]> {
      const track = await prepare(entry);
      const [forge, cupel] = await race(track, seconds);
      const oneCall = (): Promise<Tally> => cupelOn(track, ["--calls", "1"]);
      const cupelStart = middleRun([await oneCall(), await oneCall(), await oneCall()]);
      // forge pays for set-up and a traced replay in every campaign, which would flatter us on a short race.
      const forgeStart = await runForge(track, { runs: 1 });
      const [forgeRest, cupelRest] = [without(forgeStart, forge), without(cupelStart, cupel)];
      const checks = cupel.report.properties.reduce((sum, property) => sum + property.checks, 0);
      const checkRatio = checks / cupelRest.wallSeconds / rate(forgeRest);
      return [
        ratioFigure(name, GOAL, track, forge, cupel),
        ratioFigure(`${name}, start-up taken off`, GOAL, track, forgeRest, cupelRest),
        {
          name: `${name}, the same in invariant checks (it has ${track.invariants.length})`,
          measured: `${checkRatio.toFixed(1)}x`,
        },
        { name: `${name}, a run of one call on a warm cache`, measured: `${cupelStart.wallSeconds.toFixed(2)} s` },
      ];
    },
  };
}
