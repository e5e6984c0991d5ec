/** Counts a step's outcomes by caller, and the guards that it reached. */

import type { HandlerSummary } from "../../subject.ts";
import type { Names } from "./names.ts";

/** Any other outcome is an error's name. */
export const SUCCEEDED = "+";
export const SKIPPED = "-";

const LONGEST_ERROR = 100;

export class Tally {
  private readonly name: string;
  private readonly guards: readonly string[];
  private readonly names: Names;
  private readonly reached: number[];
  private readonly outcomes = new Map<string | undefined, Map<string, { count: number }>>();

  constructor(name: string, guards: readonly string[], names: Names) {
    this.name = name;
    this.guards = guards;
    this.names = names;
    this.reached = guards.map(() => 0);
  }

  count(caller: string | undefined, outcome: string): void {
    let byOutcome = this.outcomes.get(caller);
    if (!byOutcome) {
      byOutcome = new Map();
      this.outcomes.set(caller, byOutcome);
    }
    const cell = byOutcome.get(outcome);
    if (cell) cell.count++;
    else byOutcome.set(outcome, { count: 1 });
  }

  reach(guard: number): void {
    this.reached[guard]++;
  }

  drain(counters: Record<string, number>): void {
    const add = (count: number, ...parts: (string | number)[]): void => {
      const key = [this.name, ...parts].join("\t");
      if (count > 0) counters[key] = (counters[key] ?? 0) + count;
    };
    for (const [caller, byOutcome] of this.outcomes) {
      const callerName = caller === undefined ? "" : (this.names.get(caller) ?? "others");
      for (const [outcome, { count }] of byOutcome) add(count, "call", callerName, outcome.slice(0, LONGEST_ERROR));
    }
    for (const [guard, count] of this.reached.entries()) add(count, "guard", guard);
    this.outcomes.clear();
    this.reached.fill(0);
  }

  summarize(counters: Record<string, number>): HandlerSummary {
    const guards = this.guards.map((name, guard) => ({
      name,
      reached: counters[`${this.name}\tguard\t${guard}`] ?? 0,
    }));
    const summary: HandlerSummary = {
      name: this.name,
      calls: 0,
      successes: 0,
      skips: 0,
      reverts: {},
      callers: {},
      guards,
    };
    const prefix = `${this.name}\tcall\t`;
    for (const key of Object.keys(counters).sort()) {
      if (!key.startsWith(prefix)) continue;
      const [caller, ...rest] = key.slice(prefix.length).split("\t");
      const outcome = rest.join("\t");
      const count = counters[key];
      const column = outcome === SUCCEEDED ? "successes" : outcome === SKIPPED ? "skips" : "reverts";
      summary.calls += count;
      if (column === "reverts") summary.reverts[outcome] = (summary.reverts[outcome] ?? 0) + count;
      else summary[column] += count;
      if (caller === "") continue;
      summary.callers[caller] ??= { successes: 0, reverts: 0, skips: 0 };
      summary.callers[caller][column] += count;
    }
    return summary;
  }
}
