/** The numbers inside a sequence, each of which the solver and the shrinker can read and set on its own. */

import { fromInteger, toInteger } from "../support/bytes.ts";
import { LIMBS, writeWord } from "../support/words.ts";
import { childParam, rangeOf, type Value, zeroValue } from "./codec.ts";
import { Step } from "./sequence.ts";
import { nextElement } from "./structure/reshaper.ts";
import type { Action, Encoding, Param } from "./target.ts";

/**
 * One value in a sequence: the index of its step, and the way down to it through that step's parameters. An encoding on
 * the way leads from some bytes to the values that they hold.
 */
export interface ValuePath {
  readonly step: number;
  readonly path: readonly (number | Encoding)[];
  readonly param: Param;
}

export interface SearchVariable extends ValuePath {
  /** A number itself, the length of an array or of bytes, or `width` of those bytes read as a number. */
  readonly view: "number" | "length" | "bytes";
  readonly offset: number;
  readonly width: number;
  readonly min: bigint;
  readonly max: bigint;
}

const MAX_ARRAY_LENGTH = 256;
const MAX_BYTES_LENGTH = 4096;
const MAX_SINGLE_BYTES = 256;
const SELECTOR_BYTES = 4;

/** How the value is encoded, if it is bytes that hold a known call or list of values. */
export function encodingOf(param: Param, value: Value): Encoding | undefined {
  return param.kind === "bytes" ? param.encodings?.recognize(value as Uint8Array) : undefined;
}

/** Every value of one step, each before its own members. */
export function placesOf(actions: readonly Action[], steps: readonly Step[], step: number): [ValuePath, Value][] {
  const places: [ValuePath, Value][] = [];
  const visit = (param: Param, value: Value, path: ValuePath["path"]): void => {
    places.push([{ step, path, param }, value]);
    const encoding = encodingOf(param, value);
    for (const [index, inner] of encoding?.decode(value as Uint8Array)?.entries() ?? []) {
      visit((encoding as Encoding).params[index], inner, [...path, encoding as Encoding, index]);
    }
    if (!Array.isArray(value)) return;
    // The index of a union cannot change without its value.
    for (let index = param.kind === "union" ? 1 : 0; index < value.length; index++) {
      visit(childParam(param, value, index), value[index], [...path, index]);
    }
  };
  const { params } = actions[steps[step].action];
  for (const [index, value] of steps[step].values(actions).entries()) visit(params[index], value, [index]);
  return places;
}

export function variablesOf(actions: readonly Action[], steps: readonly Step[], step: number): SearchVariable[] {
  const variables: SearchVariable[] = [];
  for (const [{ path, param }, value] of placesOf(actions, steps, step)) {
    const add = (view: SearchVariable["view"], min: bigint, max: bigint, offset = 0, width = 0): void => {
      if (min < max) variables.push({ step, path, param, view, offset, width, min, max });
    };
    const addBytes = (offset: number, width: number): void =>
      add("bytes", 0n, (1n << BigInt(8 * width)) - 1n, offset, width);
    if (typeof value === "bigint") add("number", ...rangeOf(param));
    else if (param.kind === "fixedBytes") addBytes(0, param.size);
    else if (value instanceof Uint8Array) {
      add("length", 0n, BigInt(MAX_BYTES_LENGTH));
      // The values inside stand for the bytes. But the code may want no such structure, and changing a first byte ends it.
      const isEncoded = encodingOf(param, value) !== undefined;
      for (let at = 0; at + 1 < value.length && !isEncoded; at += 32) addBytes(at, Math.min(32, value.length - at));
      for (let at = 0; at < Math.min(value.length, isEncoded ? SELECTOR_BYTES : MAX_SINGLE_BYTES); at++)
        addBytes(at, 1);
    } else if (param.kind === "array" && param.length === undefined) {
      add("length", 0n, BigInt(param.maxLength ?? MAX_ARRAY_LENGTH));
    }
  }
  return variables;
}

/** The value is `undefined` if an array on the way has since become too short, or some bytes no longer decode. */
export function valueAt(actions: readonly Action[], steps: readonly Step[], place: ValuePath): Value | undefined {
  let value = steps[place.step].values(actions) as Value | undefined;
  for (const turn of place.path) {
    if (value === undefined) break;
    value =
      typeof turn === "number" ? (value as Value[])[turn] : (turn.decode(value as Uint8Array) as Value[] | undefined);
  }
  return value;
}

export function withValue(actions: readonly Action[], steps: readonly Step[], place: ValuePath, value: Value): Step[] {
  const replace = (old: Value, depth: number): Value => {
    const turn = place.path[depth];
    if (turn === undefined) return value;
    if (typeof turn === "number") return (old as Value[]).with(turn, replace((old as Value[])[turn], depth + 1));
    return turn.encode(replace(turn.decode(old as Uint8Array) as Value[], depth + 1) as Value[]);
  };
  const step = steps[place.step];
  const values = replace(step.values(actions) as Value[], 0) as Value[];
  const index = place.path[0] as number;
  // The solver's usual change: one word, at a known position.
  if (values.every((member, at) => at > index || typeof member === "bigint")) {
    const words = step.words.slice(0, step.size);
    writeWord(words, index * LIMBS, value as bigint);
    return steps.with(place.step, new Step(step.action, words, step.size, values));
  }
  return steps.with(place.step, Step.of(actions, step.action, values));
}

export function readVariable(
  actions: readonly Action[],
  steps: readonly Step[],
  variable: SearchVariable,
): bigint | undefined {
  const value = valueAt(actions, steps, variable);
  if (value === undefined || typeof value === "bigint") return value;
  if (variable.view === "length") return BigInt(value.length);
  const end = variable.offset + variable.width;
  return end > value.length ? undefined : toInteger((value as Uint8Array).subarray(variable.offset, end));
}

/** The variable must be readable, and the number in its range. */
export function writeVariable(
  actions: readonly Action[],
  steps: readonly Step[],
  variable: SearchVariable,
  number: bigint,
): Step[] {
  if (variable.view === "number") return withValue(actions, steps, variable, number);
  const old = valueAt(actions, steps, variable) as Uint8Array | Value[];
  const length = variable.view === "length" ? Number(number) : old.length;
  if (Array.isArray(old)) {
    const element = childParam(variable.param, old, 0);
    const members = old.slice(0, length);
    while (members.length < length)
      members.push(members.length > 0 ? nextElement(element, members) : zeroValue(element));
    return withValue(actions, steps, variable, members);
  }
  // New bytes differ from their neighbours, so that they can be recognised in an operand.
  const bytes = new Uint8Array(length).map((_, index) => old[index] ?? 0x41 + (index % 58));
  if (variable.view === "bytes") bytes.set(fromInteger(number, variable.width), variable.offset);
  return withValue(actions, steps, variable, bytes);
}
