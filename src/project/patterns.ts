/** Globs and regular expressions as Foundry's config writes them. */

import { InputError } from "../support/errors.ts";
import { load } from "../support/lazy.ts";

/** In Foundry's globs, a star also matches slashes. */
export function globMatcher(globs: readonly string[]): (path: string) => boolean {
  if (!globs.some(Boolean)) return () => false;
  const picomatch: typeof import("picomatch") = load("picomatch");
  const matches = picomatch(globs.filter(Boolean), { bash: true, dot: true });
  return (path) => matches(path) || matches(`./${path}`);
}

const ASCII_CLASSES: Record<string, string> = {
  alnum: "0-9A-Za-z",
  alpha: "A-Za-z",
  digit: "0-9",
  lower: "a-z",
  upper: "A-Z",
  word: "\\w",
  xdigit: "0-9A-Fa-f",
  space: "\\s",
};
const PIECE =
  /\\[pP]\{[^}]*\}|\\x(?:\{\w+\}|\w\w)|\\.|\[\^?\]?(?:\[:\w+:\]|\\.|[^\]])*\]|\(\?P?<\w+>|\(\?[a-zA-Z-]*[:)]|./gs;

/**
 * A pattern of Rust's regex crate, for names of tests and contracts. There `(?i)` holds to the end of its group, which
 * Node 20 cannot express, so the letters that it covers are spelled in both cases. `place` names it in errors.
 */
export function rustPattern(source: string, place: string): RegExp {
  const groups = [{ anyCase: false, spaced: false }];
  const translate = (piece: string): string => {
    const flags = /^\(\?([a-zA-Z]*)(?:-([a-zA-Z]*))?([:)])$/.exec(piece);
    if (piece[0] === "(" && flags?.[3] !== ")") groups.push({ ...groups[groups.length - 1] });
    else if (piece === ")" && groups.length > 1) groups.pop();
    const group = groups[groups.length - 1];
    if (flags) {
      const [, on, off = "", end] = flags;
      group.anyCase = (group.anyCase || on.includes("i")) && !off.includes("i");
      group.spaced = (group.spaced || on.includes("x")) && !off.includes("x");
      return end === ":" ? "(?:" : "";
    }
    if (piece.startsWith("(?")) return "(";
    if (piece === "\\A" || piece === "\\z") return piece === "\\A" ? "^" : "$";
    if (group.spaced && /^\s$/.test(piece)) return "";
    const plain = piece.replace(/\[:(\w+):\]/g, (all, name: string) => ASCII_CLASSES[name] ?? all);
    return group.anyCase && /^[A-Za-z[]/.test(piece) ? inBothCases(plain) : plain;
  };
  try {
    return new RegExp(source.replace(PIECE, translate));
  } catch {
    throw new InputError(`${place} is not a regular expression: ${source}`);
  }
}

/** A letter or a class, as a class of the printable characters that it matches in any case. */
function inBothCases(piece: string): string {
  const pattern = new RegExp(piece, "i");
  const codes = Array.from({ length: 0x7f - 0x20 }, (_, index) => index + 0x20);
  const matching = codes.filter((code) => pattern.test(String.fromCharCode(code)));
  return `[${matching.map((code) => `\\x${code.toString(16)}`).join("")}]`;
}
