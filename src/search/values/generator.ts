/** Writes the words of a call: afresh, or as a variation of an earlier call. */

import { copyWord, dataLimbs, LIMBS, writeByte, writeBytes, writeSmall } from "../../support/words.ts";
import { decodeValues, type Value } from "../codec.ts";
import type { Random } from "../random.ts";
import { NO_CALLS, Step } from "../sequence.ts";
import type { Action, Param, Values } from "../target.ts";
import { VALUES } from "../tuning.ts";
import { Scalars } from "./scalars.ts";
import { Form, type Shape, shapeOf } from "./shape.ts";

/** Once a call has this many limbs, its remaining arrays are kept short, so that nesting cannot explode. */
const LARGE_CALL = 128 * LIMBS;
const DATA_WORD = shapeOf({ kind: "uint", bits: 256, name: "data word" });
const DATA_ADDRESS = shapeOf({ kind: "address", name: "data word" });

export class CallGenerator {
  readonly scalars: Scalars;
  private readonly random: Random;
  private readonly actions: readonly Action[];
  private readonly shapes: (readonly Shape[] | undefined)[];
  private out = new Step(0, NO_CALLS);
  private readonly spare = new Step(0, NO_CALLS);
  private source: Uint32Array = NO_CALLS;
  private sourceAt = 0;
  /** How many values to copy before the next change; negative for no changes. */
  private untilChange = -1;
  private longestGap = 0;

  constructor(actions: readonly Action[], random: Random, given: Values) {
    this.actions = actions;
    this.random = random;
    this.scalars = new Scalars(random, given);
    this.shapes = actions.map(() => undefined);
  }

  generate(action: number, into: Step): void {
    const shapes = this.begin(action, into);
    for (let index = 0; index < shapes.length; index++) this.write(shapes[index]);
  }

  /** Changes about `changes` of the words of `original`, which must not be `into`. */
  vary(original: Step, changes: number, into: Step): void {
    const shapes = this.begin(original.action, into);
    this.source = original.words;
    this.sourceAt = 0;
    this.longestGap = changes === 0 ? 0 : Math.ceil((2 * original.size) / (changes * LIMBS));
    this.untilChange = changes === 0 ? -1 : this.random.index(Math.ceil(original.size / (changes * LIMBS)));
    for (let index = 0; index < shapes.length; index++) this.copy(shapes[index]);
  }

  /** A value for one parameter, apart from any call. */
  drawValue(param: Param): Value {
    this.out = this.spare;
    this.spare.size = 0;
    this.write(shapeOf(param));
    return decodeValues([param], this.spare.words)[0];
  }

  private begin(action: number, into: Step): readonly Shape[] {
    this.out = into;
    into.action = action;
    into.size = 0;
    this.scalars.beginCall(this.random.rest >>> 8);
    this.shapes[action] ??= this.actions[action].params.map(shapeOf);
    return this.shapes[action];
  }

  /** Reserving may replace `out.words`. */
  private reserve(limbs: number): number {
    const { out } = this;
    const at = out.size;
    out.size += limbs;
    if (out.size > out.words.length) {
      const larger = new Uint32Array(2 * out.size);
      larger.set(out.words);
      out.words = larger;
    }
    return at;
  }

  private writeCount(count: number): number {
    const at = this.reserve(LIMBS);
    writeSmall(this.out.words, at, count);
    return at;
  }

  private write(shape: Shape): void {
    if (shape.form < Form.Bytes) {
      const at = this.reserve(LIMBS);
      this.scalars.draw(shape, this.out.words, at);
    } else if (shape.form === Form.Tuple) {
      for (const member of shape.members) this.write(member);
    } else if (shape.form === Form.Union) {
      const option = this.random.index(shape.members.length);
      this.writeCount(option);
      this.write(shape.members[option]);
    } else if (shape.form === Form.Array) {
      let length = shape.count;
      if (length < 0) {
        length = this.out.size > LARGE_CALL ? this.random.index(2) : this.drawLength(VALUES.arrayLengths, 24);
        length = Math.min(length, shape.maxLength);
        this.writeCount(length);
      }
      while (length-- > 0) this.write(shape.members[0]);
    } else this.writeData(shape.form === Form.Text);
  }

  private drawLength(usual: readonly number[], longest: number): number {
    const length = this.random.pick(usual);
    return length >= 0 ? length : this.random.index(1 + this.random.index(2 * longest));
  }

  private writeData(text: boolean): void {
    const { random, scalars } = this;
    const way = random.index(8);
    const known = way === 0 ? scalars.learned.bytes : scalars.given.bytes;
    if (way < 3 && known.length > 0) {
      const bytes = random.pick(known);
      this.writeCount(bytes.length);
      const at = this.reserve(dataLimbs(bytes.length));
      writeBytes(this.out.words, at, bytes);
    } else if (way === 3 && !text) {
      // Bytes are often ABI-encoded values.
      const count = 1 + random.index(4);
      this.writeCount(32 * count);
      for (let word = 0; word < count; word++) this.write(random.index(4) === 0 ? DATA_ADDRESS : DATA_WORD);
    } else {
      const length = this.drawLength(VALUES.byteLengths, 100);
      this.writeCount(length);
      const at = this.reserve(dataLimbs(length));
      this.out.words.fill(0, at, this.out.size);
      for (let index = 0; index < length; index++) writeByte(this.out.words, at, index, this.drawByte(text));
    }
  }

  private drawByte(text: boolean): number {
    return text ? 0x20 + this.random.index(95) : this.random.bits() & 255;
  }

  /** Copies one value from the source, changing a part now and then. */
  private copy(shape: Shape): void {
    const { random, out } = this;
    if (shape.form === Form.Tuple || (shape.form === Form.Array && shape.count >= 0)) {
      const count = shape.form === Form.Tuple ? shape.members.length : shape.count;
      for (let index = 0; index < count; index++) this.copy(shape.members[index % shape.members.length]);
      return;
    }
    const changes = this.untilChange-- === 0;
    if (changes) this.untilChange = random.index(this.longestGap);
    const at = this.copyWords(1);
    const count = out.words[at];
    if (shape.form < Form.Bytes) {
      if (changes) this.scalars.vary(shape, out.words, at);
      else if (shape.form === Form.Unsigned) this.scalars.remember(out.words, at);
      return;
    }
    if (shape.form === Form.Array) {
      this.copyElements(shape, at, changes);
      return;
    }
    if (shape.form === Form.Union) this.copy(shape.members[count]);
    else {
      const data = this.copyWords(dataLimbs(count) / LIMBS);
      if (count > 0 && this.longestGap > 0 && random.index(2) === 0) {
        writeByte(out.words, data, random.index(count), this.drawByte(shape.form === Form.Text));
      }
    }
    if (changes) {
      out.size = at;
      this.write(shape);
    }
  }

  /** A change drops an element, adds one, or both. */
  private copyElements(shape: Shape, lengthAt: number, changes: boolean): void {
    const { random, out } = this;
    const count = out.words[lengthAt];
    const way = changes ? 1 + random.index(3) : 0;
    const dropped = way & 1 ? random.index(count) : -1;
    const added = way & 2 && count < shape.maxLength && out.size < LARGE_CALL ? random.index(count + 1) : -1;
    for (let index = 0; index <= count; index++) {
      if (index === added) {
        this.write(shape.members[0]);
        out.words[lengthAt]++;
      }
      if (index === count) break;
      const start = out.size;
      this.copy(shape.members[0]);
      if (index === dropped) {
        out.size = start;
        out.words[lengthAt]--;
      }
    }
  }

  private copyWords(count: number): number {
    const at = this.reserve(count * LIMBS);
    for (let to = at; to < this.out.size; to += LIMBS, this.sourceAt += LIMBS) {
      copyWord(this.source, this.sourceAt, this.out.words, to);
    }
    return at;
  }
}
