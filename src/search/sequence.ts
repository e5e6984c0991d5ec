/** Calls as the search holds them, and sequences packed for keeping. */

import { LIMBS } from "../support/words.ts";
import { decodeValues, encodeValues, type Value } from "./codec.ts";
import type { Action, Call } from "./target.ts";

/** Only a generator's scratch steps are ever changed; all others may be shared. */
export class Step implements Call {
  action: number;
  words: Uint32Array;
  /** The limbs in use. */
  size: number;
  private decoded: readonly Value[] | undefined;

  constructor(action: number, words: Uint32Array, size: number = words.length, values?: readonly Value[]) {
    this.action = action;
    this.words = words;
    this.size = size;
    this.decoded = values;
  }

  static of(actions: readonly Action[], action: number, values: readonly Value[]): Step {
    const words = encodeValues(actions[action].params, values);
    return new Step(action, words, words.length, values);
  }

  static from(actions: readonly Action[], call: Call): Step {
    return Step.of(actions, call.action, decodeValues(actions[call.action].params, call.words));
  }

  values(actions: readonly Action[]): readonly Value[] {
    this.decoded ??= decodeValues(actions[this.action].params, this.words);
    return this.decoded;
  }

  /** Makes a scratch step another call. */
  assign(action: number, words: Uint32Array): void {
    this.action = action;
    this.words = words;
    this.size = words.length;
  }

  equals(other: Step): boolean {
    const isSame = (limb: number, at: number): boolean => at >= this.size || limb === other.words[at];
    return this === other || (this.action === other.action && this.size === other.size && this.words.every(isSame));
  }

  copy(): Step {
    return new Step(this.action, this.words.slice(0, this.size));
  }
}

/** For each call its action and its number of words, then each word as a count of limbs and those limbs. */
export type Packed = Uint32Array;

export const NO_CALLS: Packed = new Uint32Array(0);

let packing = new Uint32Array(4096);

/** `prefix`, followed by the first `count` steps. */
export function pack(prefix: Packed, steps: readonly Step[], count: number = steps.length): Packed {
  let size = 0;
  for (let index = 0; index < count; index++) size += 2 + 2 * steps[index].size;
  if (size > packing.length) packing = new Uint32Array(2 * size);
  const tail = packing;
  let to = 0;
  for (let index = 0; index < count; index++) {
    const { action, words, size } = steps[index];
    tail[to++] = action;
    tail[to++] = size / LIMBS;
    for (let at = 0; at < size; at += LIMBS) {
      let used = LIMBS;
      while (used > 0 && words[at + used - 1] === 0) used--;
      tail[to++] = used;
      for (let limb = 0; limb < used; limb++) tail[to++] = words[at + limb];
    }
  }
  const packed = new Uint32Array(prefix.length + to);
  packed.set(prefix);
  packed.set(tail.subarray(0, to), prefix.length);
  return packed;
}

/** Reads the call at `from` into `step`, and returns where the next one starts. */
export function unpackInto(packed: Packed, from: number, step: Step): number {
  step.action = packed[from++];
  step.size = packed[from++] * LIMBS;
  if (step.words.length < step.size) step.words = new Uint32Array(step.size);
  const { words, size } = step;
  for (let at = 0; at < size; at += LIMBS) {
    const used = packed[from++];
    for (let limb = 0; limb < LIMBS; limb++) words[at + limb] = limb < used ? packed[from++] : 0;
  }
  return from;
}

export function unpack(packed: Packed): Step[] {
  const steps: Step[] = [];
  for (let from = 0; from < packed.length; ) {
    const step = new Step(0, NO_CALLS);
    from = unpackInto(packed, from, step);
    steps.push(step);
  }
  return steps;
}

/** Leaves out each sequence that another one begins with. */
export function withoutPrefixes(sequences: Iterable<Packed>): Packed[] {
  const bytesOf = (packed: Packed): Buffer => Buffer.from(packed.buffer, packed.byteOffset, packed.byteLength);
  const sorted = [...sequences].sort((a, b) => bytesOf(a).compare(bytesOf(b)));
  return sorted.filter((packed, index) => {
    const next = sorted[index + 1] ?? NO_CALLS;
    return !bytesOf(packed).equals(bytesOf(next.subarray(0, packed.length)));
  });
}
