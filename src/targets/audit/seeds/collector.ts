/** Gathers the sequences that the search starts from, each once. */

import { readWord } from "../../../chain/index.ts";
import type { StoredCall } from "../../subject.ts";
import type { Move } from "../play/moves.ts";
import { OUTSIDER } from "../play/outsider.ts";
import type { Stage } from "../play/stage.ts";
import { argumentsOf, templateOf, withAccount, withNumber } from "../play/templates.ts";
import type { World } from "../play/world.ts";
import type { CallStore } from "../stored-calls.ts";
import type { Example } from "../system.ts";

const MAX_SEEDS = 1500;
const TOKEN_FUNCTION = /^(approve|permit|transfer|safeTransfer)|Allowance$/;

/** A number is seconds to wait, and text is one of the controls. */
export type SeedStep = Move | bigint | "next" | "cashOut";

export function copied({ to, data, value }: Pick<Example, "to" | "data" | "value">): Move {
  return { from: OUTSIDER, to, data, value };
}

/** The same call with the outsider wherever it names its caller. */
export function adopted(world: World, call: Pick<Example, "from" | "to" | "data" | "value">): Move {
  return { ...copied(call), data: withAccount(world.functionOf(call), call.data, call.from, OUTSIDER) };
}

/** The same call with the outsider in the place of every user that it names, as one made on another's behalf does. */
export function forItself({ system }: Stage, world: World, call: Parameters<typeof adopted>[1]): Move {
  const move = adopted(world, call);
  for (const { address, privileged } of system.accounts) {
    if (!privileged) move.data = withAccount(world.functionOf(call), move.data, address, OUTSIDER);
  }
  return move;
}

/** Where the call's first number lies. Undefined if it has none, or is one that any token has. */
function firstNumberOf(world: World, move: Move): { data: Uint8Array; at: number } | undefined {
  const called = world.functionOf(move);
  const args =
    called?.entry === "function" && !TOKEN_FUNCTION.test(called.item.name) && argumentsOf(called.item, move.data);
  const template = args ? templateOf(called, args) : undefined;
  return template?.numbers[0] && { data: template.data, at: template.numbers[0].at };
}

/** The call's ether, or else its first number. */
export function amountOf(world: World, move: Move): bigint | undefined {
  if (move.value > 0n) return move.value;
  const number = firstNumberOf(world, move);
  return number && readWord(number.data, number.at);
}

export function withAmount(world: World, move: Move, amount: bigint): Move | undefined {
  const number = firstNumberOf(world, move);
  return number && { ...move, data: withNumber(number.data, number.at, amount) };
}

/** The call with this for its ether, or else for its first number. */
export function paying(world: World, move: Move, amount: bigint): Move | undefined {
  return move.value > 0n ? { ...move, value: amount } : withAmount(world, move, amount);
}

export class Seeds {
  readonly sequences = new Map<string, StoredCall[]>();
  readonly stage: Stage;
  readonly #store: CallStore;

  constructor(stage: Stage, store: CallStore) {
    this.stage = stage;
    this.#store = store;
  }

  /** `index` is that of the world to start in. */
  add(index: number | undefined, steps: readonly SeedStep[]): void {
    if (index === undefined || this.sequences.size >= MAX_SEEDS) return;
    const world = this.stage.world(index);
    const calls = steps.flatMap((step) => {
      if (typeof step === "string") return { action: step, args: [] };
      const event =
        typeof step === "bigint" ? { kind: "wait" as const, seconds: step } : { kind: "move" as const, move: step };
      return this.#store.storeEvent(world, event) ?? [];
    });
    const sequence = [this.#store.storeEvent(world, { kind: "start", world: index }) as StoredCall, ...calls];
    if (calls.length > 0) this.sequences.set(JSON.stringify(sequence), sequence);
  }
}
