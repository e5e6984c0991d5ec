/**
 * The part of a failure's text that stays the same from hit to hit. Texts such as `solvent: 5 != 7` carry the values
 * of one run, and would otherwise make a finding each. This runs for every revert, so it works on bytes.
 */

const MAX_LABEL_BYTES = 512;
/** So short a text is an error code, such as "26". */
const MAX_CODE_BYTES = 4;

const byteOf = (character: string): number => character.charCodeAt(0);
const SPACE = byteOf(" ");
const COLON = byteOf(":");
const DASH = byteOf("-");
const DOT = byteOf(".");
const HASH = byteOf("#");
const OPERATORS = [..."!=<>"].map(byteOf);
const COMPARISON = Buffer.from("Invalid: ");
const REASON = Buffer.from("reason: ");

const isDigit = (byte: number): boolean => byte >= 0x30 && byte <= 0x39;
const isWordByte = (byte: number): boolean =>
  isDigit(byte) || ((byte | 0x20) >= 0x61 && (byte | 0x20) <= 0x7a) || byte === 0x5f;

/** Stays a small integer, which a Map looks up fastest. */
export function mix(hash: number, value: number): number {
  const product = Math.imul(hash ^ value, 0x9e3779b1);
  return (product ^ (product >>> 15)) & 0x3fffffff;
}

function hashOf(bytes: Uint8Array, start: number, end: number): number {
  let hash = 0x811c9dc5;
  for (let index = start; index < end; index++) hash = Math.imul(hash ^ bytes[index], 0x01000193);
  return mix(hash, end - start);
}

function holds(bytes: Uint8Array, at: number, part: Uint8Array): boolean {
  for (let index = 0; index < part.length; index++) if (bytes[at + index] !== part[index]) return false;
  return true;
}

/** fuzzlib and Crytic's properties write `Invalid: 5!=7, reason: <label>`. */
export function labelStart(text: Uint8Array, end: number): number {
  if (!holds(text, 0, COMPARISON)) return 0;
  for (let at = COMPARISON.length; at + REASON.length <= end; at++)
    if (holds(text, at, REASON)) return at + REASON.length;
  return 0;
}

/** Foundry writes `<label>: 5 != 7`. */
function labelEnd(text: Uint8Array, start: number, end: number): number {
  let at = end - 1;
  while (at > start && !(text[at - 1] === SPACE && OPERATORS.includes(text[at]))) at--;
  while (at > start && !(text[at] === COLON && text[at + 1] === SPACE)) at--;
  return at > start ? at : end;
}

export class Labels {
  readonly #strings: readonly string[];
  #literals: Set<number> | undefined;
  readonly #stable = Buffer.alloc(MAX_LABEL_BYTES);
  #length = 0;

  /** A text that stands in the sources as it is keeps its numbers. */
  constructor(literals: readonly string[]) {
    this.#strings = literals;
  }

  /** Returns the hash of the text's stable part. */
  read(text: Uint8Array, size: number = text.length): number {
    this.#literals ??= new Set(
      this.#strings.map((literal) => Buffer.from(literal)).map((bytes) => hashOf(bytes, 0, bytes.length)),
    );
    const start = labelStart(text, size);
    let end = Math.min(size, start + MAX_LABEL_BYTES);
    let isFixed = this.#literals.has(hashOf(text, start, end));
    if (!isFixed) {
      end = labelEnd(text, start, end);
      isFixed = end - start <= MAX_CODE_BYTES || this.#literals.has(hashOf(text, start, end));
    }
    const stable = this.#stable;
    let length = 0;
    for (let at = start; at < end; at++) {
      const previous = at > start ? text[at - 1] : SPACE;
      // The numbers of `P01`, `ESAU-10` and `#3` are parts of names.
      const inName =
        isWordByte(previous) ||
        previous === HASH ||
        ((previous === DASH || previous === DOT) && isWordByte(text[at - 2]));
      if (isFixed || !isDigit(text[at]) || inName) {
        stable[length++] = text[at];
        continue;
      }
      if (previous === DASH) length--;
      stable[length++] = HASH;
      while (at + 1 < end && (isWordByte(text[at + 1]) || (text[at + 1] === DOT && isDigit(text[at + 2])))) at++;
    }
    this.#length = length;
    return hashOf(stable, 0, length);
  }

  /** What the last `read` kept, with `#` for each number. */
  text(): string {
    return this.#stable.toString("utf8", 0, this.#length);
  }
}
