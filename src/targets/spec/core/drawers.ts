/** One kind of drawer for each kind of pool: from what the search drew to the spec's value, and to and from JSON. */

import { type Value, zeroValue } from "../../../search/codec.ts";
import { valueFromJson, valueToJson } from "../../../search/json.ts";
import type { Param } from "../../../search/target.ts";
import { InputError } from "../../../support/errors.ts";
import { type Json, REDACTED } from "../../subject.ts";
import { arbitraryParam, specValue } from "./arbitrary.ts";
import { hashOfCaller, pickCaller, wordOfCaller } from "./callers.ts";
import type { Definition } from "./definition.ts";
import { SpecError } from "./errors.ts";
import type { InputRow, Inputs } from "./handler.ts";
import { sourceOf } from "./names.ts";
import { Arbitrary, ArrayOf, DerivedPool, type Listed, MISSING_WORD, NOTHING, pick, Range, TupleOf } from "./pools.ts";

/** Says which input a stored value belongs to, for errors. */
export interface StoredAt {
  place: string;
  isSecret: boolean;
}

/** `inputs` are those that were drawn before it. */
export interface Drawer {
  readonly param: Param;
  /** The spec's value, or `NOTHING`. */
  value(drawn: Value, inputs: Inputs): unknown;
  /** Undefined if its pool is empty. */
  store(drawn: Value, inputs: Inputs): Json | undefined;
  /** The place of the value in its pool, if that is a list. */
  position?(drawn: Value, inputs: Inputs): number | undefined;
  /** Throws `InputError` for what does not fit. */
  restore(json: Json | undefined, inputs: Inputs, at: StoredAt): Value;
  /** Its pool in words, or as source text. */
  rule(): string;
}

/** How a member of a list is stored when its value is a secret. */
export function byPosition(position: number): Json {
  return { $position: position };
}

export function drawerOf(row: InputRow, definition: Definition): Drawer {
  const { source } = row;
  const partOf = (part: unknown): Drawer => drawerOf({ ...row, source: part }, definition);
  if (row.name === "caller" && !(source instanceof Arbitrary)) return new WordDrawer(row, definition);
  if (source instanceof Arbitrary) return arbitraryDrawer(source, row, definition);
  if (source instanceof DerivedPool) return derivedDrawer(source, partOf(source.base));
  if (source instanceof TupleOf) return tupleDrawer(source, row.name, partOf);
  if (source instanceof ArrayOf) return arrayDrawer(source, row.name, partOf(source.element));
  return new WordDrawer(row, definition);
}

/** An array or a range, or a function that makes one from the state. One word picks from it. */
export class WordDrawer implements Drawer {
  readonly param: Param;
  /** Set if the pool is an array that never changes. The word is then an index. */
  readonly members: readonly unknown[] | undefined;
  readonly #row: InputRow;
  readonly #definition: Definition;
  readonly #make: (inputs: Inputs) => unknown;
  readonly #isFixed: boolean;
  /** A role that depends on the state has its own way to pick: see `callers.ts`. */
  readonly #isChangingRole: boolean;

  constructor(row: InputRow, definition: Definition) {
    const { name, source, site } = row;
    const { model } = definition;
    const role = name === "caller" ? "sender" : undefined;
    const live = model.find(source);
    this.#row = row;
    this.#definition = definition;
    this.#isFixed = typeof source !== "function" && !live;
    this.#isChangingRole = !this.#isFixed && role !== undefined;
    if (!this.#isFixed) {
      this.#make = live ? (): unknown => live : (source as (inputs: Inputs) => unknown);
      this.param = { kind: "uint", bits: 256, name, role };
      return;
    }
    const pool = this.#listed(source);
    if (pick(pool, 0n) === NOTHING) throw new SpecError(`The pool of ${name} is empty.`, site);
    if (pool instanceof Range) {
      const { min, max } = pool;
      const suggestions = [min, max].map((bound) => BigInt.asUintN(256, bound));
      this.param = {
        ...(min < 0n ? { kind: "int", bits: 256 } : { kind: "uint", bits: 256, min, max }),
        name,
        suggestions,
      };
    } else {
      if (role) for (const caller of pool) hashOfCaller(caller, site);
      model.addConstant(pool);
      this.members = pool.map((member) => model.find(member) ?? member);
      this.param = { kind: "choice", count: pool.length, name, role };
    }
    this.#make = (): unknown => this.members ?? pool;
  }

  value(drawn: Value, inputs: Inputs): unknown {
    const word = drawn as bigint;
    return this.#valueIn(this.#make(inputs), word < 0n ? BigInt.asUintN(256, word) : word);
  }

  #valueIn(pool: unknown, word: bigint): unknown {
    if (pool instanceof DerivedPool) return pool.apply(this.#valueIn(pool.base, word));
    const listed = this.#listed(pool);
    return this.#isChangingRole ? pickCaller(listed as readonly unknown[], word, this.#row.site) : pick(listed, word);
  }

  store(drawn: Value, inputs: Inputs): Json | undefined {
    const pool = this.#basePool(inputs);
    const value = this.#valueIn(pool, BigInt.asUintN(256, drawn as bigint));
    if (value === NOTHING) return undefined;
    return pool instanceof Range ? String(value) : this.#namesOf(pool)[pool.indexOf(value)];
  }

  position(drawn: Value, inputs: Inputs): number | undefined {
    const pool = this.#basePool(inputs);
    return pool instanceof Range ? undefined : pool.indexOf(this.#valueIn(pool, BigInt.asUintN(256, drawn as bigint)));
  }

  restore(json: Json | undefined, inputs: Inputs, { place, isSecret }: StoredAt): Value {
    const pool = this.#basePool(inputs);
    const word = json === undefined ? undefined : this.#wordOf(pool, json, place);
    if (word !== undefined) return word;
    // Once a bug is fixed, the state may no longer offer the value. Then the step cannot be taken, which is right.
    if (!this.#isFixed && (json !== undefined || pick(pool, 0n) === NOTHING)) return MISSING_WORD;
    const shown = isSecret ? REDACTED : JSON.stringify(json);
    throw new InputError(`${place} is ${json === undefined ? "missing" : `${shown}, which is not in its pool`}.`);
  }

  /** The word that picks this member, if it is one. */
  wordFor(member: unknown, inputs: Inputs): bigint | undefined {
    const pool = this.#basePool(inputs);
    return pool instanceof Range ? undefined : this.#wordAt(pool, pool.indexOf(member));
  }

  rule(): string {
    const { source } = this.#row;
    if (source instanceof Range) return `${source.min} to ${source.max}`;
    if (this.members) return this.members.map((member) => this.#definition.names.show(member, true)).join(", ");
    return typeof source === "function" ? sourceOf(source) : "a list in the model";
  }

  /** The pool before any `map` or `filter`. */
  #basePool(inputs: Inputs): Listed {
    let pool = this.#make(inputs);
    while (pool instanceof DerivedPool) pool = pool.base;
    return this.#listed(pool);
  }

  #listed(source: unknown): Listed {
    const { name, site } = this.#row;
    if (Array.isArray(source) || (source instanceof Range && name !== "caller")) return source;
    if (name === "caller") throw new SpecError("Callers are an address, or an array of addresses.", site);
    if (source instanceof Arbitrary) throw new SpecError("arbitrary() cannot depend on the state. Use range().", site);
    if (source instanceof TupleOf || source instanceof ArrayOf) {
      throw new SpecError("A function cannot make a tuple() or an arrayOf(), but their parts can be functions.", site);
    }
    const got = this.#definition.names.show(source, true);
    throw new SpecError(`The pool of ${name} must be an array or a range(), but is ${got}.`, site);
  }

  /** Members that would look alike are told apart by their place among themselves. */
  #namesOf(pool: readonly unknown[]): Json[] {
    const seen = new Map<string, number>();
    return pool.map((member) => {
      const json = this.#definition.names.toJson(member);
      const text = JSON.stringify(json);
      const earlier = seen.get(text) ?? 0;
      seen.set(text, earlier + 1);
      return earlier === 0 ? json : { value: json, namesake: earlier };
    });
  }

  #wordOf(pool: Listed, json: Json, place: string): bigint | undefined {
    if (pool instanceof Range) {
      const value = valueFromJson({ kind: pool.min < 0n ? "int" : "uint", bits: 256, name: "" }, json, place) as bigint;
      return value >= pool.min && value <= pool.max ? BigInt.asUintN(256, value) : undefined;
    }
    const text = JSON.stringify(json);
    const names = /^\{"\$position":\d+\}$/.test(text) ? pool.map((_, index) => byPosition(index)) : this.#namesOf(pool);
    const index = names.findIndex((name) => JSON.stringify(name) === text);
    return this.#wordAt(pool, index);
  }

  #wordAt(pool: readonly unknown[], index: number): bigint | undefined {
    if (index < 0) return undefined;
    return this.#isChangingRole ? wordOfCaller(pool, pool[index], this.#row.site) : BigInt(index);
  }
}

function arbitraryDrawer({ type }: Arbitrary, row: InputRow, { actors, names }: Definition): Drawer {
  const param = arbitraryParam(type, row, actors);
  const isAddress = param.kind === "address";
  return {
    param,
    value: (drawn) => specValue(param, drawn),
    store: (drawn) => (isAddress ? names.toJson(valueToJson(param, drawn)) : valueToJson(param, drawn)),
    restore(json, _inputs, { place }) {
      const named = isAddress ? [...names.entries()].find(([, name]) => name === json) : undefined;
      return valueFromJson(param, named ? named[0] : json, place);
    },
    rule: () => `any ${type}`,
  };
}

function derivedDrawer(pool: DerivedPool, base: Drawer): Drawer {
  return {
    param: base.param,
    value: (drawn, inputs) => pool.apply(base.value(drawn, inputs)),
    store: (drawn, inputs) => base.store(drawn, inputs),
    position: (drawn, inputs) => base.position?.(drawn, inputs),
    restore: (json, inputs, at) => base.restore(json, inputs, at),
    rule: () => `${base.rule()}, ${pool.how === "map" ? "as" : "if"} ${sourceOf(pool.run)}`,
  };
}

/** A part whose pool was empty is stored as null. */
function restorePart(part: Drawer, json: Json | undefined, inputs: Inputs, at: StoredAt): Value {
  return part.restore(
    json === null && part.store(zeroValue(part.param), inputs) === undefined ? undefined : json,
    inputs,
    at,
  );
}

function tupleDrawer({ parts }: TupleOf, name: string, drawerFor: (part: unknown) => Drawer): Drawer {
  const keys = Object.keys(parts);
  const drawers = Object.values(parts).map(drawerFor);
  const shaped = <Member>(members: Member[]): Member[] | Record<string, Member> =>
    Array.isArray(parts) ? members : Object.fromEntries(keys.map((key, index) => [key, members[index]]));
  return {
    param: { kind: "tuple", name, fields: drawers.map(({ param }, index) => ({ ...param, name: keys[index] })) },
    value(drawn, inputs) {
      const values = drawers.map((drawer, index) => drawer.value((drawn as Value[])[index], inputs));
      return values.includes(NOTHING) ? NOTHING : shaped(values);
    },
    store: (drawn, inputs) =>
      shaped(drawers.map((drawer, index) => drawer.store((drawn as Value[])[index], inputs) ?? null)),
    restore(json, inputs, at) {
      if (typeof json !== "object" || json === null || Object.keys(json).some((key) => !keys.includes(key))) {
        throw new InputError(`${at.place} must have the parts ${keys.join(", ")}.`);
      }
      return drawers.map((drawer, index) =>
        restorePart(drawer, Reflect.get(json, keys[index]), inputs, {
          ...at,
          place: `${at.place}, at ${keys[index]},`,
        }),
      );
    },
    rule: () => `(${drawers.map((drawer, index) => `${keys[index]}: ${drawer.rule()}`).join("; ")})`,
  };
}

/** The search draws the members that must be there, and then an array of those that may be. */
function arrayDrawer({ min, max }: ArrayOf, name: string, element: Drawer): Drawer {
  const required: Param[] = Array.from({ length: min }, () => element.param);
  const optional: Param[] = max > min ? [{ kind: "array", name, element: element.param, maxLength: max - min }] : [];
  const membersOf = (drawn: Value): Value[] => [
    ...(drawn as Value[]).slice(0, min),
    ...((drawn as Value[][])[min] ?? []).slice(0, max - min),
  ];
  return {
    param: { kind: "tuple", name, fields: [...required, ...optional] },
    value(drawn, inputs) {
      const values = membersOf(drawn).map((member) => element.value(member, inputs));
      return values.includes(NOTHING) ? NOTHING : values;
    },
    store: (drawn, inputs) => membersOf(drawn).map((member) => element.store(member, inputs) ?? null),
    restore(json, inputs, at) {
      if (!Array.isArray(json) || json.length < min || json.length > max) {
        throw new InputError(`${at.place} must be an array of ${min} to ${max} members.`);
      }
      const members = json.map((member) => restorePart(element, member, inputs, at));
      return [...members.slice(0, min), ...optional.map(() => members.slice(min))];
    },
    rule: () => `${min} to ${max} of: ${element.rule()}`,
  };
}
