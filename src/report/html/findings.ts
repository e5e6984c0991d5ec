import type { SourcePlace, StateChange, TraceNode } from "../../chain/trace.ts";
import type { ExplainedStep } from "../../targets/subject.ts";
import { descriptionOf, type Evidence, type Finding, type Optimum, type Run } from "../model.ts";
import { circumstances, clip, commandLine, counted, grouped } from "../text.ts";
import { callTags, differenceOf, ownerOf, revertOf } from "../trace-lines.ts";
import { badge, type Content, html, type Markup, table } from "./markup.ts";
import { excerptView, type SourceLinks } from "./sources.ts";

/** Of one call tree. A browser's parser gives up at 512 levels, and a reader sooner. */
const MAX_DEPTH = 64;
const MAX_NODES = 1_000;
const MAX_TEXT = 2_000;

function placeView(place: SourcePlace, links: SourceLinks): Markup {
  return html`<div class="place">${links(place.path, place.line)} <code>${clip(place.text.trim(), 300)}</code></div>`;
}

function traceView(root: TraceNode, links: SourceLinks): Markup {
  let room = MAX_NODES;
  const view = (node: TraceNode, depth: number): Markup => {
    room--;
    const text = clip(node.text, MAX_TEXT);
    if (node.type !== "call") {
      return html`<div class="node"><span class="log">${node.type === "event" ? "emit" : "console.log"}</span> ${text}</div>`;
    }
    const result = clip(node.result, MAX_TEXT);
    const outcome = node.succeeded
      ? result && html`<span class="returned">→ ${result}</span>`
      : html`<span class="bad">✗ ${result}</span>`;
    const line = html`${text} ${callTags(node).map((tag) => html`<span class="tag">${tag}</span> `)}${outcome}`;
    const place = !node.succeeded && node.place && placeView(node.place, links);
    if (node.children.length === 0 && !place) return html`<div class="node">${line}</div>`;

    const children: Content[] = [];
    for (const child of node.children) {
      // The path to a failure is always shown.
      const failed = child.type === "call" && !child.succeeded && child === node.children.at(-1);
      if (depth < MAX_DEPTH && (room > 0 || failed)) children.push(view(child, depth + 1));
    }
    const leftOut = node.children.length - children.length;
    const more = leftOut > 0 && html`<div class="node muted">${grouped(leftOut)} more, which cupel replay shows</div>`;
    const open = (depth < 2 || !node.succeeded) && "open";
    return html`<details class="node" ${open}><summary>${line}</summary>${children}${more}${place}</details>`;
  };
  return html`<div class="trace">${view(root, 0)}</div>`;
}

function changesView(changes: readonly StateChange[]): Markup {
  const rows = changes.slice(0, MAX_NODES).map((change) => {
    const [before, after] = [change.before, change.after].map((value) => clip(value, MAX_TEXT));
    const difference = differenceOf(change);
    return html`<tr><td><span class="muted">${ownerOf(change)}</span>${change.variable}</td><td>${before}</td><td>${after} ${difference && html`<span class="muted">(${difference})</span>`}</td></tr>`;
  });
  const more =
    changes.length > rows.length && html`<tr><td colspan="3">${grouped(changes.length - rows.length)} more</td></tr>`;
  return table(["Changed", "Before", "After"], [rows, more], "changes");
}

function stepView(step: ExplainedStep, isOpen: boolean, links: SourceLinks): Markup {
  const notes = [...circumstances(step), ...(revertOf(step) === undefined ? [] : ["reverts"])];
  const head = html`<code>${clip(step.text, MAX_TEXT)}</code> <span class="muted">${notes.join(", ")}</span>`;
  const body = [
    step.traces.map((trace) => traceView(trace, links)),
    step.changes.length > 0 && changesView(step.changes),
  ];
  return html`<li><details class="step" ${isOpen && "open"}><summary>${head}</summary>${body}</details></li>`;
}

function sequenceView({ steps, check }: Evidence, links: SourceLinks): Markup {
  const items = steps.map((step, index) => stepView(step, steps.length <= 6 || index === steps.length - 1, links));
  return html`${steps.length > 0 ? html`<ol class="steps">${items}</ol>` : html`<p>No call is needed: this is the state after set-up.</p>`}
${check && html`<h4>The check</h4>${traceView(check, links)}`}`;
}

export function findingView(run: Run, finding: Finding, index: number, links: SourceLinks): Markup {
  const evidence = run.evidence.get(finding);
  const { place } = finding;
  const source = place && run.coverage?.sources[place.path];
  const about = descriptionOf(run.report, finding);
  const commands = [
    finding.file && ["Replay these calls", commandLine(["cupel", "replay", finding.file, ...run.replayFlags])],
    finding.repeat && ["Repeat the search", finding.repeat],
  ].map((entry) => entry && html`<dt>${entry[0]}</dt><dd><code class="command">${entry[1]}</code></dd>`);
  const facts = [
    finding.target,
    counted(finding.sequence.length, "call"),
    `seed ${finding.seed}`,
    `iteration ${grouped(finding.iteration)}`,
  ];
  return html`<article class="card finding" id="finding-${index + 1}">
<h3><span class="number">${index + 1}</span> <code>${finding.name}</code> ${finding.regression && html`<span class="badge">${finding.regression}</span>`}</h3>
<p class="muted">${facts.join(" · ")}</p>
${about && html`<p>${about}</p>`}
<p class="message">${clip(finding.message, 10_000)}</p>
${place && (source ? html`<div class="place">${links(place.path, place.line)}</div>${excerptView(source, place.line)}` : placeView(place, links))}
<h4>Calls</h4>${evidence && sequenceView(evidence, links)}
<dl class="commands">${commands}</dl></article>`;
}

export function optimumView(run: Run, optimum: Optimum, links: SourceLinks): Markup {
  const evidence = run.evidence.get(optimum);
  return html`<article class="card"><h3><code>${optimum.name}</code> reached ${optimum.value}</h3>
<p class="muted">${optimum.target}</p>${evidence && sequenceView(evidence, links)}</article>`;
}

export function regressionsView({ report }: Run): Markup {
  const rows = report.regressions.map(
    ({ id, name, status, message }) =>
      html`<tr><td class="name">${id}</td><td>${badge(status)}</td><td><code>${name}</code></td><td>${message && clip(message, MAX_TEXT)}</td></tr>`,
  );
  return table(["Case", "Result", "Failure", "Details"], rows);
}
