/** Hides secrets in what reports show. */

import type { KnownSecrets } from "../../secrets/secrets.ts";
import { type ExplainedStep, REDACTED, type StoredCall } from "../../subject.ts";
import { byPosition } from "../core/drawers.ts";
import type { DrawnCall } from "../core/draws.ts";
import { DISTINCT_BYTES, keyOf, type Needle, WORD } from "./needle.ts";

/** As a report or a line of the spec writes one, but not the 12 of `ESAU-12` or `Vault#12`. */
const NUMBER = /(?<![\w#]|\w-)(0x[\da-f][\da-f_]*|\d[\d_]*)n?(?!\w)/gi;
const HEX_RUN = /(?:0x)?[\da-f]{6,}/gi;

/** Replaces each secret wherever it stands as a number or as text, and any run of hex that holds one. */
export function redactor(needles: readonly Needle[]): (text: string) => string {
  const keys = new Set<unknown>(needles.map(({ key }) => key));
  const distinct = needles.filter(({ isTooShort }) => !isTooShort);
  const [hexForms, textForms] = [distinct.flatMap(hexFormsOf), distinct.flatMap(textFormsOf)];
  const isSecret = (number: bigint): boolean => keys.has(keyOf(number)) || keys.has(keyOf(-number));
  return (text) =>
    textForms
      .reduce((rest, form) => rest.replaceAll(form, REDACTED), text)
      .replace(NUMBER, (whole, digits: string) => (isSecret(BigInt(digits.replaceAll("_", ""))) ? REDACTED : whole))
      .replace(HEX_RUN, (run) => (hexForms.some((form) => run.toLowerCase().includes(form)) ? REDACTED : run));
}

/** A long secret is known by its start, since traces cut long bytes short. */
function hexFormsOf({ key, bytes }: Needle): string[] {
  if (bytes.length >= DISTINCT_BYTES) return [key.slice(0, 2 * DISTINCT_BYTES)];
  const hex = bytes.toString("hex");
  return [hex.padStart(2 * WORD, "0"), hex.padEnd(2 * WORD, "0")];
}

function textFormsOf({ bytes, isNumber }: Needle): string[] {
  if (isNumber) return [];
  const text = bytes.toString();
  const isText = Buffer.from(text).equals(bytes);
  return [bytes.join(", "), bytes.join(), ...(isText ? [text, JSON.stringify(text).slice(1, -1)] : [])];
}

/**
 * Notes which inputs of a stored call hold a secret, so that reports leave them out. A secret of set-up is later stored
 * by name. One that only a step marks has no name in a new run, so a member of a list is stored by its place there.
 */
export function withSecretsHidden(
  { positions = {}, ...stored }: DrawnCall,
  redact: (text: string) => string,
  ofSetUp: KnownSecrets,
): StoredCall {
  const holdsSecret = (text: string): boolean => redact(text).includes(REDACTED);
  const inputs = Object.entries(stored.args[0] ?? {}).map(([name, value]) => ({
    name,
    value,
    text: JSON.stringify(value),
  }));
  const marked = inputs.filter(({ text }) => holdsSecret(text)).map(({ name }) => name);
  const secrets = [...new Set([...(stored.secrets ?? []), ...marked])];
  const calls = stored.calls?.map((call) => withSecretsHidden(call, redact, ofSetUp));
  if (secrets.length === 0) return { ...stored, ...(calls && { calls }) };
  const args = inputs.map(({ name, value, text }) => {
    const isUnnamed = secrets.includes(name) && (ofSetUp.redact(text) === text || holdsSecret(ofSetUp.redact(text)));
    return [name, isUnnamed && name in positions ? byPosition(positions[name]) : value];
  });
  return { ...stored, args: [Object.fromEntries(args)], ...(calls && { calls }), secrets };
}

/** A copy of plain data, with each text in it redacted. */
export function redactAll<Data>(data: Data, redact: (text: string) => string): Data {
  return data && JSON.parse(JSON.stringify(data), (_, value) => (typeof value === "string" ? redact(value) : value));
}

/** A balance that has moved by a secret amount would give that amount away. */
export function redactStep(step: ExplainedStep, redact: (text: string) => string): ExplainedStep {
  const changes = step.changes.map((change) => {
    if (![change.before, change.after].every((value) => /^-?\d+$/.test(value))) return change;
    const distance = String(BigInt(change.after) - BigInt(change.before)).replace("-", "");
    return redact(distance) === distance ? change : { ...change, before: REDACTED, after: REDACTED };
  });
  return redactAll({ ...step, changes }, redact);
}
