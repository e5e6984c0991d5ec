/** The form in which a secret is looked for. A key is the secret's bytes in hex, with no leading zeros. */

export const WORD = 32;
const SELECTOR = 4;
/** From this many bytes on, a match at any offset is no accident. */
export const DISTINCT_BYTES = 8;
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
  readonly isNumber: boolean;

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
