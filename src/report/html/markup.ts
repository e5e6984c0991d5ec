/** A template tag that escapes everything put into it, so that no call site can forget to. */

import { annotated } from "../readable.ts";
import { printable } from "../text.ts";

export class Markup {
  readonly source: string;
  constructor(source: string) {
    this.source = source;
  }
}

export type Content = Markup | string | number | false | undefined | readonly Content[];

const ENTITIES: Record<string, string> = { "&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;", "'": "&#39;" };

function render(content: Content): string {
  if (content instanceof Markup) return content.source;
  if (content === false || content === undefined) return "";
  if (typeof content === "object") return content.map(render).join("");
  return printable(String(content)).replace(/[&<>"']/g, (character) => ENTITIES[character]);
}

export function html(parts: TemplateStringsArray, ...contents: Content[]): Markup {
  return new Markup(parts.reduce((source, part, index) => source + render(contents[index - 1]) + part));
}

export function badge(status: string): Markup {
  return html`<span class="badge ${status}">${status}</span>`;
}

/** Names shorter than this are never broken. */
const LONG_WORD = /[^\s\d-][^\s-]{21,}/g;
/** A name may break after its punctuation, or else between its words. */
const NAME_PART = /[^_./,(:[]{1,20}[_./,(:[]+|[^_./,(:[]{1,20}(?=[A-Z][a-z]|$)|.{1,16}/gsu;

/** Text in which a long name or number may be broken where that does least harm. */
export function wrapping(text: string): Markup {
  const parts: Content[] = [];
  let from = 0;
  for (const { 0: word, index } of text.matchAll(LONG_WORD)) {
    parts.push(
      text.slice(from, index),
      (word.match(NAME_PART) ?? []).map((part, at) => [at > 0 && html`<wbr>`, part]),
    );
    from = index + word.length;
  }
  return html`${parts}${text.slice(from)}`;
}

export function code(text: string): Markup {
  return html`<code>${wrapping(text)}</code>`;
}

/** Text in which each long number is followed by its short form. The form is not copied with the text. */
export function withNumbers(text: string): Markup {
  return html`${annotated(text).map(({ text, note }) => [wrapping(text), note && html`<small class="about" data-text="${note}"></small>`])}`;
}

/**
 * A heading that starts with `#` is that of a column of numbers. On a phone the rows of a table with the class `stack`
 * become small cards, whose cells take their labels from the variables that are set here.
 */
export function table(headings: readonly string[], rows: Content, className: string = "stack"): Markup {
  const cells = headings.map((text) =>
    text.startsWith("#") ? html`<th class="n">${text.slice(1)}</th>` : html`<th>${text}</th>`,
  );
  const escaped = (text: string): string =>
    printable(text).replace(/[^\w ]/gu, (character) => `\\${character.codePointAt(0)?.toString(16)} `);
  const labels = headings.map((text, index) => `--h${index + 1}:"${escaped(text.replace(/^#/, ""))}"`).join(";");
  const style = className.includes("stack") && html` style="${labels}"`;
  return html`<div class="scroll"><table class="${className}"${style}><thead><tr>${cells}</tr></thead><tbody>${rows}</tbody></table></div>`;
}

/** Parts of a whole, side by side. Each key is a class. */
export function bar(parts: Record<string, number>): Markup {
  const pieces = Object.entries(parts).filter(([, count]) => count > 0);
  return html`<span class="bar">${pieces.map(([kind, count]) => html`<i class="${kind}" style="flex:${count}"></i>`)}</span>`;
}

export function legend(entries: Record<string, string>): Markup {
  const items = Object.entries(entries).map(([kind, text]) => html`<span><i class="${kind}"></i>${text}</span>`);
  return html`<p class="legend">${items}</p>`;
}
