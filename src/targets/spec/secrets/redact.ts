/** Hides secrets in what reports show. */

import { type ExplainedStep, REDACTED, type StoredCall } from "../../subject.ts";
import { DISTINCT_BYTES, type Needle, TOO_SHORT_BYTES, WORD } from "./needle.ts";

/** Replaces each secret wherever it stands as a decimal number, in hex, or as text. */
export function redactor(needles: Iterable<Needle>): (text: string) => string {
  const forms = new Set<string>();
  for (const { key, bytes } of needles) {
    const number = BigInt(`0x${key}`);
    const isLong = bytes.length >= DISTINCT_BYTES;
    const hex = bytes.toString("hex");
    // A line of the spec may have it as a literal, with separators and a suffix.
    const literal = (digits: string): string => `${[...digits].join("_?")}n?(?!\\w)`;
    for (const decimal of [number, BigInt.asIntN(256, number)]) forms.add(`(?<![\\w#-])${literal(`${decimal}`)}`);
    forms.add(`(?<!\\w)0x[0_]*${literal(key)}`);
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

/** Notes which inputs of a stored call hold a secret, so that reports leave them out. */
export function withSecretsNamed(stored: StoredCall, redact: (text: string) => string): StoredCall {
  const inputs = Object.entries(stored.args[0] ?? {});
  const names = inputs.filter(([, value]) => redact(JSON.stringify(value)).includes(REDACTED)).map(([name]) => name);
  const secrets = [...new Set([...(stored.secrets ?? []), ...names])];
  const calls = stored.calls?.map((call) => withSecretsNamed(call, redact));
  return { ...stored, ...(calls && { calls }), ...(secrets.length > 0 && { secrets }) };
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
