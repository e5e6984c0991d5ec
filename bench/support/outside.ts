import { basename } from "node:path";
import type { CupelRun } from "./cupel.ts";
import { raceEarlier } from "./earlier.ts";
import { runForge } from "./forge.ts";
import { cupelOn, type Entry, prepare, race, ratioFigure, type Track } from "./race.ts";
import type { Figure, Settings, Suite } from "./suite.ts";
import { middleRun, rate, type Tally } from "./tally.ts";

const FORGE_GOAL = 12;
const EARLIER_GOAL = 3;

function without<T extends Tally>(startUp: Tally, whole: T): T {
  return {
    ...whole,
    calls: whole.calls - whole.processes * startUp.calls,
    wallSeconds: whole.wallSeconds - whole.processes * startUp.wallSeconds,
    cpuSeconds: whole.cpuSeconds - whole.processes * startUp.cpuSeconds,
  };
}

function steadyFigures(project: string, track: Track, forge: Tally, cupel: CupelRun, seconds: number): Figure[] {
  const name = `${project}, start-up taken off`;
  // The difference of two noisy times says little unless it is most of the larger.
  if (Math.min(forge.wallSeconds, cupel.wallSeconds) < seconds / 2 || forge.calls <= 0) {
    return [{ name, measured: "start-up took most of the time: raise --seconds" }];
  }
  const checks = cupel.report.properties.reduce((sum, property) => sum + property.checks, 0);
  return [
    ratioFigure(name, FORGE_GOAL, track, forge, cupel),
    {
      name: `${project}, the same in invariant checks (it has ${track.invariants.length})`,
      measured: `${(checks / cupel.wallSeconds / rate(forge)).toFixed(1)}x`,
    },
  ];
}

/** Races any Foundry project, under its own config. */
export function outsideSuite(entry: Entry): Suite {
  const name = basename(entry.root);
  return {
    name,
    description: `${entry.contract}, profile ${entry.profile ?? "default"}`,
    async run(settings: Settings): Promise<Figure[]> {
      if (settings.against) {
        return raceEarlier(name, EARLIER_GOAL, settings, (budget, command) => cupelOn(entry, budget, { command }));
      }
      const track = await prepare(entry);
      const [forge, cupel] = await race(track, settings);
      const oneCall = (): Promise<Tally> => cupelOn(track, ["--calls", "1"], { mayTestNothing: true });
      const cupelStart = middleRun([await oneCall(), await oneCall(), await oneCall()]);
      // forge pays for set-up and a traced replay in every campaign, which would flatter us on a short race.
      const forgeStart = await runForge(track, { runs: 1 });
      const { measured } = ratioFigure(name, FORGE_GOAL, track, forge, cupel);
      return [
        ...steadyFigures(name, track, without(forgeStart, forge), without(cupelStart, cupel), settings.seconds),
        { name: `${name}, with start-up, which forge repeats for each invariant`, measured },
        { name: `${name}, a run of one call on a warm cache`, measured: `${cupelStart.wallSeconds.toFixed(2)} s` },
      ];
    },
  };
}
