/** Each ABI type as a pair of closures, so that a type is parsed once and not on every call. */

import type { AbiParameter } from "abitype";
import { fromText, readWord, toHex, toText } from "../bytes.ts";
import { AbiValueError, type Reader, type Writer } from "./buffers.ts";

export interface Codec {
  /** Its size in place; undefined for a dynamic type, which stands behind an offset. */
  readonly size: number | undefined;
  /** A static type fills space that is reserved at `at`. A dynamic type appends. */
  write(writer: Writer, at: number, value: unknown): void;
  read(reader: Reader, at: number): unknown;
}

function misfit(value: unknown, type: string): AbiValueError {
  const shown = typeof value === "string" ? JSON.stringify(value) : String(value);
  return new AbiValueError(`${shown} is not a valid ${type}`);
}

function integer(type: string, signed: boolean, bits: number): Codec {
  const wrap = signed ? BigInt.asIntN : BigInt.asUintN;
  return {
    size: 32,
    write(writer, at, value) {
      const number = Number.isSafeInteger(value) ? BigInt(value as number) : value;
      if (typeof number !== "bigint" || wrap(bits, number) !== number) throw misfit(value, type);
      writer.word(at, number);
    },
    read: (reader, at) => wrap(bits, readWord(reader.data, at)),
  };
}

function byteLength(value: unknown, type: string): number {
  if (value instanceof Uint8Array) return value.length;
  if (typeof value !== "string" || !value.startsWith("0x") || value.length % 2 !== 0) throw misfit(value, type);
  return value.length / 2 - 1;
}

function putBytes(writer: Writer, at: number, value: unknown, size: number, type: string): void {
  if (byteLength(value, type) !== size) throw misfit(value, type);
  if (value instanceof Uint8Array) writer.bytes.set(value, at);
  else if (writer.bytes.write((value as string).slice(2), at, size, "hex") !== size) throw misfit(value, type);
}

function fixedBytes(type: string, size: number, padding: number): Codec {
  return {
    size: 32,
    write: (writer, at, value) => putBytes(writer, at + padding, value, size, type),
    read: (reader, at) => toHex(reader.data, at + padding, at + padding + size),
  };
}

const bool: Codec = {
  size: 32,
  write(writer, at, value) {
    if (typeof value !== "boolean") throw misfit(value, "bool");
    writer.count(at, Number(value));
  },
  read: (reader, at) => reader.data[at + 31] !== 0,
};

function dynamicBytes(type: "bytes" | "string"): Codec {
  return {
    size: undefined,
    write(writer, _at, value) {
      const content = type === "string" && typeof value === "string" ? fromText(value) : value;
      const length = byteLength(content, type);
      const start = writer.reserve(32 + Math.ceil(length / 32) * 32);
      writer.count(start, length);
      putBytes(writer, start + 32, content, length, type);
    },
    read(reader, at) {
      reader.need(at, 32);
      const start = at + 32;
      const end = start + reader.count(at);
      reader.need(start, end - start);
      return type === "string" ? toText(reader.data.subarray(start, end)) : toHex(reader.data, start, end);
    },
  };
}

/** Writes one member of a tuple or array whose heads start at `base`, and returns where the next head goes. */
function writeMember(writer: Writer, codec: Codec, base: number, at: number, value: unknown): number {
  if (codec.size === undefined) writer.count(at, writer.length - base);
  codec.write(writer, at, value);
  return at + (codec.size ?? 32);
}

function readMember(reader: Reader, codec: Codec, base: number, at: number): unknown {
  return codec.read(reader, codec.size === undefined ? base + reader.count(at) : at);
}

function array(type: string, element: Codec, length: number | undefined): Codec {
  const stride = element.size ?? 32;
  const size = length === undefined || element.size === undefined ? undefined : length * stride;
  return {
    size,
    write(writer, at, value) {
      if (!Array.isArray(value) || (length !== undefined && value.length !== length)) throw misfit(value, type);
      if (length === undefined) writer.count(writer.reserve(32), value.length);
      const base = size === undefined ? writer.reserve(value.length * stride) : at;
      let head = base;
      for (const member of value) head = writeMember(writer, element, base, head, member);
    },
    read(reader, at) {
      if (length === undefined) reader.need(at, 32);
      const count = length ?? reader.count(at);
      const base = length === undefined ? at + 32 : at;
      reader.need(base, count * Math.max(stride, 1));
      const values: unknown[] = [];
      for (let index = 0; index < count; index++) values.push(readMember(reader, element, base, base + index * stride));
      return values;
    },
  };
}

/** A tuple as an array. It reserves its own space when it is dynamic, or `outermost`. */
export function listCodec(parameters: readonly AbiParameter[], outermost: boolean): Codec {
  const members = parameters.map(codecOf);
  const headSize = members.reduce((sum, member) => sum + (member.size ?? 32), 0);
  const size = outermost || members.some((member) => member.size === undefined) ? undefined : headSize;
  return {
    size,
    write(writer, at, value) {
      const values = value as unknown[];
      if (values.length !== members.length) {
        throw new AbiValueError(`expected ${members.length} values, but got ${values.length}`);
      }
      const base = size === undefined ? writer.reserve(headSize) : at;
      let head = base;
      for (let index = 0; index < members.length; index++) {
        head = writeMember(writer, members[index], base, head, values[index]);
      }
    },
    read(reader, at) {
      reader.need(at, headSize);
      const values: unknown[] = [];
      let head = at;
      for (const member of members) {
        values.push(readMember(reader, member, at, head));
        head += member.size ?? 32;
      }
      return values;
    },
  };
}

function tuple(components: readonly AbiParameter[]): Codec {
  const list = listCodec(components, false);
  const names = components.map((component) => component.name ?? "");
  const named = names.every((name) => name !== "");
  return {
    size: list.size,
    write(writer, at, value) {
      if (typeof value !== "object" || value === null) throw misfit(value, "struct");
      list.write(writer, at, Array.isArray(value) ? value : names.map((name) => Reflect.get(value, name)));
    },
    read(reader, at) {
      const values = list.read(reader, at) as unknown[];
      if (!named) return values;
      const fields: Record<string, unknown> = {};
      for (let index = 0; index < names.length; index++) fields[names[index]] = values[index];
      return fields;
    },
  };
}

export function componentsOf(parameter: AbiParameter): readonly AbiParameter[] {
  return "components" in parameter ? parameter.components : [];
}

/** For an array type, its element and its length if that is fixed. */
export function elementOf(parameter: AbiParameter): { element: AbiParameter; length: number | undefined } | undefined {
  const match = /^(.*)\[(\d*)\]$/.exec(parameter.type);
  if (!match) return undefined;
  return { element: { ...parameter, type: match[1] }, length: match[2] === "" ? undefined : Number(match[2]) };
}

export function codecOf(parameter: AbiParameter): Codec {
  const { type } = parameter;
  const list = elementOf(parameter);
  if (list) return array(type, codecOf(list.element), list.length);
  if (type === "tuple") return tuple(componentsOf(parameter));
  if (type === "bool") return bool;
  if (type === "address") return fixedBytes(type, 20, 12);
  if (type === "function") return fixedBytes(type, 24, 0);
  if (type === "bytes" || type === "string") return dynamicBytes(type);
  const [, family, width] = /^(u?int|bytes|u?fixed)(\d*)(?:x\d+)?$/.exec(type) ?? [];
  if (family === "bytes") return fixedBytes(type, Number(width), 0);
  if (family) return integer(type, !family.startsWith("u"), Number(width || 256));
  throw new AbiValueError(`${type} is not an ABI type`);
}
