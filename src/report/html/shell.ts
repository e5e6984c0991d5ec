/** What every command's page has: one file that needs no other and runs no script. */

import type { Problem } from "../model.ts";
import { printableLines } from "../text.ts";
import { type Content, html, Markup, wrapping } from "./markup.ts";
import { STYLESHEET } from "./stylesheet.ts";

export interface Page {
  /** As in "Fuzzing report". */
  kind: string;
  title: string;
  status: "passed" | "failed" | "error" | "neutral";
  headline: string;
  details: string;
  tiles: Content;
  errors: readonly Problem[];
  /** It stands under the tiles, before any section. */
  lead?: Content;
  /** By heading. One with no content is left out. */
  sections: Record<string, Content>;
}

export function tile(figure: string, label: string, kind: string = ""): Markup {
  return html`<div class="card tile ${kind}"><strong>${figure}</strong><span>${label}</span></div>`;
}

export function problemView(kind: "error" | "warning", { target, message }: Problem): Markup {
  const lines = printableLines(message).map((line) => html`${line}\n`);
  return html`<div class="problem ${kind}"><b>${kind === "error" ? "Error" : "Warning"}${target && ` in ${target}`}</b><pre>${lines}</pre></div>`;
}

export function pageText({ kind, title, status, headline, details, tiles, errors, lead, sections }: Page): string {
  const shown = Object.entries(sections)
    .filter(([, content]) => content)
    .map(([name, content]) => ({ name, content, id: name.toLowerCase().replaceAll(" ", "-") }));
  return html`<!doctype html>
<html lang="en"><head><meta charset="utf-8">
<meta name="generator" content="Cupel">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>${title}: ${kind.toLowerCase()}</title><style>${new Markup(STYLESHEET)}</style></head>
<body><header><p class="kicker">${kind}</p><h1>${wrapping(title)}</h1>
<p class="verdict"><b class="${status}">${headline}.</b> ${details}</p><div class="tiles">${tiles}</div>
${errors.map((error) => problemView("error", error))}${lead}</header>
<nav>${shown.map(({ name, id }) => html`<a href="#${id}">${name}</a>`)}</nav>
<main>${shown.map(({ name, id, content }) => html`<section id="${id}"><h2>${name}</h2>${content}</section>\n`)}</main>
<footer>Made by Cupel.</footer></body></html>
`.source;
}
