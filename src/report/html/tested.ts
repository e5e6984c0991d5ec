/** What was tested, and how hard: targets, properties and handlers. */

import { type HandlerReport, isDead, type Report, revertsOf, usualReverts } from "../model.ts";
import { distinguishable } from "../readable.ts";
import { FEW, strengthOf, type Weakness } from "../strength.ts";
import { clip, counted, grouped, percent, shortAddresses } from "../text.ts";
import { badge, bar, type Content, code, html, legend, type Markup, table, wrapping } from "./markup.ts";
import type { SourceLinks } from "./sources.ts";

const MAX_CALLERS = 10;
const ROOMY_UP_TO_CALLERS = 4;
const MAX_CALLER_LENGTH = 14;
const MAX_ERRORS = 4;

type Outcomes = HandlerReport["callers"][string];

export function targetsView({ targets }: Report): Markup {
  const rows = targets.map(
    ({ name, status, reason, calls, iterations, edges, seed }) =>
      html`<tr><td>${code(name)}</td><td class="result">${badge(status)} ${reason && wrapping(reason)}</td>${[calls, iterations, edges].map((count) => html`<td class="n">${grouped(count)}</td>`)}<td class="n seed">${wrapping(seed)}</td></tr>`,
  );
  return table(["Target", "Result", "#Calls", "#Sequences", "#Edges", "#Seed"], rows);
}

/** The result comes straight after the name, so that nothing can push it out of sight. */
export function propertiesView({ properties, findings, targets }: Report): Markup {
  const showsTarget = targets.length > 1;
  const showsAbout = properties.some(({ description }) => description);
  const rows = properties.map(({ name, target, status, description, checks }) => {
    const finding = findings.findIndex((found) => found.target === target && found.name === name) + 1;
    const label = finding > 0 ? html`<a href="#finding-${finding}">${code(name)}</a>` : code(name);
    return html`<tr><td>${label}</td><td class="result">${badge(status)}</td><td class="n ${status === "held" && checks < FEW && "weak"}">${grouped(checks)}</td>${showsTarget && html`<td>${wrapping(target)}</td>`}${showsAbout && html`<td class="prose">${description && wrapping(description)}</td>`}</tr>`;
  });
  const headings = [
    "Property",
    "Result",
    "#Checks",
    ...(showsTarget ? ["Target"] : []),
    ...(showsAbout ? ["Condition"] : []),
  ];
  return html`<p class="muted">A property held if every check of it passed, which is evidence and not proof. One that is unreached was never checked.</p>
${table(headings, rows)}`;
}

/** What stands at the top of the page, so that a clean run is not taken for more than it is. */
export function strengthView(report: Report): Content {
  const { properties, handlers, more } = strengthOf(report);
  const column = (heading: string, items: readonly Weakness[], left: number): Content => {
    const rows = items.map(
      ({ name, target, figure, isWeak }) =>
        html`<li>${code(name)}${report.targets.length > 1 && html` <span class="muted">in ${wrapping(target)}</span>`} <span class="${isWeak ? "weak" : "muted"}">${figure}</span></li>`,
    );
    const rest = left > 0 && html`<li class="weak">and ${grouped(left)} more</li>`;
    return items.length > 0 && html`<div><h4>${heading}</h4><ul>${rows}${rest}</ul></div>`;
  };
  if (properties.length + handlers.length === 0) return undefined;
  return html`<div class="card strength">${column("Least checked properties", properties, more.properties)}${column("Weakest handlers", handlers, more.handlers)}</div>`;
}

function outcomesCell(outcomes: Outcomes | undefined): Markup {
  const { successes = 0, reverts = 0, skips = 0 } = outcomes ?? {};
  const calls = successes + reverts + skips;
  if (calls === 0) return html`<td class="outcomes muted none">–</td>`;
  const title = `${grouped(successes)} succeeded, ${grouped(reverts)} reverted, ${grouped(skips)} skipped`;
  return html`<td class="outcomes" title="${title}">${bar({ ran: successes, undone: reverts, idle: skips })}<small><span>${percent(successes, calls)} of </span>${grouped(calls)}</small></td>`;
}

function sum(all: readonly Outcomes[]): Outcomes {
  const total = (key: keyof Outcomes): number => all.reduce((count, outcomes) => count + outcomes[key], 0);
  return { successes: total("successes"), reverts: total("reverts"), skips: total("skips") };
}

function refusalsRow(handler: HandlerReport, columns: number, links: SourceLinks): Content {
  const guards = handler.guards ?? [];
  const errors = usualReverts(handler).filter(([error]) => !guards.some(({ name }) => name === error));
  const { stoppedAt } = handler;
  const shown = distinguishable(
    errors.slice(0, MAX_ERRORS).map(([error]) => error),
    160,
  );
  const notes = [
    stoppedAt &&
      html`<li class="stop">Stopped at ${links(stoppedAt.path, stoppedAt.line)} ${code(clip(stoppedAt.text, 200))}</li>`,
    guards.map(
      ({ name, reached }) => html`<li>${code(name)} ${reached > 0 ? `× ${grouped(reached)}` : badge("unreached")}</li>`,
    ),
    shown.map((error, index) => html`<li>${code(error)} × ${grouped(errors[index][1])}</li>`),
    errors.length > MAX_ERRORS && html`<li>${counted(errors.length - MAX_ERRORS, "more error")}</li>`,
  ];
  const isEmpty = errors.length === 0 && guards.length === 0;
  return !isEmpty && html`<tr class="refusals"><td colspan="${columns}"><ul>${notes}</ul></td></tr>`;
}

function matrixView(handlers: readonly HandlerReport[], links: SourceLinks): Markup {
  const everyone = [...new Set(handlers.flatMap(({ callers }) => Object.keys(callers)))];
  const named = everyone.length > MAX_CALLERS ? everyone.slice(0, MAX_CALLERS - 1) : everyone;
  const hasOthers = named.length < everyone.length;
  const names = named.map(shortAddresses);
  const labels = distinguishable(names, MAX_CALLER_LENGTH);
  const headings = ["Handler", "All callers", ...labels, ...(hasOthers ? ["Others"] : [])];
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
      : handler.changesNothing
        ? html` <span class="badge unreached">changed nothing</span>`
        : handler.mustRevert && html` <span class="badge">must revert</span>`;
    return html`<tr><td>${code(handler.name)}${note}</td>${cells.map(outcomesCell)}</tr>${refusalsRow(handler, headings.length, links)}`;
  });
  const shortened = names.flatMap((name, index) =>
    labels[index] === name ? [] : [html`<li>${labels[index]} is ${code(name)}</li>`],
  );
  return html`${table(headings, rows, `stack matrix ${named.length > ROOMY_UP_TO_CALLERS ? "tight" : ""}`)}
${shortened.length > 0 && html`<ul class="muted callers">${shortened}</ul>`}`;
}

export function handlersView({ handlers, targets }: Report, links: SourceLinks): Markup {
  const groups = targets.map(({ name }) => ({ name, own: handlers.filter(({ target }) => target === name) }));
  // Stateless tests have one handler each, and share a table.
  const lone = groups.filter(({ own }) => own.length === 1).flatMap(({ own }) => own);
  const matrices = groups
    .filter(({ own }) => own.length > 1)
    .map(({ name, own }) => html`${targets.length > 1 && html`<h3>${wrapping(name)}</h3>`}${matrixView(own, links)}`);
  return html`<p class="muted">Each cell shows how a caller's calls ended, and how many there were. Under a handler are its guards, in order, and the other errors that it reverted with.</p>
${legend({ ran: "succeeded", undone: "reverted", idle: "skipped" })}${matrices}
${lone.length > 0 && html`${matrices.length > 0 && html`<h3>Targets with one handler</h3>`}${matrixView(lone, links)}`}`;
}
