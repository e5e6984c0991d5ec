/** Users' text (revert strings, labels, names) must stay text wherever it is shown. */

const NAMED_ESCAPES: Record<string, string> = { "\n": "\\n", "\r": "\\r", "\t": "\\t" };

/** Besides controls: what reorders or hides text, lone surrogates, and the two code points that XML forbids. */
export const UNPRINTABLE = /[\p{Cc}\p{Cs}\p{Zl}\p{Zp}\p{Bidi_Control}\u200b\ufeff\ufffe\uffff]/gu;

/** One line in which control characters have become escapes. */
export function printable(text: string): string {
  return text.replace(UNPRINTABLE, (character) => {
    const code = character.charCodeAt(0);
    const hex = code.toString(16);
    return NAMED_ESCAPES[character] ?? (code < 0x100 ? `\\x${hex.padStart(2, "0")}` : `\\u${hex.padStart(4, "0")}`);
  });
}

/** A one-line comment. The compiler reads a licence even out of a comment, and refuses a second one. */
export function solidityComment(text: string): string {
  return `// ${printable(text).replaceAll("SPDX-License-Identifier", "SPDX License Identifier")}`;
}

/** A string literal that every version of the compiler reads as these bytes. */
export function solidityString(text: string): string {
  const escaped = text.replace(/["\\]/g, "\\$&");
  return `"${escaped.replace(/[^ -~]+/g, (run) => Buffer.from(run).toString("hex").replace(/../g, "\\x$&"))}"`;
}
