/** From counts by instruction to lines, branches and functions of the project's own sources. */

import type { Build } from "../../project/build.ts";
import type { SourceRange } from "../../project/source-map.ts";
import type { Chain } from "../chain.ts";
import { isPlaced } from "../tracing/cursor.ts";
import { isCloser, toBlocker } from "./blockers.ts";
import { bareCode } from "./branches.ts";
import { type CodeTally, type JumpTally, Tallies } from "./tally.ts";
import type { BranchCoverage, FileCoverage, FunctionCoverage, LineCoverage } from "./types.ts";

type BranchTotal = JumpTally & { range: SourceRange; text: string };

/** What has been added up for one file. Functions and branches are keyed by where they stand. */
interface FileTotals {
  lines: Map<number, LineCoverage>;
  functions: Map<number, FunctionCoverage>;
  branches: Map<string, BranchTotal>;
}

const FUNCTION = /^(?:(?:function|modifier)\s+([\w$]+)|(constructor|fallback|receive)\s*\()/;
const JUMPDEST = 0x5b;

function ensured<Key, Value>(map: Map<Key, Value>, key: Key, make: () => Value): Value {
  const value = map.get(key) ?? make();
  map.set(key, value);
  return value;
}

export class CoverageRecorder {
  readonly #build: Build;
  readonly #tallies: Tallies;
  readonly #stop: () => void;
  readonly #files = new Map<string, FileTotals>();
  readonly #contracts = new Map<string, RegExpExecArray[]>();

  constructor(chain: Chain) {
    this.#build = chain.build;
    this.#tallies = new Tallies(chain);
    this.#stop = chain.evm.observe(this.#tallies);
  }

  /** Stops recording. */
  finish(): FileCoverage[] {
    this.#stop();
    this.#tallies.abandon(0);
    for (const artifact of this.#build.artifacts) {
      for (const part of ["creation", "runtime"] as const) {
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
          .map(({ range, text, counts, closest }): BranchCoverage => {
            const blocker = closest && counts.includes(0) ? { blocker: toBlocker(closest) } : {};
            return { line: range.line, text, counts, ...blocker };
          }),
      }));
  }

  #totals(path: string): FileTotals {
    return ensured(this.#files, path, () => ({ lines: new Map(), functions: new Map(), branches: new Map() }));
  }

  /** Within one bytecode a line has run as often as its busiest instruction. Bytecodes add up. */
  #addLines({ map, succeeded, reverted }: CodeTally): void {
    const own = new Set(this.#build.ownSources);
    const lines = new Map<LineCoverage, [number, number]>();
    const functions = new Map<FunctionCoverage, number>();
    let [lasting, undone, next] = [0, 0, 0];
    for (const { pc, opcode, range } of map.instructions) {
      for (; next <= pc; next++) [lasting, undone] = [lasting + succeeded[next], undone + reverted[next]];
      if (!range || !own.has(range.path) || !isPlaced(this.#build, range)) continue;
      const entry = this.#functionAt(range);
      if (entry) functions.set(entry, Math.max(functions.get(entry) ?? 0, lasting + undone));
      // Where two paths meet, the label carries the range of whichever statement came last.
      if (opcode === JUMPDEST && !entry) continue;
      const { line } = range;
      const total = ensured(this.#totals(range.path).lines, line, () => ({ line, succeeded: 0, reverted: 0 }));
      const [mostLasting, mostUndone] = lines.get(total) ?? [0, 0];
      lines.set(total, [Math.max(mostLasting, lasting), Math.max(mostUndone, undone)]);
    }
    for (const [total, counts] of lines) {
      total.succeeded += counts[0];
      total.reverted += counts[1];
    }
    for (const [total, hits] of functions) total.hits += hits;
  }

  #functionAt({ path, start, end, line }: SourceRange): FunctionCoverage | undefined {
    const source = this.#build.sources[path];
    const match = FUNCTION.exec(source.slice(start, end));
    if (!match) return undefined;
    return ensured(this.#totals(path).functions, start, () => {
      const contracts = ensured(this.#contracts, path, () => [
        ...bareCode(source).matchAll(/\b(?:contract|library)\s+([\w$]+)/g),
      ]);
      const contract = contracts.findLast(({ index }) => index < start)?.[1];
      return { name: [contract, match[1] ?? match[2]].filter(Boolean).join("."), line, hits: 0 };
    });
  }

  #addBranches({ sites, jumps }: CodeTally): void {
    for (const [pc, { range, text }] of sites) {
      const { branches } = this.#totals(range.path);
      const total = ensured(
        branches,
        `${range.start} ${range.end}`,
        (): BranchTotal => ({ range, text, counts: [0, 0] }),
      );
      const jump = jumps.get(pc);
      if (!jump) continue;
      total.counts = [total.counts[0] + jump.counts[0], total.counts[1] + jump.counts[1]];
      if (jump.closest && isCloser(jump.closest, total.closest)) total.closest = jump.closest;
    }
  }
}
