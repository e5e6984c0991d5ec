/** What was tested, and how hard: targets, properties and handlers. */

import { type HandlerReport, isDead, type Report, revertsOf, usualReverts } from "../model.ts";
import { clip, counted, grouped, percent, shortAddresses } from "../text.ts";
import { badge, bar, type Content, html, legend, type Markup, table } from "./markup.ts";

const MAX_CALLERS = 10;
const ROOMY_UP_TO_CALLERS = 4;
const MAX_ERRORS = 4;

type Outcomes = HandlerReport["callers"][string];

export function targetsView({ targets }: Report): Markup {
  const rows = targets.map(
    ({ name, status, reason, calls, iterations, edges, seed }) =>
      html`<tr><td><code>${name}</code></td><td>${badge(status)} ${reason}</td>${[calls, iterations, edges].map((count) => html`<td class="n">${grouped(count)}</td>`)}<td class="n">${seed}</td></tr>`,
  );
  return table(["Target", "Result", "#Calls", "#Sequences", "#Edges", "#Seed"], rows);
}

export function propertiesView({ properties, findings, targets }: Report): Markup {
  const showsTarget = targets.length > 1;
  const showsAbout = properties.some(({ description }) => description);
  const rows = properties.map(({ name, target, status, description, checks }) => {
    const finding = findings.findIndex((found) => found.target === target && found.name === name) + 1;
    const label =
      finding > 0 ? html`<a href="#finding-${finding}"><code>${name}</code></a>` : html`<code>${name}</code>`;
    return html`<tr><td class="${showsAbout && "name"}">${label}</td>${showsAbout && html`<td>${description}</td>`}${showsTarget && html`<td>${target}</td>`}<td>${badge(status)}</td><td class="n">${grouped(checks)}</td></tr>`;
  });
  const headings = [
    "Property",
    ...(showsAbout ? ["Condition"] : []),
    ...(showsTarget ? ["Target"] : []),
    "Result",
    "#Checks",
  ];
  return html`<p class="muted">A property held if every check of it passed, which is evidence and not proof. One that is unreached was never checked.</p>
${table(headings, rows)}`;
}

function outcomesCell(outcomes: Outcomes | undefined): Markup {
  const { successes = 0, reverts = 0, skips = 0 } = outcomes ?? {};
  const calls = successes + reverts + skips;
  if (calls === 0) return html`<td class="outcomes muted">–</td>`;
  const title = `${grouped(successes)} succeeded, ${grouped(reverts)} reverted, ${grouped(skips)} skipped`;
  return html`<td class="outcomes" title="${title}">${bar({ ran: successes, undone: reverts, idle: skips })}<small><span>${percent(successes, calls)} of </span>${grouped(calls)}</small></td>`;
}

function sum(all: readonly Outcomes[]): Outcomes {
  const total = (key: keyof Outcomes): number => all.reduce((count, outcomes) => count + outcomes[key], 0);
  return { successes: total("successes"), reverts: total("reverts"), skips: total("skips") };
}

function refusalsRow(handler: HandlerReport, columns: number): Content {
  const guards = handler.guards ?? [];
  const errors = usualReverts(handler).filter(([error]) => !guards.some(({ name }) => name === error));
  const notes = [
    guards.map(
      ({ name, reached }) =>
        html`<li><code>${name}</code> ${reached > 0 ? `× ${grouped(reached)}` : badge("unreached")}</li>`,
    ),
    errors
      .slice(0, MAX_ERRORS)
      .map(([error, count]) => html`<li><code>${clip(error, 160)}</code> × ${grouped(count)}</li>`),
    errors.length > MAX_ERRORS && html`<li>${counted(errors.length - MAX_ERRORS, "more error")}</li>`,
  ];
  const isEmpty = errors.length === 0 && guards.length === 0;
  return !isEmpty && html`<tr class="refusals"><td colspan="${columns}"><ul>${notes}</ul></td></tr>`;
}

function matrixView(handlers: readonly HandlerReport[]): Markup {
  const everyone = [...new Set(handlers.flatMap(({ callers }) => Object.keys(callers)))];
  const named = everyone.length > MAX_CALLERS ? everyone.slice(0, MAX_CALLERS - 1) : everyone;
  const hasOthers = named.length < everyone.length;
  const headings = [
    "Handler",
    "All callers",
    ...named.map((name) => clip(shortAddresses(name), 14)),
    ...(hasOthers ? ["Others"] : []),
  ];
  const rows = handlers.map((handler) => {
    const callers = new Map(Object.entries(handler.callers));
    const others = [...callers].filter(([name]) => !named.includes(name)).map(([, outcomes]) => outcomes);
    const cells = [
      { ...handler, reverts: revertsOf(handler) },
      ...named.map((name) => callers.get(name)),
      ...(hasOthers ? [sum(others)] : []),
    ];
    const note = isDead(handler)
      ? html` <span class="badge unreached">never succeeded</span>`
      : handler.mustRevert && html` <span class="badge">must revert</span>`;
    return html`<tr><td><code>${handler.name}</code>${note}</td>${cells.map(outcomesCell)}</tr>${refusalsRow(handler, headings.length)}`;
  });
  return table(headings, rows, named.length > ROOMY_UP_TO_CALLERS ? "matrix tight" : "matrix");
}

export function handlersView({ handlers, targets }: Report): Markup {
  const groups = targets.map(({ name }) => ({ name, own: handlers.filter(({ target }) => target === name) }));
  // Stateless tests have one handler each, and share a table.
  const lone = groups.filter(({ own }) => own.length === 1).flatMap(({ own }) => own);
  const matrices = groups
    .filter(({ own }) => own.length > 1)
    .map(({ name, own }) => html`${targets.length > 1 && html`<h3>${name}</h3>`}${matrixView(own)}`);
  return html`<p class="muted">Each cell shows how a caller's calls ended, and how many there were. Under a handler are its guards, in order, and the other errors that it reverted with.</p>
${legend({ ran: "succeeded", undone: "reverted", idle: "skipped" })}${matrices}
${lone.length > 0 && html`${matrices.length > 0 && html`<h3>Targets with one handler</h3>`}${matrixView(lone)}`}`;
}
