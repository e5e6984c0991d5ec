import { styleText } from "node:util";

export type Style = "bold" | "dim" | "red" | "green" | "yellow" | "cyan" | "magenta";

/** Styles text that is already printable. */
export type Paint = (style: Style | Style[], text: string) => string;

export const plain: Paint = (_style, text) => text;

/** Colours only where the stream is a terminal that wants them; `NO_COLOR` and `FORCE_COLOR` apply. */
export function paintFor(stream: NodeJS.WriteStream): Paint {
  // Asked once, with one style: Node 20 ignores the stream when it is given several.
  if (styleText("red", "?", { stream }) === "?") return plain;
  return (style, text) => text && styleText(style, text, { validateStream: false });
}
