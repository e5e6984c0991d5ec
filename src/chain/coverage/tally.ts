/** Counts which instructions and jumps the transactions of a chain ran, by bytecode. */

import { type Observer, Status } from "../../evm/index.ts";
import type { Artifact, Bytecode } from "../../project/build.ts";
import type { CheatChain } from "../cheatcodes/cheat.ts";
import { type CodePart, type TrustedSourceMap, trustedMapOf } from "../source/trusted-map.ts";
import { codeOf } from "../tracing/recorder.ts";
import { type BranchSite, branchSitesOf } from "./branches.ts";
import { type BranchCause, isCloser, keepLogging, Path } from "./path.ts";

/** A run of instructions is one small integer: its start, then its length in this many bits. Longer runs are cut. */
const LENGTH_BITS = 9;
const LONGEST_RUN = 2 ** LENGTH_BITS - 1;

export interface JumpTally {
  /** Not taken, and taken. */
  counts: [number, number];
  closest?: BranchCause;
}

export class CodeTally {
  readonly map: TrustedSourceMap;
  readonly sites: ReadonlyMap<number, BranchSite>;
  readonly jumps = new Map<number, JumpTally>();
  /** By pc, how the count changes there: a run adds at its first instruction and takes away after its last. */
  readonly succeeded: Float64Array;
  readonly reverted: Float64Array;

  constructor({ build }: CheatChain, artifact: Artifact, part: CodePart) {
    this.map = trustedMapOf(build, artifact, part);
    this.sites = branchSitesOf(this.map);
    this.succeeded = new Float64Array(artifact[part].object.length / 2 + 2);
    this.reverted = new Float64Array(this.succeeded.length);
  }
}

interface Visit {
  depth: number;
  tally: CodeTally | undefined;
  /** Where the current run of instructions began. */
  start: number;
  /** The branch whose JUMPI comes next, in a helper. */
  pendingSite?: number;
  /** Of this frame and the calls that it has finished, until it is known whether they last. */
  runs: Map<CodeTally, Map<number, number>>;
  ownRuns?: Map<number, number>;
  path?: Path;
}

function runsOf(visit: Visit, tally: CodeTally): Map<number, number> {
  const runs = visit.runs.get(tally) ?? new Map<number, number>();
  visit.runs.set(tally, runs);
  return runs;
}

export class Tallies implements Observer {
  readonly #chain: CheatChain;
  readonly #byCode = new Map<Bytecode, CodeTally>();
  readonly #open: Visit[] = [];

  constructor(chain: CheatChain) {
    this.#chain = chain;
  }

  get all(): Iterable<CodeTally> {
    return this.#byCode.values();
  }

  has(artifact: Artifact, part: CodePart): boolean {
    return this.#byCode.has(artifact[part]);
  }

  of(artifact: Artifact, part: CodePart): CodeTally {
    const tally = this.#byCode.get(artifact[part]) ?? new CodeTally(this.#chain, artifact, part);
    this.#byCode.set(artifact[part], tally);
    return tally;
  }

  /** Frames at this depth or deeper that never reported their end were aborted. */
  abandon(depth: number): void {
    while ((this.#open.at(-1)?.depth ?? -1) >= depth) this.#close(false);
  }

  readonly enter: Observer["enter"] = (message) => {
    this.abandon(message.depth);
    this.#keepLogging();
    const [artifact, part] = codeOf(this.#chain.accounts, message);
    this.#open.push({ depth: message.depth, tally: artifact && this.of(artifact, part), start: 0, runs: new Map() });
    return undefined;
  };

  readonly exit: Observer["exit"] = (_, { status }) => void this.#close(status === Status.Success);

  jump(from: number, to: number): void {
    const visit = this.#open.at(-1);
    const tally = visit?.tally;
    if (!tally) return;
    visit.ownRuns ??= runsOf(visit, tally);
    for (let start = visit.start; start <= from; start += LONGEST_RUN) {
      const run = (start << LENGTH_BITS) | Math.min(from + 1 - start, LONGEST_RUN);
      visit.ownRuns.set(run, (visit.ownRuns.get(run) ?? 0) + 1);
    }
    visit.path ??= new Path(this.#chain.evm.coverage, tally.map);
    visit.path.add(visit.start, from);
    visit.start = to === -1 ? from + 1 : to;
    const sitePc = visit.pendingSite ?? from;
    const site = tally.sites.get(sitePc);
    if (!site || to === -1) return;
    visit.pendingSite = tally.map.at.get(from)?.name === "JUMPI" ? undefined : from;
    if (visit.pendingSite !== undefined) return;
    const jump = tally.jumps.get(sitePc) ?? { counts: [0, 0] };
    tally.jumps.set(sitePc, jump);
    jump.counts[to === from + 1 ? 0 : 1]++;
    const cause = jump.counts.includes(0) && visit.path.cause(to !== from + 1);
    if (cause && isCloser(cause, jump.closest)) jump.closest = cause;
    this.#keepLogging();
  }

  #keepLogging(): void {
    if (keepLogging(this.#chain.evm)) for (const { path } of this.#open) path?.forget();
  }

  #close(succeeded: boolean): void {
    const visit = this.#open.pop();
    const parent = succeeded ? this.#open.at(-1) : undefined;
    for (const [tally, runs] of visit?.runs ?? []) {
      const inherited = parent && runsOf(parent, tally);
      const steps = succeeded ? tally.succeeded : tally.reverted;
      for (const [run, count] of runs) {
        if (inherited) inherited.set(run, (inherited.get(run) ?? 0) + count);
        else {
          steps[run >>> LENGTH_BITS] += count;
          steps[(run >>> LENGTH_BITS) + (run & LONGEST_RUN)] -= count;
        }
      }
    }
  }
}
