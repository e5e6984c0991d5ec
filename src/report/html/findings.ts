import { basename } from "node:path";
import type { CallTrace, SourcePlace, StateChange, TraceNode } from "../../chain/trace.ts";
import type { Impact } from "../../targets/runtime/failures.ts";
import type { ExplainedStep } from "../../targets/subject.ts";
import { causesOf } from "../causes.ts";
import { descriptionOf, type Evidence, type Finding, type Optimum, type Run } from "../model.ts";
import { contractPlace, distinguishable, impactByAccount, systemCallsOf } from "../readable.ts";
import { circumstances, clip, commandLine, counted, grouped, printableLines } from "../text.ts";
import { callTags, differenceOf, madeNotes, ownerOf, revertOf } from "../trace-lines.ts";
import { badge, type Content, code, html, type Markup, table, withNumbers, wrapping } from "./markup.ts";
import { excerptView, type SourceLinks } from "./sources.ts";

/** Of one call tree. A browser's parser gives up at 512 levels, and a reader sooner. */
const MAX_DEPTH = 64;
const MAX_NODES = 1_000;
const MAX_TEXT = 2_000;
/** More of a message or a call than this is folded or cut, so that what follows it stays in sight. */
const MAX_HEAD = 300;
const MAX_MESSAGE = 20_000;
const OPEN_UP_TO_STEPS = 6;

export function placeView(place: SourcePlace, links: SourceLinks): Markup {
  return html`<div class="place">${links(place.path, place.line)} <code>${clip(place.text.trim(), 300)}</code></div>`;
}

function traceView(root: TraceNode, links: SourceLinks): Markup {
  let room = MAX_NODES;
  const view = (node: TraceNode, depth: number): Markup => {
    room--;
    const text = clip(node.text, MAX_TEXT);
    if (node.type !== "call") {
      return html`<div class="node"><span class="log">${node.type === "event" ? "emit" : "console.log"}</span> ${withNumbers(text)}</div>`;
    }
    const result = clip(node.result, node.succeeded ? MAX_TEXT : MAX_HEAD);
    const outcome = node.succeeded
      ? result && html`<span class="returned">→ ${withNumbers(result)}</span>`
      : html`<span class="bad">✗ ${result}</span>`;
    const line = html`${withNumbers(text)} ${callTags(node).map((tag) => html`<span class="tag">${tag}</span> `)}${outcome}`;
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
    return html`<tr><td><span class="muted">${wrapping(ownerOf(change))}</span><wbr>${wrapping(change.variable)}</td><td>${withNumbers(before)}</td><td>${withNumbers(after)} ${difference && html`<span class="muted">(${difference})</span>`}</td></tr>`;
  });
  const more =
    changes.length > rows.length && html`<tr><td colspan="3">${grouped(changes.length - rows.length)} more</td></tr>`;
  return table(["Changed", "Before", "After"], [rows, more], "stack changes");
}

/** One call that a handler made into the system, with its outcome if it failed. */
function madeView(call: CallTrace, step: ExplainedStep, links: SourceLinks): Markup {
  const { text, declaredAt } = call;
  const notes = madeNotes(call, step);
  return html`<span class="made">↳ <code>${withNumbers(clip(text, MAX_HEAD))}</code> ${notes.join(", ")} ${declaredAt && links(declaredAt.path, declaredAt.line)}</span>`;
}

function stepView(step: ExplainedStep, target: string, isOpen: boolean, links: SourceLinks): Markup {
  const notes = [...circumstances(step), ...(revertOf(step) === undefined ? [] : ["reverts"])];
  const { calls, more } = systemCallsOf(step, target);
  const made = [
    calls.map((call) => madeView(call, step, links)),
    more > 0 && html`<span class="made">and ${more} more</span>`,
  ];
  const head = html`<code>${withNumbers(clip(step.text, MAX_TEXT))}</code> <span class="muted">${notes.join(", ")}</span>${made}`;
  const body = [
    step.traces.map((trace) => traceView(trace, links)),
    step.changes.length > 0 && changesView(step.changes),
  ];
  return html`<li><details class="step" ${isOpen && "open"}><summary>${head}</summary>${body}</details></li>`;
}

export function sequenceView({ steps, check, target = "" }: Evidence, links: SourceLinks): Markup {
  const items = steps.map((step, index) =>
    stepView(step, target, steps.length <= OPEN_UP_TO_STEPS || index === steps.length - 1, links),
  );
  return html`${steps.length > 0 ? html`<ol class="steps">${items}</ol>` : html`<p>No call is needed: this is the state after set-up.</p>`}
${check && html`<h4>The check</h4>${traceView(check, links)}`}`;
}

/** Calls that have no trace. */
export function callsView(sequence: readonly { text: string }[]): Markup {
  return html`<ol class="steps">${sequence.map(({ text }) => html`<li><code>${withNumbers(clip(text, MAX_TEXT))}</code></li>`)}</ol>`;
}

export function messageView(message: string): Markup {
  const rest =
    message.length > MAX_HEAD &&
    html`<details class="more"><summary>The whole message, of ${counted(message.length, "character")}</summary><pre>${clip(message, MAX_MESSAGE)}</pre></details>`;
  return html`<p class="message">${withNumbers(clip(message, MAX_HEAD))}</p>${rest}`;
}

function impactView(impact: readonly Impact[]): Markup {
  const rows = impactByAccount(impact).map(
    ([account, changes]) =>
      html`<dt>${code(account)}</dt><dd>${changes.map(({ amount, text }) => html`<span class="${amount.startsWith("-") ? "loss" : "gain"}" title="${amount}">${text}</span>`)}</dd>`,
  );
  return html`<h4>Impact</h4><dl class="impact">${rows}</dl>`;
}

function sourceView(run: Run, place: SourcePlace, links: SourceLinks): Markup {
  const source = run.coverage?.sources[place.path];
  if (!source) return placeView(place, links);
  return html`<div class="place">${links(place.path, place.line)}</div>${excerptView(source, place.line)}`;
}

/** The page holds the finding's file, so that a reader who has only the page and the sources can replay it. */
function replayView(run: Run, finding: Finding): Markup {
  const { file, repeat } = finding;
  const text = run.evidence.get(finding)?.fileText;
  const name = basename(file ?? "finding.json");
  const row = (label: string, content: Content): Markup => html`<dt>${label}</dt><dd>${content}</dd>`;
  const command = (line: string): Markup => html`<code class="command">${line}</code>`;
  const saving =
    text &&
    html`<a class="download" download="${name}" href="data:application/json;base64,${Buffer.from(text).toString("base64")}">Save ${wrapping(name)}</a>
<details class="more"><summary>Its text, for <code>cupel replay</code> in any checkout of the project</summary><pre class="file">${printableLines(text).map((line) => html`${line}\n`)}</pre></details>`;
  return html`<dl class="commands">${[
    file && row("Replay these calls", command(commandLine(["cupel", "replay", file, ...run.replayFlags]))),
    repeat && row("Repeat the search", command(repeat)),
    saving && row("The finding's file", saving),
  ]}</dl>`;
}

/** A finding or a lead. `id` is as in `finding-2`. */
export function findingView(run: Run, finding: Finding, id: string, links: SourceLinks): Markup {
  const evidence = run.evidence.get(finding);
  const { place, impact, target } = finding;
  const [kind, number] = id.split("-");
  const related = contractPlace(finding, evidence);
  const about = descriptionOf(run.report, finding);
  const variants = (finding.variants ?? []).map((variant, index) => {
    const shown = run.evidence.get(variant);
    return html`<details class="more"><summary>Another way to it${index > 0 && ` (${index + 1})`}, in ${counted(variant.sequence.length, "call")}</summary>${shown ? sequenceView(shown, links) : callsView(variant.sequence)}</details>`;
  });
  const remark = (label: string, names: readonly Content[]): Content =>
    names.length > 0 && html`<p class="muted">${label} ${names.map((name, index) => [index > 0 && ", ", name])}.</p>`;
  const behind = remark("An earlier one of these calls breaks", (finding.behind ?? []).map(code));
  const facts = [
    target,
    counted(finding.sequence.length, "call"),
    `seed ${finding.seed}`,
    `iteration ${grouped(finding.iteration)}`,
  ];
  return html`<article class="card ${kind}" id="${id}">
<h3><span class="number">${number}</span> ${code(finding.name)} ${finding.regression && html`<span class="badge">${finding.regression}</span>`}</h3>
<p class="muted">${facts.join(" · ")}</p>
${about && html`<p>${about}</p>`}
${messageView(finding.message)}
${place && sourceView(run, place, links)}${related && sourceView(run, related, links)}
${impact && impact.length > 0 && impactView(impact)}
<h4>Calls</h4>${evidence ? sequenceView(evidence, links) : callsView(finding.sequence)}
${variants}${behind}${replayView(run, finding)}</article>`;
}

/** Findings of one name differ in their places or their messages, and the list shows where. */
export function findingsView(
  run: Run,
  findings: readonly Finding[],
  kind: "finding" | "lead",
  links: SourceLinks,
): Content {
  const messages = distinguishable(
    findings.map(({ message }) => message),
    160,
  );
  const idOf = (finding: Finding): string => `${kind}-${findings.indexOf(finding) + 1}`;
  const entry = (finding: Finding): Markup => {
    const { name, place, target } = finding;
    const where = [run.report.targets.length > 1 && `in ${target}`, place && `at ${basename(place.path)}:${place.line}`]
      .filter(Boolean)
      .join(" ");
    return html`<a href="#${idOf(finding)}">${code(name)}</a> <span class="muted">${where && `${where}: `}${messages[findings.indexOf(finding)]}</span>`;
  };
  const causes = causesOf(findings);
  const items = causes.map(
    ({ finding, others }) =>
      html`<li value="${findings.indexOf(finding) + 1}">${entry(finding)}${others.map((other) => html`<div>The same cause also breaks ${entry(other)}</div>`)}</li>`,
  );
  const views = causes.map(({ finding, others }) => [
    findingView(run, finding, idOf(finding), links),
    others.map(
      (other) =>
        html`<details class="more same"><summary>The same cause also breaks ${code(other.name)}${other.target !== finding.target && ` in ${other.target}`}</summary>${findingView(run, other, idOf(other), links)}</details>`,
    ),
  ]);
  return findings.length > 0 && [findings.length > 1 && html`<ol class="index">${items}</ol>`, views];
}

export function optimumView(run: Run, optimum: Optimum, links: SourceLinks): Markup {
  const evidence = run.evidence.get(optimum);
  return html`<article class="card"><h3>${code(optimum.name)} reached ${withNumbers(optimum.value)}</h3>
<p class="muted">${optimum.target}</p>${evidence && sequenceView(evidence, links)}</article>`;
}

export function regressionsView({ report }: Run): Markup {
  const rows = report.regressions.map(
    ({ id, name, status, message }) =>
      html`<tr><td>${wrapping(id)}</td><td class="result">${badge(status)}</td><td>${name && code(name)}</td><td class="prose">${message && wrapping(clip(message, MAX_HEAD))}</td></tr>`,
  );
  return table(["Case", "Result", "Failure", "Details"], rows);
}
