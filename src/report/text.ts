/** Turns numbers and users' text into what every report prints. */

import { counted, grouped } from "../support/numbers.ts";
import { printable } from "../support/printable.ts";
import type { ExplainedStep } from "../targets/subject.ts";

export { counted, grouped, printable };

/** For messages of several lines, such as a compiler's. */
export function printableLines(text: string): string[] {
  return text
    .trimEnd()
    .split(/\r?\n/)
    .map((line) => printable(line.replaceAll("\t", "    ")));
}

export function clip(text: string, length: number): string {
  return text.length <= length ? text : `${text.slice(0, length - 1).replace(/\p{Cs}$/u, "")}…`;
}

/** Rounds toward the middle, so that 0% and 100% are exact. */
export function percent(part: number, whole: number): string {
  if (whole === 0) return "–";
  return `${part === 0 || part === whole ? (part / whole) * 100 : Math.min(99, Math.max(1, Math.round((part / whole) * 100)))}%`;
}

const TIME_UNITS = [
  ["d", 86_400n],
  ["h", 3_600n],
  ["m", 60n],
  ["s", 1n],
] as const;

/** `6d 2h 1s`, exactly. */
export function duration(seconds: bigint): string {
  const parts = [];
  let rest = seconds;
  for (const [unit, size] of TIME_UNITS) {
    if (rest >= size) parts.push(`${rest / size}${unit}`);
    rest %= size;
  }
  return parts.join(" ") || "0s";
}

/** In ether when that is the shorter way to say it exactly. */
export function amount(wei: string): string {
  if (!/^\d+$/.test(wei)) return `${wei} wei`;
  const padded = wei.padStart(19, "0");
  const fraction = padded.slice(-18).replace(/0+$/, "");
  return fraction.length > 6 ? `${wei} wei` : `${padded.slice(0, -18)}${fraction && `.${fraction}`} ether`;
}

function isSet(number: string | undefined): number is string {
  return number !== undefined && number !== "0";
}

/** `from alice`, `with 1 ether`, `after 6d and 2 blocks`. */
export function circumstances({ sender, value, seconds, blocks, gasPrice }: ExplainedStep): string[] {
  const waits = [];
  if (isSet(seconds)) waits.push(/^\d+$/.test(seconds) ? duration(BigInt(seconds)) : `${seconds} seconds`);
  if (isSet(blocks)) waits.push(`${grouped(blocks)} ${blocks === "1" ? "block" : "blocks"}`);
  const parts = [];
  if (sender) parts.push(`from ${shortAddresses(sender)}`);
  if (isSet(value)) parts.push(`with ${amount(value)}`);
  if (isSet(gasPrice)) parts.push(`at a gas price of ${grouped(gasPrice)} wei`);
  if (waits.length > 0) parts.push(`after ${waits.join(" and ")}`);
  return parts;
}

/** Echidna's and Medusa's senders are small numbers, and are known as such: `0x10000`. */
export function shortAddresses(text: string): string {
  return text.replace(/^0x0{24,39}(?=[0-9a-fA-F]+$)/, "0x");
}

/** A command line that a POSIX shell splits into these words. */
export function commandLine(words: readonly string[]): string {
  const isPlain = (word: string): boolean => /^[\w@%+=:,./-]+$/.test(word) || word === RPC_URL_PLACEHOLDER;
  // A variable's name stays outside the quotes, or the shell would not take the word for an assignment.
  const quoted = (word: string): string =>
    word.replace(/^([A-Z_]+=)?(.*)$/s, (_, name = "", rest) => `${name}'${rest.replaceAll("'", "'\\''")}'`);
  return words.map((word) => (isPlain(word) ? word : quoted(word))).join(" ");
}

/** Stands for a fork's URL in printed commands, since the real one may hold a key. */
export const RPC_URL_PLACEHOLDER = '"$RPC_URL"';
