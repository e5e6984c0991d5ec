/** From counts by instruction to lines, branches and functions of the project's own sources. */

import type { CheatChain } from "../cheatcodes/cheat.ts";
import { qualifiedName } from "../source/spans.ts";
import { toBlocker } from "./blockers.ts";
import type { BranchSite } from "./branches.ts";
import { ClosestOperands } from "./closest.ts";
import { isCloser } from "./path.ts";
import { type CodeTally, type JumpTally, Tallies } from "./tally.ts";
import type { BranchCoverage, FileCoverage, FunctionCoverage, LineCoverage } from "./types.ts";

type BranchTotal = JumpTally & BranchSite;

/** What has been added up for one file. Functions and branches are keyed by where they stand. */
interface FileTotals {
  lines: Map<number, LineCoverage>;
  functions: Map<number, FunctionCoverage>;
  branches: Map<string, BranchTotal>;
}

function ensured<Key, Value>(map: Map<Key, Value>, key: Key, make: () => Value): Value {
  const value = map.get(key) ?? make();
  map.set(key, value);
  return value;
}

export class CoverageRecorder {
  readonly #chain: CheatChain;
  readonly #tallies: Tallies;
  #stop: (() => void) | undefined;
  readonly #files = new Map<string, FileTotals>();

  constructor(chain: CheatChain) {
    this.#chain = chain;
    this.#tallies = new Tallies(chain);
    this.#stop = chain.evm.observe(this.#tallies);
  }

  pause(): void {
    this.#stop?.();
    this.#stop = undefined;
  }

  /** Records only this, and pauses again. */
  during<Value>(run: () => Value): Value {
    this.#stop ??= this.#chain.evm.observe(this.#tallies);
    try {
      return run();
    } finally {
      this.pause();
    }
  }

  /** For the branches that have gone only one way so far. What it reads shows in `finish`. */
  closestOperands(): ClosestOperands {
    return new ClosestOperands(this.#tallies.all);
  }

  /** Stops recording. `onlyRun` leaves out the code that never ran. `checks` names the functions that are properties. */
  finish(onlyRun = false, checks: ReadonlySet<string> = new Set()): FileCoverage[] {
    this.pause();
    this.#tallies.abandon(0);
    for (const artifact of this.#chain.build.artifacts) {
      for (const part of ["creation", "runtime"] as const) {
        if (onlyRun && !this.#tallies.has(artifact, part)) continue;
        const tally = this.#tallies.of(artifact, part);
        this.#addLines(tally);
        this.#addBranches(tally);
      }
    }
    const byLine = (a: { line: number }, b: { line: number }): number => a.line - b.line;
    return [...this.#files]
      .sort(([a], [b]) => (a < b ? -1 : 1))
      .map(([path, { lines, functions, branches }]) => ({
        path,
        lines: [...lines.values()].sort(byLine),
        functions: [...functions.values()].sort(byLine),
        branches: [...branches.values()]
          .sort((a, b) => a.range.start - b.range.start || a.range.end - b.range.end)
          .map((branch) => this.#describe(branch, checks)),
      }));
  }

  #describe(branch: BranchTotal, checks: ReadonlySet<string>): BranchCoverage {
    const { kind, within = "", range, text, counts, closest } = branch;
    // The other way of an assertion is a failure, which is nothing that a harness should supply.
    if (kind === "assert" || (kind === "require" && checks.has(within))) {
      return { line: range.line, text, counts, isAssertion: true };
    }
    const { build, decoder } = this.#chain;
    const blocker = closest && counts.includes(0) ? toBlocker(closest, branch, build, decoder) : undefined;
    return { line: range.line, text, counts, blocker };
  }

  #totals(path: string): FileTotals {
    return ensured(this.#files, path, () => ({ lines: new Map(), functions: new Map(), branches: new Map() }));
  }

  /** Within one bytecode a line has run as often as its busiest instruction. Bytecodes add up. */
  #addLines({ map, succeeded, reverted }: CodeTally): void {
    const lines = new Map<LineCoverage, [number, number]>();
    /** A function has run as often as its first line; without one, as its head. */
    const entries = new Map<FunctionCoverage, { line: number; hits: number }>();
    let [lasting, undone, next] = [0, 0, 0];
    for (const { pc, range, owner, position } of map.instructions) {
      for (; next <= pc; next++) [lasting, undone] = [lasting + succeeded[next], undone + reverted[next]];
      if (!range || !owner || range !== position.own) continue;
      const totals = this.#totals(range.path);
      const line = range.start > owner.bodyStart ? range.line : Number.POSITIVE_INFINITY;
      const total = ensured(totals.functions, owner.start, () => ({
        name: qualifiedName(owner),
        line: owner.line,
        hits: 0,
      }));
      const entry = ensured(entries, total, () => ({ line, hits: 0 }));
      if (line < entry.line) Object.assign(entry, { line, hits: 0 });
      if (line === entry.line) entry.hits = Math.max(entry.hits, lasting + undone);
      if (line !== range.line) continue;
      const lineTotal = ensured(totals.lines, line, () => ({ line, succeeded: 0, reverted: 0 }));
      const [mostLasting, mostUndone] = lines.get(lineTotal) ?? [0, 0];
      lines.set(lineTotal, [Math.max(mostLasting, lasting), Math.max(mostUndone, undone)]);
    }
    for (const [total, counts] of lines) {
      total.succeeded += counts[0];
      total.reverted += counts[1];
    }
    for (const [total, { hits }] of entries) total.hits += hits;
  }

  #addBranches({ sites, jumps }: CodeTally): void {
    for (const [pc, site] of sites) {
      const { range } = site;
      const { branches } = this.#totals(range.path);
      const total = ensured(branches, `${range.start} ${range.end}`, (): BranchTotal => ({ ...site, counts: [0, 0] }));
      const jump = jumps.get(pc);
      if (!jump) continue;
      total.counts = [total.counts[0] + jump.counts[0], total.counts[1] + jump.counts[1]];
      if (jump.closest && isCloser(jump.closest, total.closest)) total.closest = jump.closest;
    }
  }
}
