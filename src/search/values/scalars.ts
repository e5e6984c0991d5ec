/** Draws one word. Each sequence has a style, so that its values suit one another: all small, say, or all amounts. */

import { copyWord, LIMBS, toWords, writeSmall } from "../../support/words.ts";
import type { Random } from "../random.ts";
import type { Values } from "../target.ts";
import { VALUES } from "../tuning.ts";
import { Dictionary, drawFrom, noValues } from "./dictionary.ts";
import * as limbs from "./limbs.ts";
import { Ring } from "./ring.ts";
import { Form, NAME_SLOTS, type Shape } from "./shape.ts";

const Source = { Small: 0, AnySize: 1, Uniform: 2, Edge: 3, Round: 4, Amount: 5, Known: 6, Recent: 7 } as const;

const MIXES: readonly Uint8Array[] = VALUES.mixes.map((shares) =>
  Uint8Array.from(shares.flatMap((share, source) => Array<number>(share).fill(source))),
);

/** One draw's spare random bits decide several things. A mask of two bits is all zeros one time in four. */
const Coin = {
  Maximum: 0x1,
  AnyWidth: 0x2,
  Learned: 0x3,
  BelowMaximum: 0xc,
  OffByOne: 0x30,
  Upward: 0x40,
  SignedLimit: 0x80,
  Made: 0x100,
} as const;
const NEGATE_COIN = 0x400;

const ROUND_NUMBERS = toWords(
  [1, 2, 3, 4, 5, 6, 6, 7, 8, 9, 10, 12, 15, 16, 17, 18, 18, 18, 19, 20, 21, 22, 24, 27].flatMap((zeros) =>
    [1n, 1n, 2n, 5n].map((digit) => digit * 10n ** BigInt(zeros)),
  ),
);
const DURATIONS = toWords([1n, 12n, 60n, 3600n, 86_400n, 604_800n, 2_592_000n, 31_536_000n]);

/** What a sequence has in play: its arguments, and the values that its calls made, such as ids. */
export interface RecentValues {
  recent: Uint32Array;
  made: Uint32Array;
}

export class Scalars {
  /** The given values come from the code and set-up, and the learned ones from the run so far. */
  readonly given: Dictionary;
  learned = new Dictionary(noValues());
  private readonly random: Random;
  private mix = MIXES[0];
  private repeatChance = 0;
  private delayChance = 0;
  private longestDelays = false;
  private delayed = false;
  private readonly recent = new Ring();
  private readonly made = new Ring();
  /** The last value of each parameter name, valid if its stamp is this sequence's. */
  private readonly named = new Uint32Array(NAME_SLOTS * LIMBS);
  private readonly namedStamps = new Float64Array(NAME_SLOTS);
  private stamp = 0;

  constructor(random: Random, given: Values) {
    this.random = random;
    this.given = new Dictionary(given);
  }

  /** Forgets the last sequence and draws a style. */
  beginSequence(hints?: RecentValues): void {
    this.mix = MIXES[this.random.index(MIXES.length)];
    this.repeatChance = VALUES.repeatChances[this.random.rest & 3];
    this.delayChance = VALUES.delayChances[(this.random.rest >>> 2) & 3];
    this.longestDelays = ((this.random.rest >>> 4) & 3) === 0;
    if (hints === undefined) {
      this.recent.clear();
      this.made.clear();
    } else {
      this.recent.load(hints.recent);
      this.made.load(hints.made);
    }
    this.delayed = false;
    this.stamp++;
  }

  /** No time passes in the calls that are drawn from here to the end of the sequence. */
  stopTime(): void {
    this.delayChance = 0;
  }

  /** Decides whether time passes, for the seconds and the blocks together. */
  beginCall(coin: number): void {
    this.delayed = (coin & 255) < this.delayChance;
  }

  remember(words: Uint32Array, at: number): void {
    this.recent.add(words, at);
  }

  /** Puts a few of a call's results into play: the first, which it returned, and others at random. */
  rememberMade({ words, addresses }: Values): void {
    const distinctive = words.filter((word) => word > 16n);
    for (const word of [...distinctive.slice(0, 2), ...this.random.shuffle(distinctive.slice(2)).slice(0, 3)]) {
      this.made.addValue(word);
    }
    if (addresses.length > 0) this.made.addValue(this.random.pick(addresses));
  }

  hints(): RecentValues {
    return { recent: this.recent.save(), made: this.made.save() };
  }

  draw(shape: Shape, words: Uint32Array, at: number): void {
    const { form, nameSlot } = shape;
    if (form === Form.Delay && !this.delayed && shape.min === undefined) {
      writeSmall(words, at, 0);
      return;
    }
    const coins = this.random.bits();
    const spare = this.random.rest;
    const repeats = (coins & 255) < this.repeatChance && this.namedStamps[nameSlot] === this.stamp;
    if (form === Form.Choice) {
      const last = this.named[nameSlot * LIMBS];
      const choice = repeats && last < shape.count ? last : ((spare >>> 0) * 2 ** -32 * shape.count) >>> 0;
      writeSmall(words, at, choice);
      writeSmall(this.named, nameSlot * LIMBS, choice);
    } else {
      if (repeats) copyWord(this.named, nameSlot * LIMBS, words, at);
      else this.drawFresh(shape, words, at, coins >>> 8, spare);
      confine(shape, words, at);
      copyWord(words, at, this.named, nameSlot * LIMBS);
      if (form !== Form.Delay && form !== Form.Address) this.remember(words, at);
    }
    this.namedStamps[nameSlot] = this.stamp;
  }

  /** Moves a value a little, or draws it again. */
  vary(shape: Shape, words: Uint32Array, at: number): void {
    const coins = this.random.bits();
    if (shape.form === Form.Choice || shape.form === Form.Address || coins < 0) {
      this.draw(shape, words, at);
      return;
    }
    const amount = 1 + ((coins >>> 8) & 15 & (coins >>> 12));
    const way = coins & 7;
    if (way < 4) limbs.addSmall(words, at, way < 2 ? amount : -amount);
    else if (way === 4) limbs.shiftLeft(words, at, amount);
    else if (way === 5) limbs.shiftRight(words, at, amount);
    else {
      const bit = this.random.index(shape.bits) + (shape.form === Form.FixedBytes ? 256 - shape.bits : 0);
      words[at + (bit >>> 5)] ^= 1 << (bit & 31);
    }
    confine(shape, words, at);
  }

  private drawFresh(shape: Shape, words: Uint32Array, at: number, coins: number, spare: number): void {
    const { form, bits } = shape;
    // Each kind of parameter gives some of sixteen ways to values of its own, and the rest to the sequence's mix.
    const way = (coins >>> 6) & 15;
    if (way >= 10 && drawFrom(shape.suggestions, words, at, this.random)) return;
    // A whole word of bytes is most often an id.
    if (form === Form.FixedBytes && bits === 256 && way < 6 && this.made.draw(words, at, spare)) return;
    if (form === Form.Address && way > 0) {
      if (way === 1) this.drawRecent(words, at, spare);
      else if (way > 3 || !this.learned.drawAddress(words, at, this.random)) {
        if (!this.given.drawAddress(words, at, this.random)) writeSmall(words, at, spare & 3);
      }
    } else if (form === Form.Ether && way < 3) writeSmall(words, at, 0);
    else if (form === Form.Delay && this.longestDelays) limbs.writeOnes(words, at, Math.min(bits, 32));
    else if (form === Form.Delay && way < 8) {
      if (way < 3) drawFrom(DURATIONS, words, at, this.random);
      else limbs.writeRandom(words, at, Math.min(bits, 32), this.random);
    } else if (form === Form.FixedBytes && bits < 256 && way < 6) {
      // Short byte strings are constants at either end of a word.
      this.drawNumber(Source.Known, bits, words, at, spare);
      for (let shifted = bits; shifted < 256; shifted += 8) limbs.shiftLeft(words, at, 8);
    } else if (form === Form.FixedBytes && way < 8) limbs.writeRandom(words, at, 256, this.random);
    else {
      this.drawNumber(this.mix[coins & 63], form === Form.FixedBytes ? 256 : bits, words, at, spare);
      if (form === Form.Signed && (coins & NEGATE_COIN) !== 0) limbs.negate(words, at);
    }
  }

  private drawNumber(source: number, bits: number, words: Uint32Array, at: number, spare: number): void {
    const { random } = this;
    const size = 1 + (((spare >>> 16) * bits) >>> 16);
    switch (source) {
      case Source.AnySize:
        limbs.writeRandom(words, at, size, random);
        return;
      case Source.Uniform:
        limbs.writeRandom(words, at, bits, random);
        return;
      case Source.Amount:
        limbs.writeRandom(words, at, Math.min(bits, 16 + (((spare >>> 16) * 80) >>> 16)), random);
        return;
      case Source.Edge: {
        const isMaximum = (spare & Coin.Maximum) !== 0;
        const wholeBytes = Math.max(8, size & ~7) - (spare & Coin.SignedLimit ? 1 : 0);
        limbs.writeOnes(words, at, isMaximum ? bits : spare & Coin.AnyWidth ? size : wholeBytes);
        if (isMaximum && (spare & Coin.BelowMaximum) === 0) limbs.addSmall(words, at, -((spare >>> 8) & 63));
        break;
      }
      case Source.Round:
        drawFrom(ROUND_NUMBERS, words, at, random);
        break;
      case Source.Recent:
        this.drawRecent(words, at, spare);
        break;
      case Source.Known:
        if ((spare & Coin.Learned) === 0 && this.learned.drawWord(words, at, bits, random)) break;
        if (!this.given.drawWord(words, at, bits, random)) writeSmall(words, at, 1);
        break;
      default:
        writeSmall(words, at, (spare >>> 8) & ((2 << (spare & 7)) - 1));
        return;
    }
    // A limit is often one away from a known value.
    if ((spare & Coin.OffByOne) === 0) limbs.addSmall(words, at, spare & Coin.Upward ? 1 : -1);
  }

  private drawRecent(words: Uint32Array, at: number, spare: number): void {
    if ((spare & Coin.Made) !== 0 && this.made.draw(words, at, spare)) return;
    if (!this.recent.draw(words, at, spare)) writeSmall(words, at, spare & 1);
  }
}

/** Brings any word into the type's range. */
function confine(shape: Shape, words: Uint32Array, at: number): void {
  if (shape.form === Form.Signed) limbs.signExtend(words, at, shape.bits);
  else if (shape.form === Form.FixedBytes) limbs.keepHighBits(words, at, shape.bits);
  else {
    limbs.keepLowBits(words, at, shape.bits);
    if (shape.min !== undefined) limbs.raiseTo(words, at, shape.min, shape.bits);
    if (shape.max !== undefined) limbs.lowerTo(words, at, shape.max);
  }
}
