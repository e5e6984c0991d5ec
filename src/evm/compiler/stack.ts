/** The EVM stack at compile time. Slots are loaded when first needed, and only changed ones are written back. */

import { WORD } from "../layout.ts";
import type { Builder } from "./builder.ts";
import type { Node } from "./node.ts";
import { loadWord, storeWord, type Word } from "./word.ts";

/** Generated code passes the stack pointer less this, so that slots below it have offsets that are not negative. */
export const STACK_BIAS = 256 * WORD;

interface Item {
  /** Missing until the item has been loaded from `home`. */
  word: Word | undefined;
  home: number;
}

/** Slots are numbered from the top of the stack on entry: -1 is its top item. */
export class Stack {
  readonly #code: Builder;
  readonly #pointer: Node;
  readonly #items = new Map<number, Item>();
  /** What memory is known to hold. */
  readonly #stored = new Map<number, Item>();
  height = 0;
  lowest = 0;
  highest = 0;

  constructor(code: Builder, pointer: Node) {
    this.#code = code;
    this.#pointer = pointer;
  }

  #item(slot: number): Item {
    let item = this.#items.get(slot);
    if (item === undefined) {
      item = { word: undefined, home: slot };
      this.#items.set(slot, item);
      this.#stored.set(slot, item);
    }
    return item;
  }

  #load(item: Item): Word {
    const word = item.word ?? loadWord(this.#code, this.#pointer, STACK_BIAS + WORD * item.home);
    if (this.#code.conditionalDepth === 0) item.word = word;
    return word;
  }

  /** Notes what an instruction needs, for the check on entry. */
  require(pops: number, pushes: number): void {
    this.lowest = Math.min(this.lowest, this.height - pops);
    this.highest = Math.max(this.highest, this.height - pops + pushes);
  }

  push(word: Word): void {
    this.#items.set(this.height, { word, home: this.height++ });
  }

  pop(): Word {
    return this.#load(this.#item(--this.height));
  }

  duplicate(depth: number): void {
    this.#items.set(this.height, this.#item(this.height++ - depth));
  }

  swap(depth: number): void {
    const top = this.#item(this.height - 1);
    this.#items.set(this.height - 1, this.#item(this.height - 1 - depth));
    this.#items.set(this.height - 1 - depth, top);
  }

  /** The word this far below the top, if it is known without a load. */
  peek(depth: number): Word | undefined {
    return this.#items.get(this.height - 1 - depth)?.word;
  }

  /** The words that are known without a load, from the bottom up. */
  known(): (Word | undefined)[] {
    const words: (Word | undefined)[] = [];
    for (let slot = this.lowest; slot < this.height; slot++) words.push(this.#items.get(slot)?.word);
    return words;
  }

  /** Gives the stack pointer for a call's frame, which uses the memory above it. `whole` writes all slots back first. */
  lend(whole: boolean): Node {
    // Slots below the top on entry may hold items that were moved but not loaded yet.
    const top = whole ? this.height : Math.max(0, this.height);
    if (whole) this.flush();
    for (const [slot, item] of this.#items) {
      if (slot >= top) this.#stored.delete(slot);
      else if (whole) this.#stored.set(slot, item);
    }
    return this.#code.add(this.#pointer, WORD * top);
  }

  /** Writes back the top `depth` slots on the way out, and gives the stack pointer for what comes next. */
  flush(depth = Number.POSITIVE_INFINITY): Node {
    const changed: [slot: number, word: Word][] = [];
    for (let slot = Math.max(this.lowest, this.height - depth); slot < this.height; slot++) {
      const item = this.#items.get(slot);
      if (item !== undefined && item !== this.#stored.get(slot)) changed.push([slot, this.#load(item)]);
    }
    for (const [slot, word] of changed) storeWord(this.#code, this.#pointer, word, STACK_BIAS + WORD * slot);
    return this.#code.add(this.#pointer, WORD * this.height);
  }
}
