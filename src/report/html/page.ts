/** The page of a command that searches for findings. */

import { basename } from "node:path";
import { describeBlockChoice } from "../../support/block-choice.ts";
import type { Run } from "../model.ts";
import { grouped, percent } from "../text.ts";
import { verdictOf } from "../verdict.ts";
import { accessView, unreachedView } from "./access.ts";
import { growthChart } from "./chart.ts";
import { findingsView, optimumView, regressionsView } from "./findings.ts";
import { type Content, html, type Markup } from "./markup.ts";
import { pageText, problemView, tile } from "./shell.ts";
import { blockedView, filesView, lineCounts, sourceLinks, sourcesView } from "./sources.ts";
import { handlersView, propertiesView, strengthView, targetsView } from "./tested.ts";

function tiles({ report, coverage }: Run): Content {
  const { findings, leads, access, unreached = [], properties, calls } = report;
  const held = properties.filter(({ status }) => status === "held").length;
  const { ran, undone, missed } = lineCounts(coverage?.files ?? []);
  const outOf = (part: number, whole: number): string => `${grouped(part)} of ${grouped(whole)}`;
  return [
    tile(grouped(findings.length), findings.length === 1 ? "finding" : "findings", report.status),
    leads && tile(grouped(leads.length), leads.length === 1 ? "lead" : "leads"),
    access
      ? tile(outOf(access.length - unreached.length, access.length), "functions reached")
      : properties.length > 0 && tile(outOf(held, properties.length), "properties held"),
    tile(grouped(calls), "calls"),
    ran + undone + missed > 0 && tile(percent(ran + undone, ran + undone + missed), "of lines reached"),
  ];
}

function methodView(run: Run): Markup {
  const fork =
    run.report.forkBlock && html`<li>The chain was forked at ${describeBlockChoice(run.report.forkBlock)}.</li>`;
  return html`${targetsView(run.report)}<ul class="muted">${run.notices.map((notice) => html`<li>${notice}</li>`)}${fork}
<li>The same sources, settings, seed and starting corpus give the same result on any machine. Commands are run from the project's root.</li>
${run.coverage && html`<li>Source coverage comes from replaying the sequences that the search kept, so its counts are not those of the whole run.</li>`}</ul>`;
}

/** `kind` is as in "Fuzzing report". */
export function htmlReport(run: Run, kind: string): string {
  const { report } = run;
  const { access, leads = [] } = report;
  const coverage = run.coverage?.files.length ? run.coverage : undefined;
  const links = sourceLinks(coverage);
  const chart = growthChart(run);
  return pageText({
    kind,
    title: report.targets.length === 1 && !access ? report.targets[0].name : basename(run.root),
    status: report.status,
    ...verdictOf(report),
    tiles: tiles(run),
    errors: report.errors,
    lead: access ? unreachedView(report) : strengthView(report),
    sections: {
      Findings: findingsView(run, report.findings, "finding", links),
      Leads: leads.length > 0 && [
        html`<p class="muted">A lead is an anomaly for a person to judge. It fails no run.</p>`,
        findingsView(run, leads, "lead", links),
      ],
      Warnings: report.warnings.length > 0 && report.warnings.map((warning) => problemView("warning", warning)),
      Access: access && access.length > 0 && accessView(access),
      Optima: report.optima.length > 0 && report.optima.map((optimum) => optimumView(run, optimum, links)),
      Properties: report.properties.length > 0 && propertiesView(report),
      Regressions: report.regressions.length > 0 && regressionsView(run),
      Handlers: report.handlers.length > 0 && handlersView(report, links),
      Coverage: (chart || coverage) && [chart, coverage && [filesView(coverage), blockedView(coverage)]],
      Sources: coverage && sourcesView(coverage),
      Method: report.targets.length > 0 && methodView(run),
    },
  });
}
