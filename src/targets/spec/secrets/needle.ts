/** The form in which a secret is looked for, and hidden. A key is the secret's bytes in hex, with no leading zeros. */

import { REDACTED } from "../../subject.ts";

const WORD = 32;
const SELECTOR = 4;
/** From this many bytes on, a match at any offset is no accident. */
const DISTINCT_BYTES = 8;
/** Numbers of up to two bytes cannot be told from the lengths and offsets of the ABI. */
const TOO_SHORT_BYTES = 2;

export function keyOf(value: unknown): string | undefined {
  if (value instanceof Uint8Array) return keyOf(`0x${Buffer.from(value).toString("hex")}`);
  if (typeof value === "bigint") return (value < 0n ? BigInt.asUintN(256, value) : value).toString(16);
  if (Number.isSafeInteger(value)) return keyOf(BigInt(value as number));
  if (typeof value !== "string") return undefined;
  const digits = /^0x[0-9a-f]*$/i.test(value) ? value.slice(2).toLowerCase() : Buffer.from(value).toString("hex");
  return digits.replace(/^0+/, "") || "0";
}

export class Needle {
  readonly name: string;
  readonly key: string;
  readonly bytes: Buffer;
  readonly isTooShort: boolean;
  /** Bytes and text lie at the start of their word, and numbers at the end. */
  private readonly isNumber: boolean;

  constructor(name: string, key: string, isNumber: boolean) {
    this.name = name;
    this.key = key;
    this.isNumber = isNumber;
    this.bytes = Buffer.from(key.length % 2 === 0 ? key : `0${key}`, "hex");
    this.isTooShort = this.bytes.length <= TOO_SHORT_BYTES;
  }

  /** A short secret counts only as a whole ABI word, which may follow a selector. */
  isIn(data: Buffer): boolean {
    const { bytes } = this;
    if (!data.includes(bytes)) return false;
    if (bytes.length >= DISTINCT_BYTES) return true;
    const padding = Buffer.alloc(WORD - bytes.length);
    const words = [Buffer.concat([padding, bytes]), ...(this.isNumber ? [] : [Buffer.concat([bytes, padding])])];
    for (let at = data.length % WORD === SELECTOR ? SELECTOR : 0; at < data.length; at += WORD) {
      if (words.some((word) => word.equals(data.subarray(at, at + WORD)))) return true;
    }
    return false;
  }
}

/** Replaces each secret wherever it stands as a decimal number, in hex, or as text. */
export function redactor(needles: Iterable<Needle>): (text: string) => string {
  const forms = new Set<string>();
  for (const { key, bytes } of needles) {
    const number = BigInt(`0x${key}`);
    const isLong = bytes.length >= DISTINCT_BYTES;
    const hex = bytes.toString("hex");
    for (const decimal of [number, BigInt.asIntN(256, number)]) forms.add(`(?<![\\w#-])${decimal}(?!\\w)`);
    forms.add(`(?<!\\w)0x0*${key}(?!\\w)`);
    if (bytes.length <= TOO_SHORT_BYTES) continue;
    forms.add(isLong ? `(?:0x)?0*${key}` : `${hex.padStart(2 * WORD, "0")}|${hex.padEnd(2 * WORD, "0")}`);
    // Traces cut long bytes, perhaps in the middle of a secret.
    if (isLong) forms.add(`${key.slice(0, DISTINCT_BYTES)}[0-9a-f]*(?=…)`);
    forms.add(bytes.join(", ?"));
    const text = bytes.toString();
    if (!Buffer.from(text).equals(bytes)) continue;
    for (const form of [text, JSON.stringify(text).slice(1, -1)])
      forms.add(form.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"));
  }
  if (forms.size === 0) return (text) => text;
  const pattern = new RegExp([...forms].sort((a, b) => b.length - a.length).join("|"), "gi");
  return (text) => text.replace(pattern, REDACTED);
}
