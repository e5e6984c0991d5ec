/** Coverage by file, the branches that were blocked, and the sources line by line. */

import type { Blocker, BranchCoverage, FileCoverage, LineCoverage } from "../../chain/coverage/types.ts";
import { memoize } from "../../chain/memo.ts";
import type { CoverageReport } from "../model.ts";
import { counted, grouped, percent } from "../text.ts";
import { highlight } from "./highlight.ts";
import { bar, type Content, code, html, legend, type Markup, table, wrapping } from "./markup.ts";

const OPEN_UP_TO_BRANCHES = 40;
const OPEN_UP_TO_LINES = 300;
const SEVERAL_TESTS = /&&|\|\||\b(?:or|and)\(/;
const EXCERPT = { before: 5, after: 2 };
const EXCERPT_OF_FUNCTION = { before: 0, after: 7 };

/** A link to a line, when the page has that source. Its text is `path:line` unless another is given. */
export type SourceLinks = (path: string, line: number, text?: Content) => Markup;

/** `paths` are the page's sources, in their order. */
export function linksTo(paths: readonly string[]): SourceLinks {
  const indices = new Map(paths.map((path, index) => [path, index]));
  return (path, line, text = wrapping(`${path}:${line}`)) =>
    indices.has(path) ? html`<a href="#s${indices.get(path)}-${line}">${text}</a>` : html`<span>${text}</span>`;
}

export function sourceLinks(coverage: CoverageReport | undefined): SourceLinks {
  return linksTo(coverage?.files.map(({ path }) => path) ?? []);
}

type LineKind = "ran" | "undone" | "missed";

function kindOf({ succeeded, reverted }: LineCoverage): LineKind {
  return succeeded > 0 ? "ran" : reverted > 0 ? "undone" : "missed";
}

export function lineCounts(files: readonly FileCoverage[]): Record<LineKind, number> {
  const counts = { ran: 0, undone: 0, missed: 0 };
  for (const { lines } of files) for (const line of lines) counts[kindOf(line)]++;
  return counts;
}

function waysTaken({ counts }: BranchCoverage): number {
  return Number(counts[0] > 0) + Number(counts[1] > 0);
}

function share(part: number, whole: number): Markup {
  return html`<td class="n">${percent(part, whole)} <span class="muted">${grouped(part)}/${grouped(whole)}</span></td>`;
}

const LINE_LEGEND = { ran: "ran in a call that succeeded", undone: "only ever reverted", missed: "never ran" };

export function filesView({ files }: CoverageReport): Markup {
  const rows = files.map((file, index) => {
    if (!file.path.endsWith(".sol")) return undefined;
    const counts = lineCounts([file]);
    const ways = file.branches.reduce((total, branch) => total + waysTaken(branch), 0);
    const called = file.functions.filter(({ hits }) => hits > 0).length;
    return html`<tr><td><a href="#s${index}-1">${code(file.path)}</a></td><td class="outcomes">${bar(counts)}</td>${share(counts.ran + counts.undone, file.lines.length)}${share(ways, 2 * file.branches.length)}${share(called, file.functions.length)}</tr>`;
  });
  return html`${legend(LINE_LEGEND)}${table(["File", "", "#Lines", "#Branches", "#Functions"], rows)}`;
}

function needView(blocker: Blocker): Markup {
  switch (blocker.kind) {
    case "comparison":
      return html`<code class="comparison"><span>${blocker.left}</span> <b>${blocker.operator}</b> <span>${blocker.right}</span></code>`;
    case "gap":
      return html`<span class="comparison">both sides to be <b>equal</b>; they were <code>${blocker.distance}</code> apart</span>`;
    case "call":
      return html`<span class="comparison">the call to <b>${blocker.needed ? "succeed" : "fail"}</b></span>`;
    case "flag":
      return blocker.source
        ? html`<span class="comparison"><code>${blocker.source}</code> to be <b>${String(blocker.needed)}</b></span>`
        : html`<span class="comparison">the value that it tests to be <b>${String(blocker.needed)}</b></span>`;
  }
}

function blockerView({ blocker, text }: BranchCoverage): Markup {
  if (!blocker) return html`<span class="muted">–</span>`;
  const { kind, source } = blocker;
  const isEvident = !source || kind === "flag" || (text.includes(source) && !SEVERAL_TESTS.test(text));
  return html`${needView(blocker)}${!isEvident && html` <span class="muted where">in <code>${source}</code></span>`}`;
}

/** Each `||` of a chain is a branch, and one comparison may have decided them all. The widest stands for them. */
function distinct(branches: readonly BranchCoverage[]): BranchCoverage[] {
  const byCause = new Map<string | BranchCoverage, BranchCoverage>();
  for (const branch of branches) {
    const cause = branch.blocker?.source ? JSON.stringify([branch.line, branch.blocker]) : branch;
    if (branch.text.length > (byCause.get(cause)?.text.length ?? -1)) byCause.set(cause, branch);
  }
  return [...byCause.values()];
}

export function blockedView({ files, hasClosestOfAll }: CoverageReport): Content {
  const blocked = files.map(({ branches }) =>
    branches.filter((branch) => waysTaken(branch) === 1 && !branch.isAssertion),
  );
  const total = blocked.flat().length;
  if (total === 0) return undefined;
  const groups = blocked.map((branches, index) => {
    if (branches.length === 0) return undefined;
    const rows = distinct(branches).map(
      (branch) =>
        html`<tr><td><a href="#s${index}-${branch.line}">${branch.line}</a></td><td class="prose">${code(branch.text)}</td><td class="prose">${blockerView(branch)}</td></tr>`,
    );
    const summary = html`<code>${files[index].path}</code> <span class="muted">${counted(branches.length, "branch", "branches")}</span>`;
    return html`<details class="card source" ${total <= OPEN_UP_TO_BRANCHES && "open"}><summary>${summary}</summary>${table(["Line", "Branch", "Needed, at its closest"], rows, "stack blocked")}</details>`;
  });
  return html`<h3>Branches that went only one way</h3>
<p class="muted">The last column is what the other way needed. A comparison has the closest operands ${hasClosestOfAll ? "of the whole run" : "seen in a part of the run"}. Where that way should be reachable, this is what the harness has to supply.</p>
${groups}`;
}

/** Many excerpts come from one file. */
const highlighted = memoize(highlight, 8);

/** The lines around a failure. */
export function excerptView(source: string, line: number): Markup {
  // What matters of a function comes after its first line, and of a statement before it.
  const isHead = /^\s*function\b/.test(source.split("\n", line).at(-1) ?? "");
  const { before, after } = isHead ? EXCERPT_OF_FUNCTION : EXCERPT;
  const first = Math.max(1, line - before);
  const rows = highlighted(source)
    .slice(first - 1, line + after)
    .map(
      (text, offset) =>
        html`<div class="line ${first + offset === line && "culprit"}"><span class="no">${first + offset}</span><code>${text}</code></div>`,
    );
  return html`<div class="scroll excerpt"><div class="listing">${rows}</div></div>`;
}

function listing(file: FileCoverage, index: number, source: string): Markup {
  const lines = new Map(file.lines.map((line) => [line.line, line]));
  const branches = new Map<number, BranchCoverage[]>();
  for (const branch of file.branches) branches.set(branch.line, [...(branches.get(branch.line) ?? []), branch]);

  const rows = highlight(source).map((text, offset) => {
    const number = offset + 1;
    const line = lines.get(number);
    const own = branches.get(number) ?? [];
    const ways = own.reduce((total, branch) => total + waysTaken(branch), 0);
    const title = line && html` title="${grouped(line.succeeded)} succeeded, ${grouped(line.reverted)} reverted"`;
    const gauge =
      own.length > 0 && html`<span class="ways ${ways < 2 * own.length && "partial"}">${ways}/${2 * own.length}</span>`;
    const notes = distinct(own)
      .filter((branch) => branch.blocker)
      .map((branch) => html`<div class="note">The other way needed ${blockerView(branch)}</div>`);
    return html`<div class="line ${line && kindOf(line)}" id="s${index}-${number}"${title}><span class="no">${number}</span>${gauge}<code>${text}</code></div>${notes}`;
  });
  return html`<div class="scroll"><div class="listing">${rows}</div></div>`;
}

export function sourcesView({ files, sources }: CoverageReport): Markup {
  const isSmall = files.reduce((total, { lines }) => total + lines.length, 0) <= OPEN_UP_TO_LINES;
  const listings = files.map((file, index) => {
    const { missed } = lineCounts([file]);
    const summary = html`<code>${file.path}</code> <span class="muted">${file.lines.length > 0 && `${percent(file.lines.length - missed, file.lines.length)} of lines`}</span>`;
    return html`<details class="card source" ${isSmall && "open"}><summary>${summary}</summary>${listing(file, index, sources[file.path])}</details>`;
  });
  return html`<p class="muted">A fraction beside a line counts the ways of its branches that were taken.</p>${legend(LINE_LEGEND)}${listings}`;
}
