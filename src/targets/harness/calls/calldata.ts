/**
 * Writes a call's arguments into the lane as ABI data, with no allocation. The search's words are already ABI words,
 * and a static value's come in ABI order, so only the offsets of dynamic values are left to work out.
 */

import type { Param } from "../../../search/target.ts";
import { copyWord, LIMBS, writeSmall } from "../../../support/words.ts";

/** Well within the lane's mebibyte. */
const MAX_WORDS = 32_000;

export interface CalldataLayout {
  kind: "static" | "bytes" | "array" | "tuple";
  /** The words that it takes in the head of whatever holds it. */
  head: number;
  /** A tuple's fields, or an array's element alone. */
  members: readonly CalldataLayout[];
  /** An array's fixed length, or -1. */
  length: number;
}

export function layoutOf(param: Param): CalldataLayout {
  if (param.kind === "bytes" || param.kind === "string") return { kind: "bytes", head: 1, members: [], length: -1 };
  if (param.kind !== "array" && param.kind !== "tuple") return { kind: "static", head: 1, members: [], length: -1 };
  const members = param.kind === "array" ? [layoutOf(param.element)] : param.fields.map(layoutOf);
  const length = param.kind === "array" ? (param.length ?? -1) : 1;
  if (length < 0 || members.some(({ kind }) => kind !== "static"))
    return { kind: param.kind, head: 1, members, length };
  return { kind: "static", head: length * members.reduce((sum, { head }) => sum + head, 0), members: [], length: -1 };
}

export class CalldataWriter {
  /** Where the next unread word of the source begins. */
  cursor = 0;
  #source: Uint32Array = new Uint32Array(0);
  #lane: Uint32Array = new Uint32Array(0);
  /** The limb index of ABI word 0; later words lie below it. */
  #origin = 0;

  /** Returns the size in bytes, or -1 if the value is too large for a call. */
  write(layout: CalldataLayout, source: Uint32Array, at: number, lane: Uint32Array, origin: number): number {
    if (layout.kind === "static" && layout.head <= MAX_WORDS) {
      for (let word = 0; word < layout.head; word++) copyWord(source, at + word * LIMBS, lane, origin - word * LIMBS);
      this.cursor = at + layout.head * LIMBS;
      return 32 * layout.head;
    }
    this.#aim(source, at, lane, origin);
    const words = this.#value(layout, 0);
    return words > MAX_WORDS ? -1 : 32 * words;
  }

  /** The same for one `bytes` value that is the whole calldata. */
  writeRaw(source: Uint32Array, at: number, lane: Uint32Array, origin: number): number {
    this.#aim(source, at + LIMBS, lane, origin);
    return this.#copy(0, (source[at] + 31) >>> 5) > MAX_WORDS ? -1 : source[at];
  }

  #aim(source: Uint32Array, at: number, lane: Uint32Array, origin: number): void {
    this.#source = source;
    this.cursor = at;
    this.#lane = lane;
    this.#origin = origin;
  }

  /** These take the index of the ABI word to write at, and return the index after the last that they wrote. */
  #value(layout: CalldataLayout, out: number): number {
    if (layout.kind === "static") return this.#copy(out, layout.head);
    if (layout.kind === "tuple") return this.#members(layout, layout.members.length, out);
    if (layout.length >= 0) return this.#members(layout, layout.length, out);
    const length = this.#source[this.cursor];
    if (layout.kind === "bytes") return this.#copy(out, 1 + ((length + 31) >>> 5));
    return this.#members(layout, length, this.#copy(out, 1));
  }

  #members({ kind, members }: CalldataLayout, count: number, start: number): number {
    let tail = start;
    if (kind === "array") tail += count * members[0].head;
    else for (let index = 0; index < count; index++) tail += members[index].head;
    let head = start;
    for (let index = 0; index < count && tail <= MAX_WORDS; index++) {
      const member = members[kind === "array" ? 0 : index];
      if (member.kind === "static") {
        head = this.#copy(head, member.head);
      } else {
        writeSmall(this.#lane, this.#origin - head++ * LIMBS, 32 * (tail - start));
        tail = this.#value(member, tail);
      }
    }
    return tail;
  }

  #copy(out: number, count: number): number {
    if (out + count > MAX_WORDS) return out + count;
    for (let word = 0; word < count; word++) {
      copyWord(this.#source, this.cursor + word * LIMBS, this.#lane, this.#origin - (out + word) * LIMBS);
    }
    this.cursor += count * LIMBS;
    return out + count;
  }
}
