/** A handler's inputs: from the words of a call to values, and from stored values back to words. */

import { decodeValues, encodeValues, type Value, zeroValue } from "../../../search/codec.ts";
import { valueFromJson, valueToJson } from "../../../search/json.ts";
import type { Param } from "../../../search/target.ts";
import { LIMBS, readWord, writeWord } from "../../../search/words.ts";
import { InputError } from "../../../support/errors.ts";
import { type Json, REDACTED, type StoredCall } from "../../subject.ts";
import { arbitraryParam, specValue } from "./arbitrary.ts";
import { hashOfCaller, pickCaller, wordOfCaller } from "./callers.ts";
import type { Definition } from "./definition.ts";
import { SpecError } from "./errors.ts";
import type { InputRow, Inputs } from "./handler.ts";
import { Arbitrary, type Listed, MISSING_WORD, NOTHING, pick, Range } from "./pools.ts";

/** One input. Without `fixed` or `make`, it is an arbitrary value of its parameter's type. */
interface Draw extends InputRow {
  param: Param;
  /** Its place among the parameters. */
  index: number;
  fixed?: Listed;
  make?: (inputs: Inputs) => unknown;
}

/** How a member of a list is stored when its value is a secret. */
export function byPosition(position: number): Json {
  return { $position: position };
}

/** A stored call, with the place in its pool of each input that was drawn from a list. */
export interface DrawnCall extends StoredCall {
  positions?: Record<string, number>;
}

export class Draws {
  /** Inputs of one word come first, so that they lie at known places. */
  readonly params: readonly Param[];
  private readonly draws: Draw[];
  private readonly definition: Definition;

  constructor(rows: readonly InputRow[], definition: Definition) {
    this.definition = definition;
    this.draws = rows.map((row) => this.prepare(row));
    const isArbitrary = (draw: Draw): number => Number(!draw.fixed && !draw.make);
    const ordered = this.draws.toSorted((a, b) => isArbitrary(a) - isArbitrary(b));
    for (const [index, draw] of ordered.entries()) draw.index = index;
    this.params = ordered.map((draw) => draw.param);
  }

  /** Fills `inputs`, and stops with false at a pool that is empty. With `caller`, `words` is changed to draw that one. */
  draw(words: Uint32Array, inputs: Inputs, caller?: string): boolean {
    let decoded: Value[] | undefined;
    for (const draw of this.draws) {
      if (caller !== undefined && draw.name === "caller") {
        const pool = draw.fixed || draw.make ? this.poolOf(draw, inputs) : undefined;
        const word = Array.isArray(pool) ? wordAt(draw, pool, pool.indexOf(caller)) : undefined;
        if (word === undefined) return false;
        writeWord(words, draw.index * LIMBS, word);
      }
      let value: unknown;
      if (Array.isArray(draw.fixed)) {
        value = draw.fixed[words[draw.index * LIMBS]];
      } else if (draw.fixed || draw.make) {
        value = pickFor(draw, this.poolOf(draw, inputs), readWord(words, draw.index * LIMBS));
        if (value === NOTHING) return false;
      } else {
        decoded ??= decodeValues(this.params, words);
        value = specValue(draw.param, decoded[draw.index]);
      }
      inputs[draw.name] = value;
    }
    return true;
  }

  /** By name, as far as they can be drawn. `positions` gets the place of each one that is a member of a list. */
  store(words: Uint32Array, positions: Record<string, number> = {}): Record<string, Json> {
    const inputs = {} as Inputs;
    const decoded = decodeValues(this.params, words);
    const stored: Record<string, Json> = {};
    for (const draw of this.draws) {
      const word = decoded[draw.index];
      if (!draw.fixed && !draw.make) {
        inputs[draw.name] = specValue(draw.param, word);
        const json = valueToJson(draw.param, word);
        stored[draw.name] = draw.param.kind === "address" ? this.definition.names.toJson(json) : json;
        continue;
      }
      const pool = this.poolOf(draw, inputs);
      const value = pickFor(draw, pool, BigInt.asUintN(256, word as bigint));
      if (value === NOTHING) break;
      inputs[draw.name] = value;
      if (!(pool instanceof Range)) positions[draw.name] = pool.indexOf(value);
      stored[draw.name] = pool instanceof Range ? String(value) : this.namesOf(pool)[positions[draw.name]];
    }
    return stored;
  }

  restore(stored: Record<string, Json | undefined>, handler: string, secrets: readonly string[]): Uint32Array {
    const unknown = Object.keys(stored).find((name) => !this.draws.some((draw) => draw.name === name));
    if (unknown) throw new InputError(`The handler ${handler} has no input ${unknown}.`);
    const inputs = {} as Inputs;
    const values = this.params.map(zeroValue);
    for (const draw of this.draws) {
      const json = stored[draw.name];
      const place = `The input ${draw.name} of ${handler}`;
      if (!draw.fixed && !draw.make) {
        const named = [...this.definition.names.entries()].find(([, name]) => name === json);
        values[draw.index] = valueFromJson(draw.param, draw.param.kind === "address" && named ? named[0] : json, place);
        inputs[draw.name] = specValue(draw.param, values[draw.index]);
        continue;
      }
      const pool = this.poolOf(draw, inputs);
      const word = json === undefined ? undefined : this.wordOf(draw, pool, json, place);
      if (word === undefined && draw.make && (json !== undefined || pick(pool, 0n) === NOTHING)) {
        // Once a bug is fixed, the state may no longer offer the value. Then the step cannot be taken, which is right.
        values[draw.index] = MISSING_WORD;
        break;
      }
      if (word === undefined) {
        const shown = secrets.includes(draw.name) ? REDACTED : JSON.stringify(json);
        throw new InputError(`${place} is ${json === undefined ? "missing" : `${shown}, which is not in its pool`}.`);
      }
      values[draw.index] = word;
      inputs[draw.name] = pickFor(draw, pool, word);
    }
    return encodeValues(this.params, values);
  }

  /** Each input's pool in words, or as its source text. */
  rules(): { name: string; rule: string }[] {
    return this.draws.map(({ name, fixed, source }) => {
      if (fixed instanceof Range) return { name, rule: `${fixed.min} to ${fixed.max}` };
      if (fixed) return { name, rule: fixed.map((member) => this.definition.names.show(member, true)).join(", ") };
      if (source instanceof Arbitrary) return { name, rule: `any ${source.type}` };
      return { name, rule: typeof source === "function" ? sourceOf(source) : "a list in the model" };
    });
  }

  private prepare(row: InputRow): Draw {
    const { name, source, site } = row;
    const { model } = this.definition;
    const role = name === "caller" ? "sender" : undefined;
    const live = model.find(source);
    if (typeof source === "function" || live) {
      const make = live ? (): unknown => live : (source as Draw["make"]);
      return { ...row, index: 0, make, param: { kind: "uint", bits: 256, name, role } };
    }
    if (source instanceof Arbitrary)
      return { ...row, index: 0, param: arbitraryParam(source.type, row, this.definition.actors) };
    const pool = this.asPool(source, row);
    if (pick(pool, 0n) === NOTHING) throw new SpecError(`The pool of ${name} is empty.`, site);
    if (pool instanceof Range) {
      const suggestions = [pool.min, pool.max].map((bound) => BigInt.asUintN(256, bound));
      const type =
        pool.min < 0n
          ? ({ kind: "int", bits: 256 } as const)
          : ({ kind: "uint", bits: 256, min: pool.min, max: pool.max } as const);
      return { ...row, index: 0, fixed: pool, param: { ...type, name, suggestions } };
    }
    if (role) for (const caller of pool) hashOfCaller(caller, site);
    model.addConstant(pool);
    const fixed = pool.map((member) => model.find(member) ?? member);
    return { ...row, index: 0, fixed, param: { kind: "choice", count: pool.length, name, role } };
  }

  private poolOf(draw: Draw, inputs: Inputs): Listed {
    return draw.fixed ?? this.asPool(draw.make?.(inputs), draw);
  }

  private asPool(source: unknown, { name, site }: InputRow): Listed {
    if (Array.isArray(source) || (source instanceof Range && name !== "caller")) return source;
    if (name === "caller") throw new SpecError("Callers are an address, or an array of addresses.", site);
    if (source instanceof Arbitrary) throw new SpecError("arbitrary() cannot depend on the state. Use range().", site);
    const got = this.definition.names.show(source, true);
    throw new SpecError(`The pool of ${name} must be an array or a range(), but is ${got}.`, site);
  }

  /** Members that would look alike are told apart by their place among themselves. */
  private namesOf(pool: readonly unknown[]): Json[] {
    const seen = new Map<string, number>();
    return pool.map((member) => {
      const json = this.definition.names.toJson(member);
      const text = JSON.stringify(json);
      const earlier = seen.get(text) ?? 0;
      seen.set(text, earlier + 1);
      return earlier === 0 ? json : { value: json, namesake: earlier };
    });
  }

  private wordOf(draw: Draw, pool: Listed, json: Json, place: string): bigint | undefined {
    if (pool instanceof Range) {
      const value = valueFromJson({ kind: pool.min < 0n ? "int" : "uint", bits: 256, name: "" }, json, place) as bigint;
      return value >= pool.min && value <= pool.max ? BigInt.asUintN(256, value) : undefined;
    }
    const text = JSON.stringify(json);
    const names = /^\{"\$position":\d+\}$/.test(text) ? pool.map((_, index) => byPosition(index)) : this.namesOf(pool);
    const index = names.findIndex((name) => JSON.stringify(name) === text);
    return wordAt(draw, pool, index);
  }
}

function isChangingRole(draw: Draw): boolean {
  return draw.make !== undefined && draw.name === "caller";
}

function pickFor(draw: Draw, pool: Listed, word: bigint): unknown {
  return isChangingRole(draw) ? pickCaller(pool as readonly unknown[], word, draw.site) : pick(pool, word);
}

/** The word that picks a member. */
function wordAt(draw: Draw, pool: readonly unknown[], index: number): bigint | undefined {
  if (index < 0) return undefined;
  return isChangingRole(draw) ? wordOfCaller(pool, pool[index], draw.site) : BigInt(index);
}

/** A function's body on one line. */
export function sourceOf(run: unknown): string {
  return String(run)
    .replace(/\s+/g, " ")
    .replace(/^(async )?(\([^()]*\)|[\w$]+) => /, "");
}
