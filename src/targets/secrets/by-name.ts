/**
 * Stores a value that holds a secret as a reference to it, so that the call still replays where the secret is known.
 * A reference is text such as `{{decimal $PRIVATE_KEY:number}}` or `{{hex 00ff @key:number:0-31 07}}`: how the value
 * was written, then its pieces. A piece is plain bytes in hex, or a secret, its form and perhaps a range of its bytes.
 */

import { InputError } from "../../support/errors.ts";
import type { StoredCall } from "../subject.ts";
import { isSecret, isWhole, type KnownSecrets, type Piece } from "./secrets.ts";

const REFERENCE = /^\{\{(decimal|negative|hex|text)((?: [^ {}]+)+)\}\}$/;

function pieceText(piece: Piece): string {
  if (!isSecret(piece)) return piece.toString("hex");
  const { secret, name } = piece.form;
  return `${secret[0]}${encodeURIComponent(secret.slice(1))}:${name}${isWhole(piece) ? "" : `:${piece.from}-${piece.to}`}`;
}

function conceal(secrets: KnownSecrets, value: string): string {
  if (secrets.isEmpty && !value.startsWith("{{")) return value;
  const reference = (writing: string, pieces: Piece[] | undefined): string | undefined =>
    pieces && `{{${[writing, ...pieces.map(pieceText)].join(" ")}}}`;
  const asNumber = /^-?[1-9]\d{0,77}$/.test(value) ? secrets.splitNumber(BigInt(value)) : undefined;
  const asHex = /^0x([\da-fA-F]{2})+$/.test(value) ? secrets.split(Buffer.from(value.slice(2), "hex")) : undefined;
  const text = Buffer.from(value);
  // Text that only looks like a reference becomes one, so that it is read back as it was.
  const asText = secrets.split(text) ?? (REFERENCE.test(value) ? [text] : undefined);
  const writing = value.startsWith("-") ? "negative" : "decimal";
  return reference(writing, asNumber) ?? reference("hex", asHex) ?? reference("text", asText) ?? value;
}

function pieceBytes(secrets: KnownSecrets, written: string): Buffer {
  if (/^([\da-f]{2})+$/.test(written)) return Buffer.from(written, "hex");
  const [, sign, encoded, name, from = "0", to] = /^([$@])([^:]*):([\w-]+)(?::(\d+)-(\d+))?$/.exec(written) ?? [];
  if (!sign) throw new InputError(`"${written}" is neither hex nor the name of a secret.`);
  const secret = new URLSearchParams(`name=${encoded}`).get("name");
  const bytes = secrets.form(`${sign}${secret}`, name)?.bytes;
  if (bytes && Number(to ?? 0) <= bytes.length) return bytes.subarray(Number(from), Number(to ?? bytes.length));
  throw new InputError(
    sign === "$"
      ? `It uses the environment variable ${secret}, which is stored by name. Set it as it was, or put it in .env.`
      : `It uses the secret ${secret}, which the spec's set-up no longer marks with a value of that kind.`,
  );
}

function reveal(secrets: KnownSecrets, value: string): string {
  const [, writing, pieces] = REFERENCE.exec(value) ?? [];
  if (!writing) return value;
  const words = pieces.split(" ").slice(1);
  const bytes = Buffer.concat(words.map((word) => pieceBytes(secrets, word)));
  if (writing === "text") return bytes.toString();
  if (writing === "hex") return `0x${bytes.toString("hex")}`;
  const number = BigInt(`0x0${bytes.toString("hex")}`);
  return String(writing === "negative" ? BigInt.asIntN(256, number) : number);
}

/** A copy of plain data in which each text has been changed, but those under the keys of `kept`. */
export function mapText<Data>(data: Data, change: (text: string) => string, kept: readonly string[] = []): Data {
  if (typeof data === "string") return change(data) as Data;
  if (Array.isArray(data)) return data.map((item) => mapText(item, change, kept)) as Data;
  if (typeof data !== "object" || data === null || Object.getPrototypeOf(data) !== Object.prototype) return data;
  return Object.fromEntries(
    Object.entries(data).map(([key, value]) => [key, kept.includes(key) ? value : mapText(value, change, kept)]),
  ) as Data;
}

function mapValues({ calls, ...call }: StoredCall, change: (text: string) => string): StoredCall {
  // The arguments are changed apart, since a spec's inputs may have any names.
  const changed = { ...mapText(call, change, ["action", "secrets", "args"]), args: mapText(call.args, change) };
  return calls ? { ...changed, calls: calls.map((inner) => mapValues(inner, change)) } : changed;
}

export function concealCall(secrets: KnownSecrets, call: StoredCall): StoredCall {
  return mapValues(call, (value) => conceal(secrets, value));
}

/** Throws `InputError` if it names a secret that is not known now. */
export function revealCall(secrets: KnownSecrets, call: StoredCall): StoredCall {
  return mapValues(call, (value) => reveal(secrets, value));
}
