/** Values that belong together, such as a returned struct or an event's fields, and how they fit a call's parameters. */

import { dataLimbs, writeBytes } from "../../support/words.ts";
import { childParam, decodeValues, rangeOf, type Value } from "../codec.ts";
import type { KnownTuple, Param } from "../target.ts";

type Field = KnownTuple[number];

/** An array of structs gives this many of its elements as tuples of their own. */
const MAX_ELEMENTS = 4;
/** Chance cannot find a compound value or a hash, so a match of one says more than that of a name or a bare type. */
const MATCH_WORTH = { unguessable: 8, name: 2, type: 0.5 };

const typeNames = new WeakMap<Param, string>();

/** Integers of all widths are one type here, since their range is checked when a value is placed. */
function typeOf(param: Param): string {
  let type = typeNames.get(param);
  if (type !== undefined) return type;
  if (param.kind === "array") type = `${typeOf(param.element)}[${param.length ?? ""}]`;
  else if (param.kind === "tuple") type = `(${param.fields.map(typeOf).join()})`;
  else if (param.kind === "fixedBytes") type = `bytes${param.size}`;
  else type = param.kind === "choice" ? "uint" : param.kind;
  typeNames.set(param, type);
  return type;
}

function nameOf({ name }: Param): string {
  return name.replaceAll("_", "").toLowerCase();
}

export function isUnguessable(type: string): boolean {
  return !["uint", "int", "bool", "address"].includes(type);
}

/** Whether a call with these parameters can take a value that only another call can supply. */
export function takesUnguessable(params: readonly Param[]): boolean {
  return params.some((param) => param.kind !== "union" && isUnguessable(typeOf(param)));
}

/** The values as one tuple, followed by each struct inside them. A lone number or address is no tuple. */
export function tuplesOf(params: readonly Param[], values: readonly Value[]): KnownTuple[] {
  const fields: Field[] = [];
  const inner: KnownTuple[] = [];
  const descend = (param: Param, value: Value): void => {
    if (param.kind === "tuple") inner.push(...tuplesOf(param.fields, value as Value[]));
    else if (param.kind === "union") descend(childParam(param, value as Value[], 1), (value as Value[])[1]);
    else if (param.kind === "array")
      for (const one of (value as Value[]).slice(0, MAX_ELEMENTS)) descend(param.element, one);
  };
  for (const [index, param] of params.entries()) {
    if (param.role !== undefined) continue;
    descend(param, values[index]);
    if (!typeOf(param).includes("union"))
      fields.push({ name: nameOf(param), type: typeOf(param), value: values[index] });
  }
  return fields.length > 1 || fields.some(({ type }) => isUnguessable(type)) ? [fields, ...inner] : inner;
}

/** ABI words of unknown types, such as what the code hashed. They fit any struct or list of arguments of their size. */
export function untypedTuple(data: Uint8Array): KnownTuple {
  return [{ name: "", type: `${data.length / 32} words`, value: data }];
}

/** Tuples with the same signature fit the same parameters. */
export function signatureOf(tuple: KnownTuple): string {
  return tuple.map(({ name, type }) => `${type} ${name}`).join();
}

export interface TuplePlacement {
  path: number[];
  /** The parameters from there on that the field fills: one, or several for untyped words. */
  params: readonly Param[];
  field: number;
  worth: number;
  /** The parameter is an array, and the field is its only element. */
  wrapped?: boolean;
}

/** Which field goes where: each parameter takes its namesake, or else the next unused field of its type. */
export function placementsOf(params: readonly Param[], tuple: KnownTuple): TuplePlacement[] {
  const placements: TuplePlacement[] = [];
  const used = new Set<number>();
  const visit = (members: readonly Param[], path: number[]): void => {
    const open = new Set([...members.keys()].filter((index) => members[index].role === undefined));
    const plain = [...open].map((index) => members[index]);
    const take = (
      index: number,
      matches: (field: Field) => boolean,
      worth: number,
      more?: Partial<TuplePlacement>,
    ): void => {
      const field = tuple.findIndex((candidate, at) => !used.has(at) && matches(candidate));
      if (field < 0) return;
      used.add(field);
      const whole = isUnguessable(tuple[field].type) ? MATCH_WORTH.unguessable : 0;
      placements.push({ path: [...path, index], params: [members[index]], field, worth: worth + whole, ...more });
      open.delete(index);
    };
    const words = `${plain.reduce((sum, param) => sum + wordsIn(param), 0)} words`;
    if (plain.length > 0) take([...open][0], ({ type }) => type === words, 0, { params: plain });
    for (const index of open) {
      const [name, type] = [nameOf(members[index]), typeOf(members[index])];
      take(index, (field) => name !== "" && field.name === name && field.type === type, MATCH_WORTH.name);
    }
    for (const index of open) take(index, ({ type }) => type === typeOf(members[index]), MATCH_WORTH.type);
    for (const index of open) {
      const param = members[index];
      if (param.kind === "tuple") visit(param.fields, [...path, index]);
      else if (param.kind === "array" && param.length === undefined) {
        take(index, ({ type }) => type === typeOf(param.element), 0, { wrapped: true });
      }
    }
  };
  visit(params, []);
  return placements;
}

/** The values with the tuple's fields in their places. A field that is out of its parameter's range is left out. */
export function filled(values: readonly Value[], tuple: KnownTuple, placements: readonly TuplePlacement[]): Value[] {
  const put = (members: readonly Value[], path: readonly number[], given: readonly Value[]): Value[] =>
    path.length === 1
      ? members.toSpliced(path[0], given.length, ...given)
      : members.with(path[0], put(members[path[0]] as Value[], path.slice(1), given));
  return placements.reduce(
    (all, { path, params, field, wrapped }) => {
      const { type, value } = tuple[field];
      const given = type.endsWith(" words") ? fromWords(params, value as Uint8Array) : [wrapped ? [value] : value];
      return given.every((one, index) => fits(params[index], one)) ? put(all, path, given) : all;
    },
    [...values],
  );
}

function fromWords(params: readonly Param[], data: Uint8Array): Value[] {
  const words = new Uint32Array(dataLimbs(data.length));
  writeBytes(words, 0, data);
  return decodeValues(params, words);
}

/** A type of no fixed size has infinitely many. */
function wordsIn(param: Param): number {
  if (param.kind === "tuple") return param.fields.reduce((sum, field) => sum + wordsIn(field), 0);
  if (param.kind === "array") return (param.length ?? Number.POSITIVE_INFINITY) * wordsIn(param.element);
  return ["bytes", "string", "union"].includes(param.kind) ? Number.POSITIVE_INFINITY : 1;
}

/** Whether a value of the right type is within the parameter's limits. */
export function fits(param: Param, value: Value): boolean {
  if (typeof value === "bigint") {
    const [min, max] = rangeOf(param);
    return min <= value && value <= max;
  }
  if (value instanceof Uint8Array) return true;
  if (param.kind === "array" && value.length > (param.maxLength ?? value.length)) return false;
  return value.every((member, index) => fits(childParam(param, value, index), member));
}
