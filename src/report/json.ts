import { UNPRINTABLE } from "../support/printable.ts";

/** Escapes what `JSON.stringify` leaves as it is and a terminal would obey. */
export function jsonText(document: object): string {
  const escaped = (character: string): string =>
    character === "\n" ? character : `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
  return `${JSON.stringify(document, null, 2).replace(UNPRINTABLE, escaped)}\n`;
}
