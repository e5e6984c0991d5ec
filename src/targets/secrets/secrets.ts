/**
 * Finds a target's secrets in values and in text. A search cuts, joins and nudges the values that it has seen, so a
 * part of a secret counts too: any eight bytes of it in a row.
 */

import { bytesOfHex, bytesOfNumber, formsOf, type Secret, type SecretForm, withoutLeadingZeros } from "./forms.ts";

/** Bytes `from` up to `to` of a secret's form. */
export interface SecretPiece {
  form: SecretForm;
  from: number;
  to: number;
}

/** A value is a list of these: plain bytes and parts of secrets. */
export type Piece = Buffer | SecretPiece;

/** From this many bytes on, a match is no accident. */
const WINDOW = 8;

/** As a report writes one, but not the 12 of `REG-12` or `Vault#12`. */
const NUMBER_IN_TEXT = /(?<![\w#]|\w-)(?:0x[\da-f][\da-f_]*|-?\d[\d_]*(?![\da-z])|[\da-f]{16,})/gi;

export function isSecret(piece: Piece): piece is SecretPiece {
  return !Buffer.isBuffer(piece);
}

export function isWhole({ form, from, to }: SecretPiece): boolean {
  return to - from === form.bytes.length;
}

/** Padding and masks are in every value, and every URL has a scheme. */
function isTelling(window: Buffer): boolean {
  return window.filter((byte) => byte === 0 || byte === 0xff).length < WINDOW / 2 && !window.includes(":/");
}

function shown(piece: SecretPiece): string {
  return `[${isWhole(piece) ? "" : "part of "}${piece.form.secret}]`;
}

export class KnownSecrets {
  readonly #secrets: readonly Secret[];
  readonly #forms: SecretForm[];
  readonly #windows = new Map<string, { form: SecretForm; at: number }>();

  constructor(secrets: readonly Secret[]) {
    this.#secrets = secrets;
    this.#forms = secrets.flatMap(formsOf);
    for (const form of this.#forms) {
      for (let at = 0; at + WINDOW <= form.bytes.length; at++) {
        const window = form.bytes.subarray(at, at + WINDOW);
        const key = window.toString("latin1");
        if (isTelling(window) && !this.#windows.has(key)) this.#windows.set(key, { form, at });
      }
    }
  }

  and(others: KnownSecrets | undefined): KnownSecrets {
    return others ? new KnownSecrets([...this.#secrets, ...others.#secrets]) : this;
  }

  get isEmpty(): boolean {
    return this.#forms.length === 0;
  }

  form(secret: string, name: string): SecretForm | undefined {
    return this.#forms.find((form) => form.secret === secret && form.name === name);
  }

  /** Cuts bytes into pieces, or gives undefined if they hold no secret. */
  split(bytes: Buffer): Piece[] | undefined {
    const pieces = this.#asOneSecret(bytes) ?? this.#byWindows(bytes);
    return pieces.some(isSecret) ? pieces.filter((piece) => isSecret(piece) || piece.length > 0) : undefined;
  }

  /** The same for a number, whose pieces are its bytes from the most significant one. */
  splitNumber(value: bigint): Piece[] | undefined {
    const bytes = bytesOfNumber(value);
    const pieces = this.split(Buffer.concat([Buffer.alloc(Math.max(0, 32 - bytes.length)), bytes]));
    if (!pieces || isSecret(pieces[0])) return pieces;
    const start = withoutLeadingZeros(pieces[0]);
    return start.length > 0 ? pieces.with(0, start) : pieces.slice(1);
  }

  /** A short secret counts only where it is the whole value, apart from zeros around it. */
  #asOneSecret(bytes: Buffer): Piece[] | undefined {
    const isPadding = (part: Buffer): boolean => part.every((byte) => byte === 0);
    for (const form of this.#forms) {
      const at = bytes.indexOf(form.bytes);
      if (at < 0) continue;
      const [before, after] = [bytes.subarray(0, at), bytes.subarray(at + form.bytes.length)];
      const isAligned = before.length === 0 || after.length === 0;
      if (isAligned && isPadding(before) && isPadding(after)) {
        return [before, { form, from: 0, to: form.bytes.length }, after];
      }
    }
    return undefined;
  }

  #byWindows(bytes: Buffer): Piece[] {
    const pieces: Piece[] = [];
    const text = bytes.toString("latin1");
    let plainFrom = 0;
    for (let at = 0; at + WINDOW <= bytes.length; at++) {
      const found = this.#windows.get(text.slice(at, at + WINDOW));
      if (!found) continue;
      const { form } = found;
      const shift = found.at - at;
      let [start, end] = [at, at + WINDOW];
      while (start > plainFrom && bytes[start - 1] === form.bytes[start - 1 + shift]) start--;
      while (end < bytes.length && bytes[end] === form.bytes[end + shift]) end++;
      pieces.push(bytes.subarray(plainFrom, start), { form, from: start + shift, to: end + shift });
      plainFrom = end;
      at = end - 1;
    }
    return [...pieces, bytes.subarray(plainFrom)];
  }

  /** Text for a report, in which each secret has given way to its name, as in `[$PRIVATE_KEY]`. */
  redact = (text: string): string => {
    if (this.isEmpty) return text;
    const withoutNumbers = text.replace(NUMBER_IN_TEXT, (written) => {
      const digits = written.replaceAll("_", "");
      const pieces = /^-?\d+$/.test(digits)
        ? this.splitNumber(BigInt(digits))
        : this.split(bytesOfHex(digits.replace(/^0x/i, "")));
      const secret = pieces?.find(isSecret);
      return secret ? shown(secret) : written;
    });
    // A text that is too short for a window is known by the quotes around it.
    return withoutNumbers.replace(/[^"]+/g, (run) => {
      const pieces = this.split(Buffer.from(run));
      return pieces?.map((piece) => (isSecret(piece) ? shown(piece) : piece.toString())).join("") ?? run;
    });
  };
}
