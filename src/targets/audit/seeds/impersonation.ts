/** The outsider plays every user of a test, and one of its tokens too, and calls back from inside each call. */

import { asBuffer, fromHex, readWord } from "../../../chain/index.ts";
import type { Address } from "../../../evm/index.ts";
import type { RecordedCall } from "../../recording/steps.ts";
import type { Move } from "../play/moves.ts";
import { OUTSIDER } from "../play/outsider.ts";
import { argumentsOf, templateOf, withAddress, withNumber } from "../play/templates.ts";
import type { World } from "../play/world.ts";
import { forItself, type Seeds } from "./collector.ts";

const MAX_CALLS = 8;
const MAX_TESTS = 24;
const MAX_TOKENS = 3;
/** How many seeds call each function back, for each token that the outsider poses as. */
const SEEDS_PER_FUNCTION = 8;
const SMALLEST_HASH = 2n ** 200n;

type Play = (Move | bigint)[];

/** The call with one of its numbers halved, for each of them. A setter of an amount does nothing the second time. */
function halved(world: World, move: Move): Move[] {
  const called = world.functionOf(move);
  const args = called?.entry === "function" && argumentsOf(called.item, move.data);
  const numbers = args ? templateOf(called, args).numbers : [];
  return numbers.map(({ at }) => ({ ...move, data: withNumber(move.data, at, readWord(move.data, at) / 2n) }));
}

class Impersonation {
  readonly #seeds: Seeds;
  readonly #counts = new Map<string, number>();

  constructor(seeds: Seeds) {
    this.#seeds = seeds;
  }

  /** The chain is in the world. `posed` is the token in whose place the outsider stands. */
  follow(index: number, steps: readonly (RecordedCall | bigint)[], posed: Address | undefined): void {
    const { stage } = this.#seeds;
    const { mover } = stage;
    const world = stage.world(index);
    /** An id is often a hash of its owner, so the outsider's calls make other ids than the test's. */
    const ids = new Map<bigint, bigint>();
    const play: Play = [];
    for (const step of steps) {
      if (typeof step === "bigint") {
        mover.wait(step);
        play.push(step);
        continue;
      }
      const move = forItself(stage, world, step);
      if (posed) move.data = withAddress(move.data, posed, OUTSIDER);
      for (let at = 4; at + 32 <= move.data.length; at += 32) {
        const id = ids.get(readWord(move.data, at));
        if (id !== undefined) move.data = withNumber(move.data, at, id);
      }
      const { timesCalled } = mover;
      if (!mover.succeeds(move)) continue;
      if (step.output.length >= 32 && readWord(step.output) > SMALLEST_HASH)
        ids.set(readWord(step.output), mover.wordAt(0));
      if (mover.timesCalled > timesCalled) this.#callBack(index, play, move, `${world.functionOf(move)?.key} ${posed}`);
      play.push(move);
    }
  }

  /** Paying twice for one position shows only if there is a second, or something left of the first. */
  #callBack(index: number, earlier: Play, move: Move, kind: string): void {
    const again = (one: Move): Move => ({ ...one, callbacks: [one] });
    const last = earlier.findLastIndex((step) => typeof step !== "bigint");
    const plays: Play[] = [
      [...earlier, move],
      [...earlier, again(move)],
      ...(last < 0 ? [] : [[...earlier.toSpliced(last, 0, earlier[last]), again(move)]]),
      ...halved(this.#seeds.stage.world(index), move).map((less) => [...earlier, move, again(less)]),
    ];
    const count = this.#counts.get(kind) ?? 0;
    this.#counts.set(kind, count + plays.length);
    for (const play of count < SEEDS_PER_FUNCTION ? plays : []) this.#seeds.add(index, play);
  }
}

export function addImpersonations(seeds: Seeds): void {
  const { stage } = seeds;
  const impersonation = new Impersonation(seeds);
  for (const [scenario, { turns }] of [...stage.system.scenarios.entries()].slice(0, MAX_TESTS)) {
    const index = stage.indexOf(scenario, 0);
    if (index === undefined || turns.length === 0) continue;
    const world = stage.world(index);
    const steps = turns
      .flatMap((turn) => turn.steps)
      .flatMap((step): (RecordedCall | bigint)[] => {
        if (step.kind === "wait") return step.seconds > 0n ? [step.seconds] : [];
        const called = step.kind === "call" && world.contractAt(step.to)?.callee.isOwn && world.functionOf(step);
        return called && !stage.habits.gated.has(called.key) ? [step] : [];
      })
      .slice(0, MAX_CALLS);
    const isNamed = (token: Address): boolean =>
      steps.some((step) => typeof step !== "bigint" && asBuffer(step.data).includes(asBuffer(fromHex(token))));
    for (const posed of [undefined, ...world.assets.tokens.filter(isNamed).slice(0, MAX_TOKENS)])
      world.lazily(() => impersonation.follow(index, steps, posed))();
  }
}
