/**
 * Gives a call's arguments the shapes that contracts ask for and that independent draws hardly ever have: arrays of
 * one length, sorted or evenly spaced, indices in range, and bytes that hold a call, encoded values or a signature.
 */

import { fromInteger } from "../../support/bytes.ts";
import { childParam, clamp, rangeOf, type Value } from "../codec.ts";
import type { Random } from "../random.ts";
import type { Encoding, Encodings, Param } from "../target.ts";
import { STRUCTURE } from "../tuning.ts";
import type { CallGenerator } from "../values/generator.ts";

type ArrayParam = Extract<Param, { kind: "array" }>;

/** One value inside a call's arguments, which can be replaced where it stands. */
interface Slot<Type extends Param = Param> {
  param: Type;
  holder: Value[];
  index: number;
}

/** Whether reshaping can do anything for parameters of these types. */
export function hasStructure(params: readonly Param[]): boolean {
  return params.some((param) =>
    param.kind === "tuple" ? hasStructure(param.fields) : param.kind === "array" || param.kind === "bytes",
  );
}

/** The same for fresh values. */
export function takesShape(params: readonly Param[]): boolean {
  const elementsOf = (element: Param): readonly Param[] => (element.kind === "union" ? element.options : [element]);
  return hasStructure(
    params.flatMap((param) => (param.kind === "array" && param.isShapeless ? elementsOf(param.element) : param)),
  );
}

export class Reshaper {
  private readonly random: Random;
  private readonly generator: CallGenerator;

  constructor(random: Random, generator: CallGenerator) {
    this.random = random;
    this.generator = generator;
  }

  /** Reshapes freshly drawn values in place. `signs` says that the code is known to check a signature in them. */
  shape(params: readonly Param[], values: Value[], signs: boolean, depth = 0): void {
    const { random } = this;
    const lists = listsOf(slotsOf(params, values));
    if (lists.length > 1 && random.chance(STRUCTURE.equalLengthChance)) this.equalizeLengths(lists);
    const slots = slotsOf(params, values);
    if (random.chance(STRUCTURE.sortChance)) for (const slot of slots) if (slot.param.kind === "array") sort(slot);
    if (lists.length > 0 && random.chance(STRUCTURE.indexChance)) this.pointIntoList(slots, lists);
    for (const slot of slots) {
      if (slot.param.kind !== "bytes") continue;
      if (random.chance(STRUCTURE.signatureChance[signs ? "checked" : "unknown"])) set(slot, this.blankSignature());
      else if (random.chance(STRUCTURE.encodingChance[depth] ?? 0)) this.encodeInto(slot, slots, depth);
    }
  }

  /** Makes one change in place that keeps the shape which the values have. Returns false if it found none to make. */
  mutate(params: readonly Param[], values: Value[], depth = 0): boolean {
    const slots = slotsOf(params, values);
    const choices = slots.filter(({ param }) => param.kind === "bytes" || isList(param));
    if (choices.length === 0) return false;
    const slot = this.random.pick(choices);
    if (slot.param.kind === "bytes") return this.mutateBytes(slot, slots, depth);
    this.mutateList(slot as Slot<ArrayParam>, listsOf(slots), depth);
    return true;
  }

  private equalizeLengths(lists: readonly Slot<ArrayParam>[]): void {
    const length = this.random.pick(STRUCTURE.sharedLengths);
    for (const list of lists) {
      const elements = (get(list) as Value[]).slice(0, length);
      const wanted = Math.min(length, list.param.maxLength ?? length);
      while (elements.length < wanted) elements.push(this.generator.drawValue(list.param.element));
      set(list, elements);
    }
  }

  /** Makes one number, or the numbers of one array, less than the length of an array beside them. */
  private pointIntoList(slots: readonly Slot[], lists: readonly Slot<ArrayParam>[]): void {
    const { length } = get(this.random.pick(lists)) as Value[];
    const numbers = slots.filter(({ param }) => param.kind === "uint" && param.role === undefined);
    if (length === 0 || numbers.length === 0) return;
    const chosen = this.random.pick(numbers).param;
    for (const slot of numbers.filter(({ param }) => param === chosen)) {
      set(slot, clamp(BigInt(this.random.index(length)), ...rangeOf(chosen)));
    }
  }

  /** It has the form of r, s and v, so it gets as far as the recovery, where the target can make it valid. */
  private blankSignature(): Uint8Array {
    const word = (): Uint8Array => fromInteger(this.random.wide(254), 32);
    return Uint8Array.of(...word(), ...word(), 27);
  }

  private encodeInto(slot: Slot, slots: readonly Slot[], depth: number, sibling?: Encoding): boolean {
    const { random } = this;
    const { encodings } = slot.param as { encodings?: Encodings };
    if (encodings === undefined) return false;
    const { contracts, values: plain } = encodings;
    const addressSlot = this.calleeSlot(slot, slots);
    const callee = addressSlot && (get(addressSlot) as bigint);
    let choices: readonly Encoding[] | undefined;
    if (sibling) choices = contracts.find((functions) => functions.includes(sibling));
    else if (random.chance(0.5)) choices = contracts.find(([{ callees }]) => callees.includes(callee as bigint));
    if (choices === undefined) {
      const isPlain = contracts.length === 0 || (plain.length > 0 && random.chance(STRUCTURE.plainValuesChance));
      choices = isPlain ? plain : random.pick(contracts);
    }
    if (choices.length === 0) return false;
    const encoding = random.pick(choices);
    const values = encoding.params.map((param) => this.generator.drawValue(param));
    this.shape(encoding.params, values, false, depth + 1);
    set(slot, encoding.encode(values));
    const { callees } = encoding;
    if (
      addressSlot &&
      callees.length > 0 &&
      !callees.includes(callee as bigint) &&
      random.chance(STRUCTURE.aimChance)
    ) {
      set(addressSlot, random.pick(callees));
    }
    return true;
  }

  /** The address that most likely says where these bytes are sent: in a parallel array, or the nearest before them. */
  private calleeSlot(slot: Slot, slots: readonly Slot[]): Slot | undefined {
    const addresses = slots.filter(({ param }) => param.kind === "address");
    if (addresses.length === 0) return undefined;
    const parallel = addresses.filter(({ holder, index }) => holder !== slot.holder && index === slot.index);
    const siblings = addresses.filter(({ holder }) => holder === slot.holder);
    const nearest = siblings.findLast(({ index }) => index < slot.index);
    if (nearest && this.random.chance(0.5)) return nearest;
    return this.random.pick(siblings.length > 0 ? siblings : parallel.length > 0 ? parallel : addresses);
  }

  private mutateBytes(slot: Slot, slots: readonly Slot[], depth: number): boolean {
    const { random } = this;
    const bytes = get(slot) as Uint8Array;
    const encoding = (slot.param as { encodings?: Encodings }).encodings?.recognize(bytes);
    if (encoding === undefined) return depth < STRUCTURE.encodingChance.length && this.encodeInto(slot, slots, depth);
    if (encoding.params.length === 0 || random.chance(STRUCTURE.otherFunctionChance)) {
      return this.encodeInto(slot, slots, depth, encoding);
    }
    const values = structuredClone(encoding.decode(bytes) as Value[]);
    if (!(random.chance(0.5) && this.mutate(encoding.params, values, depth + 1))) {
      const scalars = slotsOf(encoding.params, values).filter((inner) => !Array.isArray(get(inner)));
      const changed = scalars.length > 0 ? random.pick(scalars) : undefined;
      if (changed) set(changed, this.generator.drawValue(changed.param));
    }
    set(slot, encoding.encode(values));
    return true;
  }

  /** Arrays that have the same length most likely must, so each gets the same edit. */
  private mutateList(list: Slot<ArrayParam>, lists: readonly Slot<ArrayParam>[], depth: number): void {
    const { random } = this;
    const { length } = get(list) as Value[];
    const edit = length === 0 ? "add" : random.pick(["add", "repeat", "continue", "drop", "sort"] as const);
    const at = random.index(length);
    const added = 1 + random.index(1 + random.index(STRUCTURE.maxContinuation));
    if (edit === "sort") {
      sort(list);
      return;
    }
    for (const other of lists) {
      const elements = [...(get(other) as Value[])];
      const { element, maxLength = STRUCTURE.maxListLength } = other.param;
      if (elements.length !== length) continue;
      if (edit === "drop") elements.splice(at, 1);
      else if (edit === "repeat") elements.splice(at, 0, structuredClone(elements[at]));
      else if (edit === "continue")
        for (let left = added; left > 0; left--) elements.push(nextElement(element, elements));
      else {
        const fresh = [this.generator.drawValue(element)];
        this.shape([element], fresh, false, depth);
        elements.push(fresh[0]);
      }
      if (elements.length <= Math.max(length, maxLength)) set(other, elements);
    }
  }
}

/** What follows the elements, which must not be empty, if each number keeps rising or falling as it last did. */
export function nextElement(param: Param, elements: readonly Value[]): Value {
  const extrapolate = (type: Param, last: Value, before: Value): Value => {
    if (typeof last === "bigint") return clamp(2n * last - (before as bigint), ...rangeOf(type));
    if (type.kind !== "tuple") return structuredClone(last);
    return type.fields.map((field, index) => extrapolate(field, (last as Value[])[index], (before as Value[])[index]));
  };
  return extrapolate(param, elements[elements.length - 1], elements[Math.max(0, elements.length - 2)]);
}

function get({ holder, index }: Slot): Value {
  return holder[index];
}

function set({ holder, index }: Slot, value: Value): void {
  holder[index] = value;
}

function isList(param: Param): param is ArrayParam {
  return param.kind === "array" && param.length === undefined;
}

/** The arrays of free length, without those inside another such array. */
function listsOf(slots: readonly Slot[]): Slot<ArrayParam>[] {
  const lists = slots.filter((slot): slot is Slot<ArrayParam> => isList(slot.param));
  if (lists.length < 2) return lists;
  const inner = new Set(lists.flatMap((list) => slotsOf([list.param], [get(list)]).slice(1)).map(({ param }) => param));
  return lists.filter(({ param }) => !inner.has(param));
}

function slotsOf(params: readonly Param[], values: Value[]): Slot[] {
  const slots: Slot[] = [];
  const visit = (param: Param, holder: Value[], index: number): void => {
    slots.push({ param, holder, index });
    const value = holder[index];
    if (!Array.isArray(value)) return;
    for (let at = param.kind === "union" ? 1 : 0; at < value.length; at++)
      visit(childParam(param, value, at), value, at);
  };
  for (const [index, param] of params.entries()) visit(param, values, index);
  return slots;
}

/** Sorts in place by each element's first value, and raises a number that repeats, so that the order is strict. */
function sort(slot: Slot): void {
  const elements = get(slot) as Value[];
  const { element } = slot.param as ArrayParam;
  const keyed = elements.map((value) => {
    const holder = [value];
    return { holder, key: slotsOf([element], holder).find((inner) => !Array.isArray(get(inner))) };
  });
  if (typeOfKey(keyed) === undefined) return;
  const keyOf = ({ key }: (typeof keyed)[number]): Value => get(key as Slot);
  keyed.sort((a, b) => compare(keyOf(a), keyOf(b)));
  for (const [index, item] of keyed.entries()) {
    const [own, previous] = [keyOf(item), keyOf(keyed[Math.max(0, index - 1)])];
    const { param } = item.key as Slot;
    if (index > 0 && typeof own === "bigint" && own <= (previous as bigint) && param.kind !== "address") {
      set(item.key as Slot, clamp((previous as bigint) + 1n, ...rangeOf(param)));
    }
    elements[index] = item.holder[0];
  }
}

/** The parameter that every element's key has, if there is one. A union's options differ, and an array may be empty. */
function typeOfKey(keyed: readonly { key: Slot | undefined }[]): Param | undefined {
  const param = keyed[0]?.key?.param;
  return keyed.every(({ key }) => key?.param === param) ? param : undefined;
}

function compare(a: Value, b: Value): number {
  if (a instanceof Uint8Array) return Buffer.compare(a, b as Uint8Array);
  return a < b ? -1 : Number(a > b);
}
