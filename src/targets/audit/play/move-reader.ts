/** Turns the words of one of the search's calls into the outsider's move, in the present state. */

import type { Address } from "../../../evm/index.ts";
import { LIMBS, wordFromLimbs } from "../../../support/words.ts";
import { CalldataWriter } from "../../harness/calls/calldata.ts";
import { type AuditHandler, CALLBACK_CONTROLS, SENDERS } from "../actions.ts";
import { isMarked, MARKER_LIMBS, resolve } from "./live-values.ts";
import type { Move } from "./moves.ts";
import { OUTSIDER } from "./outsider.ts";
import type { Stage } from "./stage.ts";
import type { World } from "./world.ts";

/** Room for the largest calldata that the writer makes. */
const SCRATCH_LIMBS = 2 ** 18;

export class MoveReader {
  readonly #stage: Stage;
  readonly #handlers: readonly AuditHandler[];
  readonly #writer = new CalldataWriter();
  readonly #scratch = new Uint32Array(SCRATCH_LIMBS);
  /** Whether the calldata that was read last holds a live value. */
  #isLive = false;

  constructor(stage: Stage, handlers: readonly AuditHandler[]) {
    this.#stage = stage;
    this.#handlers = handlers;
  }

  /** Undefined if the world has no such contract, or the call is too large. */
  read(world: World, handler: AuditHandler, words: Uint32Array, hasCallbacks: boolean): Move | undefined {
    const { mover } = this.#stage;
    const from = hasCallbacks ? OUTSIDER : SENDERS[words[0]];
    const outer = this.#readFields(world, handler, from, words, hasCallbacks ? 0 : LIMBS);
    if (!outer) return undefined;
    const isLive = this.#isLive;
    if (!hasCallbacks && !isLive) return this.#affordable(outer);
    const works = (move: Move): boolean => mover.undoing(() => mover.succeeds(move));
    if (!hasCallbacks) return this.#affordable(resolve(this.#stage, world, outer, works));

    const callbacks: (Move | "again")[] = [];
    let at = this.#writer.cursor;
    for (let left = words[at]; left > 0; left--) {
      const option = words[at + LIMBS];
      at += 2 * LIMBS;
      if (option === 0) callbacks.push("again");
      else if (option === 1) {
        outer.reply = wordFromLimbs(words, at);
        at += LIMBS;
      } else {
        const inner = this.#readFields(world, this.#handlers[option - CALLBACK_CONTROLS.length], OUTSIDER, words, at);
        if (inner) callbacks.push(this.#isLive ? resolve(this.#stage, world, inner) : inner);
        at = this.#writer.cursor;
      }
      at -= LIMBS;
    }
    const withCallbacks = (move: Move): Move => {
      const again = { from, to: move.to, data: move.data, value: move.value };
      const made = callbacks.length > 0 ? callbacks.map((one) => (one === "again" ? again : one)) : undefined;
      return { from, to: move.to, data: move.data, value: move.value, callbacks: made, reply: outer.reply };
    };
    return withCallbacks(
      this.#affordable(isLive ? resolve(this.#stage, world, outer, (move) => works(withCallbacks(move))) : outer),
    );
  }

  #affordable(move: Move): Move {
    if (move.value === 0n) return move;
    const balance = this.#stage.chain.evm.state.balance(move.from);
    if (move.value > balance) move.value = balance === 0n ? 0n : move.value % balance;
    return move;
  }

  /** The writer's cursor is left after the fields. */
  #readFields(world: World, handler: AuditHandler, from: Address, words: Uint32Array, start: number): Move | undefined {
    const scratch = this.#scratch;
    let at = start;
    const instance = handler.hasInstances ? words[at] : 0;
    if (handler.hasInstances) at += LIMBS;
    const value = handler.takesEther ? wordFromLimbs(words, at) : 0n;
    if (handler.takesEther) at += LIMBS;

    const { entry } = handler.called;
    scratch[SCRATCH_LIMBS - 1] = handler.selector;
    const written =
      entry === "fallback"
        ? this.#writer.writeRaw(words, at, scratch, SCRATCH_LIMBS - LIMBS)
        : this.#writer.write(handler.layout, words, at, scratch, SCRATCH_LIMBS - 1 - LIMBS);
    const instances = world.instancesOf(handler.callee);
    if (written < 0 || instances.length === 0) return undefined;
    const size = entry === "function" ? 4 + written : written;
    this.#isLive = value !== 0n && isMarked(value);
    for (let limb = SCRATCH_LIMBS - (size >>> 2); limb < SCRATCH_LIMBS - 1 && !this.#isLive; limb++) {
      this.#isLive = scratch[limb] === MARKER_LIMBS[0] && scratch[limb + 1] === MARKER_LIMBS[1];
    }
    const data = Buffer.allocUnsafe(size);
    // The scratch holds calldata back to front, so each of its limbs is four bytes in their order.
    for (let index = 0, limb = SCRATCH_LIMBS - 1; index < size; index += 4, limb--) {
      // A store past the end is ignored.
      const four = scratch[limb];
      data[index] = four >>> 24;
      data[index + 1] = four >>> 16;
      data[index + 2] = four >>> 8;
      data[index + 3] = four;
    }
    return { from, to: instances[instance % instances.length], data, value };
  }
}
