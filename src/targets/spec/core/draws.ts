/** A handler's inputs: from the words of a call to values, and from stored values back to words. */

import { decodeValues, encodeValues, type Value, zeroValue } from "../../../search/codec.ts";
import type { Param } from "../../../search/target.ts";
import { InputError } from "../../../support/errors.ts";
import { LIMBS, wordFromLimbs, writeWord } from "../../../support/words.ts";
import type { Json, StoredCall } from "../../subject.ts";
import type { Definition } from "./definition.ts";
import { type Drawer, drawerOf, WordDrawer } from "./drawers.ts";
import type { InputRow, Inputs } from "./handler.ts";
import { NOTHING } from "./pools.ts";

interface Draw {
  name: string;
  drawer: Drawer;
  /** Its place among the parameters. */
  index: number;
}

/** A stored call, with the place in its pool of each input that was drawn from a list. */
export interface DrawnCall extends StoredCall {
  positions?: Record<string, number>;
}

export class Draws {
  /** Inputs of one word come first, so that they lie at known places. */
  readonly params: readonly Param[];
  readonly #draws: Draw[];

  constructor(rows: readonly InputRow[], definition: Definition) {
    this.#draws = rows.map((row) => ({ name: row.name, drawer: drawerOf(row, definition), index: 0 }));
    const rank = ({ drawer }: Draw): number => Number(!(drawer instanceof WordDrawer));
    const ordered = this.#draws.toSorted((a, b) => rank(a) - rank(b));
    for (const [index, draw] of ordered.entries()) draw.index = index;
    this.params = ordered.map(({ drawer }) => drawer.param);
  }

  /** Fills `inputs`, and stops with false at a pool that is empty. With `caller`, `words` is changed to draw that one. */
  draw(words: Uint32Array, inputs: Inputs, caller?: string): boolean {
    let decoded: Value[] | undefined;
    for (const { name, drawer, index } of this.#draws) {
      if (caller !== undefined && name === "caller") {
        const word = drawer instanceof WordDrawer ? drawer.wordFor(caller, inputs) : undefined;
        if (word === undefined) return false;
        writeWord(words, index * LIMBS, word);
      }
      let value: unknown;
      if (drawer instanceof WordDrawer) {
        const at = index * LIMBS;
        value = drawer.members ? drawer.members[words[at]] : drawer.value(wordFromLimbs(words, at), inputs);
      } else {
        decoded ??= decodeValues(this.params, words);
        value = drawer.value(decoded[index], inputs);
      }
      if (value === NOTHING) return false;
      inputs[name] = value;
    }
    return true;
  }

  /** By name, as far as they can be drawn. `positions` gets the place of each one that is a member of a list. */
  store(words: Uint32Array, positions: Record<string, number> = {}): Record<string, Json> {
    const inputs = {} as Inputs;
    const decoded = decodeValues(this.params, words);
    const stored: Record<string, Json> = {};
    for (const { name, drawer, index } of this.#draws) {
      const json = drawer.store(decoded[index], inputs);
      if (json === undefined) break;
      stored[name] = json;
      const position = drawer.position?.(decoded[index], inputs);
      if (position !== undefined) positions[name] = position;
      inputs[name] = drawer.value(decoded[index], inputs);
      if (inputs[name] === NOTHING) break;
    }
    return stored;
  }

  restore(stored: Record<string, Json | undefined>, handler: string, secrets: readonly string[]): Uint32Array {
    const unknown = Object.keys(stored).find((name) => !this.#draws.some((draw) => draw.name === name));
    if (unknown) throw new InputError(`The handler ${handler} has no input ${unknown}.`);
    const inputs = {} as Inputs;
    const values = this.params.map(zeroValue);
    for (const { name, drawer, index } of this.#draws) {
      const at = { place: `The input ${name} of ${handler}`, isSecret: secrets.includes(name) };
      values[index] = drawer.restore(stored[name], inputs, at);
      inputs[name] = drawer.value(values[index], inputs);
      if (inputs[name] === NOTHING) break;
    }
    return encodeValues(this.params, values);
  }

  rules(): { name: string; rule: string }[] {
    return this.#draws.map(({ name, drawer }) => ({ name, rule: drawer.rule() }));
  }
}
