/** One page that needs no other file and runs no script. */

import { basename } from "node:path";
import type { Problem, Run } from "../model.ts";
import { clip, grouped, percent, printableLines } from "../text.ts";
import { verdictOf } from "../verdict.ts";
import { growthChart } from "./chart.ts";
import { findingView, optimumView, regressionsView } from "./findings.ts";
import { type Content, html, Markup } from "./markup.ts";
import { blockedView, filesView, lineCounts, sourceLinks, sourcesView } from "./sources.ts";
import { STYLESHEET } from "./stylesheet.ts";
import { handlersView, propertiesView, targetsView } from "./tested.ts";

function tile(figure: string, label: string, kind: string = ""): Markup {
  return html`<div class="card tile ${kind}"><strong>${figure}</strong><span>${label}</span></div>`;
}

function tiles({ report, coverage }: Run): Markup {
  const { findings, properties, calls } = report;
  const held = properties.filter(({ status }) => status === "held").length;
  const { ran, undone, missed } = lineCounts(coverage?.files ?? []);
  return html`<div class="tiles">${[
    tile(grouped(findings.length), findings.length === 1 ? "finding" : "findings", report.status),
    properties.length > 0 && tile(`${grouped(held)} of ${grouped(properties.length)}`, "properties held"),
    tile(grouped(calls), "calls"),
    ran + undone + missed > 0 && tile(percent(ran + undone, ran + undone + missed), "of lines reached"),
  ]}</div>`;
}

function problemView(kind: "error" | "warning", { target, message }: Problem): Markup {
  const lines = printableLines(message).map((line) => html`${line}\n`);
  return html`<div class="problem ${kind}"><b>${kind === "error" ? "Error" : "Warning"}${target && ` in ${target}`}</b><pre>${lines}</pre></div>`;
}

function findingsIndex({ report }: Run): Content {
  const items = report.findings.map(
    ({ name, message }, index) =>
      html`<li><a href="#finding-${index + 1}"><code>${name}</code></a> <span class="muted">${clip(message, 160)}</span></li>`,
  );
  return items.length > 1 && html`<ol class="index">${items}</ol>`;
}

function methodView(run: Run): Markup {
  const fork = run.report.forkBlock && html`<li>The chain was forked at block ${grouped(run.report.forkBlock)}.</li>`;
  return html`${targetsView(run.report)}<ul class="muted">${run.notices.map((notice) => html`<li>${notice}</li>`)}${fork}
<li>The same sources, settings, seed and starting corpus give the same result on any machine. Commands are run from the project's root.</li>
${run.coverage && html`<li>Source coverage comes from replaying the sequences that the search kept, so its counts are not those of the whole run.</li>`}</ul>`;
}

export function htmlReport(run: Run): string {
  const { report } = run;
  const coverage = run.coverage?.files.length ? run.coverage : undefined;
  const links = sourceLinks(coverage);
  const chart = growthChart(run);
  const candidates: Record<string, Content> = {
    Findings: report.findings.length > 0 && [
      findingsIndex(run),
      report.findings.map((finding, index) => findingView(run, finding, index, links)),
    ],
    Warnings: report.warnings.length > 0 && report.warnings.map((warning) => problemView("warning", warning)),
    Optima: report.optima.length > 0 && report.optima.map((optimum) => optimumView(run, optimum, links)),
    Properties: report.properties.length > 0 && propertiesView(report),
    Regressions: report.regressions.length > 0 && regressionsView(run),
    Handlers: report.handlers.length > 0 && handlersView(report),
    Coverage: (chart || coverage) && [chart, coverage && [filesView(coverage), blockedView(coverage)]],
    Sources: coverage && sourcesView(coverage),
    Method: report.targets.length > 0 && methodView(run),
  };
  const sections = Object.entries(candidates).filter(([, content]) => content);
  const title = report.targets.length === 1 ? report.targets[0].name : basename(run.root);
  const { headline, details } = verdictOf(report);

  return html`<!doctype html>
<html lang="en"><head><meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>${title}: fuzzing report</title><style>${new Markup(STYLESHEET)}</style></head>
<body><header><p class="kicker">Fuzzing report</p><h1>${title}</h1>
<p class="verdict"><b class="${report.status}">${headline}.</b> ${details}</p>${tiles(run)}
${report.errors.map((error) => problemView("error", error))}</header>
<nav>${sections.map(([name]) => html`<a href="#${name.toLowerCase()}">${name}</a>`)}</nav>
<main>${sections.map(([name, content]) => html`<section id="${name.toLowerCase()}"><h2>${name}</h2>${content}</section>\n`)}</main>
<footer>Made by Cupel.</footer></body></html>
`.source;
}
