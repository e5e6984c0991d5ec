import type { Timing } from "./process.ts";

export interface HandlerTally {
  calls: number;
  /** Calls that reverted or were discarded. */
  reverts: number;
}

/** What one tool did. */
export interface Tally extends Timing {
  processes: number;
  calls: number;
  /** By bare function name, which is all that the two tools agree on. */
  handlers: Map<string, HandlerTally>;
  /** The properties that it found broken. */
  broken: string[];
}

export function tallyHandlers(rows: (HandlerTally & { name: string })[]): Map<string, HandlerTally> {
  const handlers = new Map<string, HandlerTally>();
  for (const row of rows) {
    const name = row.name.replace(/\(.*/, "").replace(/.*\./, "");
    const { calls = 0, reverts = 0 } = handlers.get(name) ?? {};
    handlers.set(name, { calls: calls + row.calls, reverts: reverts + row.reverts });
  }
  return handlers;
}

export function rate(tally: Tally): number {
  return tally.calls / tally.wallSeconds;
}

function total(tally: Tally, what: keyof HandlerTally): number {
  return [...tally.handlers.values()].reduce((sum, handler) => sum + handler[what], 0);
}

export function revertShare(tally: Tally): number {
  return total(tally, "reverts") / total(tally, "calls");
}

export function handlerShare(tally: Tally, name: string): number {
  return (tally.handlers.get(name)?.calls ?? 0) / total(tally, "calls");
}

export function handlerNames(...tallies: Tally[]): string[] {
  return [...new Set(tallies.flatMap((tally) => [...tally.handlers.keys()]))].sort();
}

/** The share of one tool's calls that would have to go to other handlers to give the other's mix. */
export function mixDistance(a: Tally, b: Tally): number {
  return handlerNames(a, b).reduce((sum, name) => sum + Math.abs(handlerShare(a, name) - handlerShare(b, name)), 0) / 2;
}

/** The run of median speed. */
export function middleRun<Run extends Tally>(runs: Run[]): Run {
  return runs.toSorted((a, b) => rate(a) - rate(b))[runs.length >> 1];
}

export function sumOf(runs: Tally[]): Tally {
  const sum = (key: "processes" | "calls" | keyof Timing): number => runs.reduce((total, run) => total + run[key], 0);
  return {
    processes: sum("processes"),
    calls: sum("calls"),
    wallSeconds: sum("wallSeconds"),
    cpuSeconds: sum("cpuSeconds"),
    handlers: tallyHandlers(runs.flatMap((run) => [...run.handlers].map(([name, handler]) => ({ name, ...handler })))),
    broken: [...new Set(runs.flatMap((run) => run.broken))],
  };
}
