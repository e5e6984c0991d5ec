/** The page of `cupel mutate`. What the suite would miss comes first. */

import { basename } from "node:path";
import type { JudgedMutant, Mutant, MutantStatus, MutationReport, MutationRun, Score } from "../../mutation/results.ts";
import { COUNTS, mutationVerdict, scoreText, stepsOf, unreachedPlaces } from "../mutation.ts";
import { circumstances, clip, counted, grouped } from "../text.ts";
import { messageView } from "./findings.ts";
import { highlight } from "./highlight.ts";
import { badge, bar, type Content, code, html, legend, type Markup, table, withNumbers, wrapping } from "./markup.ts";
import { pageText, problemView, tile } from "./shell.ts";
import { excerptView, linksTo, type SourceLinks } from "./sources.ts";

const MAX_EDIT = 300;
const BOM_BYTES = 3;
const MAX_CALL = 2_000;
const MAX_WEAKEST = 6;
const OPEN_UP_TO_LINES = 300;

/** The colour that each verdict has in bars and listings. A line takes that of the first that it has. */
const COLOURS: [MutantStatus, string][] = [
  ["survived", "missed"],
  ["unreached", "undone"],
  ["killed", "ran"],
  ["indistinct", "idle"],
];

/** The rest of its line on either side, which tells two edits of one line apart. */
function surroundings(source: string, { start, end, line, original }: Mutant): [before: string, after: string] {
  const bytes = Buffer.from(source);
  // Offsets count the BOM and the carriage returns of the file as it is saved, which the text here lacks.
  const from = [0, line - 1]
    .flatMap((returns) => [start - returns, start - returns - BOM_BYTES])
    .find((at) => at >= 0 && bytes.toString("utf8", at, at + end - start) === original);
  if (from === undefined) return ["", ""];
  const before = bytes.toString("utf8", Math.max(0, from - MAX_EDIT), from).replace(/^.*\n\s*/s, "");
  return [before, bytes.toString("utf8", from + end - start, from + end - start + MAX_EDIT).replace(/\n.*/s, "")];
}

function editView(mutant: Mutant, sources: MutationRun["sources"]): Markup {
  const { original, replacement, file } = mutant;
  const shown = (text: string): Markup => wrapping(clip(text.replace(/\s+/g, " "), MAX_EDIT));
  const [before, after] = surroundings(sources[file] ?? "", mutant).map(shown);
  const added = replacement !== "" && replacement !== "{}" && html` <ins>${shown(replacement)}</ins>`;
  return html`<code class="edit">${before}<del>${shown(original)}</del>${added}${after}</code>`;
}

function survivorView({ sources }: MutationRun, mutant: JudgedMutant): Markup {
  const { difference, setUp, test } = mutant;
  const steps = stepsOf(mutant).map(
    (step) =>
      html`<li><code>${withNumbers(clip(step.text, MAX_CALL))}</code> <span class="muted">${circumstances(step).join(", ")}</span></li>`,
  );
  return html`<div class="survivor">${editView(mutant, sources)}
${difference ? messageView(`${difference}.`) : html`<p class="muted">No search looked for calls that show it.</p>`}
${steps.length > 0 && html`${setUp && html`<p class="muted">After the set-up of ${code(setUp)}:</p>`}<ol class="steps">${steps}</ol>`}
${test && html`<p>The new test ${code(test)} kills it.</p>`}</div>`;
}

/** The survivors of one line share a card. */
function survivorsView(run: MutationRun, survivors: readonly JudgedMutant[], links: SourceLinks): Content {
  return [...groupedBy(survivors, ({ file, line }) => `${line} ${file}`).values()].map((own, index) => {
    const [{ file, line, function: name }] = own;
    return html`<article class="card finding"><h3><span class="number">${index + 1}</span> ${code(name)} <span class="badge">${counted(own.length, "survivor")}</span></h3>
<div class="place">${links(file, line)}</div>${run.sources[file] && excerptView(run.sources[file], line)}${own.map((mutant) => survivorView(run, mutant))}</article>`;
  });
}

function groupedBy<Key>(mutants: readonly JudgedMutant[], keyOf: (mutant: Mutant) => Key): Map<Key, JudgedMutant[]> {
  const groups = new Map<Key, JudgedMutant[]>();
  for (const mutant of mutants) groups.set(keyOf(mutant), [...(groups.get(keyOf(mutant)) ?? []), mutant]);
  return groups;
}

function scoreCells(score: Score): Markup {
  const parts = Object.fromEntries(COLOURS.map(([status, colour]) => [colour, score[status]]));
  return html`<td class="n result">${scoreText(score)}</td><td class="outcomes">${bar(parts)}</td>${COUNTS.map((status) => html`<td class="n">${grouped(score[status])}</td>`)}`;
}

function legendView(): Markup {
  return legend(Object.fromEntries(COLOURS.map(([status, colour]) => [colour, status])));
}

function scoresView({ files }: MutationReport, links: SourceLinks): Content {
  const rows = files.map((file) => [
    html`<tr class="total"><td>${links(file.file, 1, wrapping(file.file))}</td>${scoreCells(file)}</tr>`,
    file.functions.map((one) => html`<tr><td>${code(one.name)}</td>${scoreCells(one)}</tr>`),
  ]);
  const headings = [
    "File and function",
    "#Score",
    "",
    ...COUNTS.map((name) => `#${name[0].toUpperCase()}${name.slice(1)}`),
  ];
  return html`<p class="muted">The score is the share of mutants that were killed, of all but the indistinct.</p>${legendView()}${table(headings, rows)}`;
}

function weakestView({ files }: MutationReport): Content {
  const missed = ({ survived, unreached }: Score): number => survived + unreached;
  const functions = files.flatMap((file) => file.functions).filter((one) => missed(one) > 0);
  const items = functions
    .toSorted((a, b) => missed(b) - missed(a))
    .slice(0, MAX_WEAKEST)
    .map(
      (one) =>
        html`<li>${code(one.name)} <span class="weak">${grouped(missed(one))} of ${counted(missed(one) + one.killed, "mutant")} would go unnoticed</span></li>`,
    );
  return (
    items.length > 0 &&
    html`<div class="card strength"><div><h4>Least tested functions</h4><ul>${items}</ul></div></div>`
  );
}

function mutantsView(
  { sources }: MutationRun,
  mutants: readonly (Mutant & { reason?: string })[],
  links: SourceLinks,
): Markup {
  const hasReasons = mutants.some(({ reason }) => reason);
  const rows = mutants.map(
    (mutant) =>
      html`<tr><td>${links(mutant.file, mutant.line)}</td><td class="prose">${editView(mutant, sources)}</td>${hasReasons && html`<td class="prose">${wrapping(clip(mutant.reason ?? "", MAX_EDIT))}</td>`}</tr>`,
  );
  return table(["Place", "Change", ...(hasReasons ? ["Reason"] : [])], rows);
}

function unreachedView(mutants: readonly JudgedMutant[], links: SourceLinks): Markup {
  const rows = unreachedPlaces(mutants).map(
    ({ file, name, lines }) =>
      html`<tr><td>${code(name)}</td><td>${wrapping(file)}</td><td>${lines.map((line, index) => [index > 0 && ", ", links(file, line, line)])}</td></tr>`,
  );
  return html`<p class="muted">The suite never runs this code.</p>${table(["Function", "File", "Lines"], rows)}`;
}

function checksView({ checks }: MutationReport): Markup {
  const rows = checks
    .toSorted((a, b) => b.kills.length - a.kills.length)
    .map(
      ({ name, kind, kills }) =>
        html`<tr><td>${code(name)}</td><td>${kind}</td><td class="n ${kills.length === 0 && "weak"}">${grouped(kills.length)}</td></tr>`,
    );
  return html`<p class="muted">A mutant is not run again once it is killed, so a check may kill more than this shows.</p>${table(["Check", "Kind", "#Kills"], rows)}`;
}

function listingView(source: string, mutants: readonly JudgedMutant[], fileIndex: number): Markup {
  const byLine = groupedBy(mutants, ({ line }) => line);
  const rows = highlight(source).map((text, offset) => {
    const own = byLine.get(offset + 1) ?? [];
    const colour = COLOURS.find(([status]) => own.some((mutant) => mutant.status === status))?.[1];
    const killed = own.filter(({ status }) => status === "killed").length;
    const gauge =
      own.length > 0 && html`<span class="ways ${colour !== "ran" && "partial"}">${killed}/${own.length}</span>`;
    const notes = own
      .filter(({ status }) => status === "survived" || status === "indistinct")
      .map(
        (mutant) =>
          html`<div class="note">${badge(mutant.status)} ${editView(mutant, { [mutant.file]: source })}</div>`,
      );
    return html`<div class="line ${colour}" id="s${fileIndex}-${offset + 1}"><span class="no">${offset + 1}</span>${gauge}<code>${text}</code></div>${notes}`;
  });
  return html`<div class="scroll"><div class="listing">${rows}</div></div>`;
}

function sourcesView({ report, sources }: MutationRun): Markup {
  const isSmall = new Set(report.mutants.map(({ file, line }) => `${line} ${file}`)).size <= OPEN_UP_TO_LINES;
  const listings = report.files.map((score, index) => {
    const own = report.mutants.filter(({ file }) => file === score.file);
    return html`<details class="card source" ${isSmall && "open"}><summary>${code(score.file)} <span class="muted">${scoreText(score)}</span></summary>${listingView(sources[score.file] ?? "", own, index)}</details>`;
  });
  return html`<p class="muted">A fraction beside a line counts its mutants that were killed.</p>${legendView()}${listings}`;
}

export function mutationPage(run: MutationRun): string {
  const { report } = run;
  const { mutants, skipped, files } = report;
  const links = linksTo(files.map(({ file }) => file));
  const withStatus = (wanted: MutantStatus): JudgedMutant[] => mutants.filter(({ status }) => status === wanted);
  const { survived, unreached, indistinct } = report;
  // Without a bar to clear, a score is neither good nor bad.
  const status = report.status === "passed" && run.minScore === undefined ? "neutral" : report.status;
  return pageText({
    kind: "Mutation report",
    title: basename(run.root),
    status,
    ...mutationVerdict(run),
    tiles: [tile(scoreText(report), "score", status), COUNTS.map((name) => tile(grouped(report[name]), name))],
    errors: report.errors,
    lead: weakestView(report),
    sections: {
      Survivors: survived > 0 && [
        html`<p class="muted">No check fails on these changes. The calls under each show what a check would have to look at.</p>`,
        survivorsView(run, withStatus("survived"), links),
      ],
      Unreached: unreached > 0 && unreachedView(withStatus("unreached"), links),
      Warnings: report.warnings.length > 0 && report.warnings.map((warning) => problemView("warning", warning)),
      Scores: files.length > 0 && scoresView(report, links),
      Indistinct: indistinct > 0 && [
        html`<p class="muted">No check fails on these, and the search found no difference. They may be equivalent.</p>`,
        mutantsView(run, withStatus("indistinct"), links),
      ],
      "Not judged": skipped.length > 0 && mutantsView(run, skipped, links),
      Checks: report.checks.length > 0 && checksView(report),
      Sources: files.length > 0 && sourcesView(run),
    },
  });
}
