/** A template tag that escapes everything put into it, so that no call site can forget to. */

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

/** A heading that starts with `#` is that of a column of numbers. */
export function table(headings: readonly string[], rows: Content, className: string = ""): Markup {
  const cells = headings.map((text) =>
    text.startsWith("#") ? html`<th class="n">${text.slice(1)}</th>` : html`<th>${text}</th>`,
  );
  return html`<div class="scroll"><table class="${className}"><thead><tr>${cells}</tr></thead><tbody>${rows}</tbody></table></div>`;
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
