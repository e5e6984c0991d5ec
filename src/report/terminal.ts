/** The report for a terminal or a log. What matters most comes last, where the cursor is. */

import { join, relative, sep } from "node:path";
import { causesOf } from "./causes.ts";
import {
  type CaseReport,
  descriptionOf,
  type Finding,
  type HandlerReport,
  isDead,
  type Optimum,
  type Problem,
  type PropertyReport,
  type Report,
  type Run,
  revertsOf,
  type TargetReport,
  usualReverts,
  type Variant,
} from "./model.ts";
import { contractPlace, distinguishable } from "./readable.ts";
import { strengthOf, type Weakness } from "./strength.ts";
import type { Paint, Style } from "./style.ts";
import { clip, commandLine, counted, grouped, percent, printable, printableLines } from "./text.ts";
import { impactLines, indent, placeLine, sequenceLines, withNumbers } from "./trace-lines.ts";
import { verdictOf } from "./verdict.ts";

export interface TerminalOptions {
  paint: Paint;
  columns: number;
  /** Printed commands work from this folder. */
  cwd: string;
}

const MAX_MESSAGE = 1_000;

const MARKS = {
  passed: ["green", "✓"],
  held: ["green", "✓"],
  failed: ["red", "✗"],
  broken: ["red", "✗"],
  error: ["red", "!"],
  skipped: ["yellow", "-"],
  unreached: ["yellow", "?"],
} as const satisfies Record<string, [Style, string]>;

export function mark(status: keyof typeof MARKS, paint: Paint): string {
  return paint(MARKS[status][0], MARKS[status][1]);
}

/** A path of the project as it is typed in `cwd`. */
export function pathFrom(cwd: string, root: string, path: string): string {
  const absolute = join(root, path);
  const near = relative(cwd, absolute) || ".";
  if (near.startsWith(`..${sep}..`)) return absolute;
  return near.startsWith("-") ? `./${near}` : near;
}

function widest(texts: readonly string[], limit: number): number {
  return Math.min(
    limit,
    texts.reduce((width, text) => Math.max(width, text.length), 0),
  );
}

function handlerLines(handlers: readonly HandlerReport[], { paint, columns }: TerminalOptions): string[] {
  if (handlers.length === 0) return [];
  const width = widest(["Handler", ...handlers.map(({ name }) => printable(name))], Math.max(20, columns - 40));
  const row = (name: string, calls: string, ...shares: string[]): string =>
    name.padEnd(width) + calls.padStart(12) + shares.map((share) => share.padStart(8)).join("");
  const names = distinguishable(
    handlers.map(({ name }) => printable(name)),
    width,
  );
  const lines = handlers.flatMap((handler, index) => {
    const { calls, successes, skips } = handler;
    const shares = [successes, revertsOf(handler), skips].map((count) => percent(count, calls));
    const line = row(names[index], grouped(calls), ...shares);
    const notes = (handler.guards ?? []).filter(({ reached }) => reached === 0).map(({ name }) => `unreached: ${name}`);
    const [usual] = usualReverts(handler);
    const { stoppedAt } = handler;
    if (stoppedAt) notes.unshift(`at ${stoppedAt.path}:${stoppedAt.line}  ${stoppedAt.text}`);
    if (usual && isDead(handler)) notes.unshift(`mostly: ${usual[0]}`);
    if (handler.changesNothing) notes.unshift("no success changed any state");
    const noteLines = notes.map((note) => paint("yellow", `  ${clip(printable(note), columns - 4)}`));
    return [isDead(handler) || handler.changesNothing ? paint("yellow", line) : line, ...noteLines];
  });
  return [paint("dim", row("Handler", "calls", "succeed", "revert", "skip")), ...lines];
}

function propertyLines(properties: readonly PropertyReport[], { paint, columns }: TerminalOptions): string[] {
  const width = widest(
    properties.map(({ name }) => printable(name)),
    columns - 24,
  );
  const results = properties.map(({ status, checks }) => (status === "held" ? counted(checks, "check") : status));
  const resultWidth = widest(results, 30);
  return properties.map(({ name, status, description }, index) => {
    const room = columns - width - resultWidth - 8;
    const about = description && room >= 12 ? `  ${clip(printable(description), room)}` : "";
    const result = results[index].padStart(resultWidth);
    const shownResult = paint(status === "held" ? "dim" : MARKS[status][0], result);
    return `${mark(status, paint)} ${printable(name).padEnd(width)}  ${shownResult}${paint("dim", about)}`;
  });
}

export function targetHead(target: TargetReport, paint: Paint): string {
  const facts =
    target.reason === undefined
      ? [counted(target.calls, "call"), counted(target.iterations, "sequence"), counted(target.edges, "edge")].join(
          ", ",
        )
      : `skipped: ${printable(target.reason)}`;
  return `${mark(target.status, paint)} ${paint("bold", printable(target.name))}  ${paint("dim", facts)}`;
}

function targetLines(report: Report, target: TargetReport, options: TerminalOptions): string[] {
  const head = targetHead(target, options.paint);
  const handlers = report.handlers.filter((handler) => handler.target === target.name);
  const properties = report.properties.filter((property) => property.target === target.name);
  // A project can have hundreds of stateless tests, each a target that its one line says all about.
  if (handlers.length <= 1 && properties.length <= 1 && report.targets.length > 1) return [head];
  const tables = [handlerLines(handlers, options), propertyLines(properties, options)];
  return [head, ...tables.flatMap((table) => (table.length > 0 ? [...indent(table, 2), ""] : []))];
}

/** The name, the reason, the place and the calls. */
function findingLines(run: Run, finding: Finding, others: readonly Finding[], paint: Paint): string[] {
  const evidence = run.evidence.get(finding);
  const where = `in ${printable(finding.target)}${finding.regression ? `, case ${finding.regression}` : ""}`;
  const about = descriptionOf(run.report, finding);
  const callLines = (way: Finding | Variant): string[] => {
    const shown = run.evidence.get(way);
    return shown ? sequenceLines(shown, paint, false) : way.sequence.map(({ text }) => printable(text));
  };
  const note = (label: string, names: readonly string[]): string[] =>
    names.length > 0
      ? ["", `${paint("dim", label)} ${printable(clip([...new Set(names)].join(", "), MAX_MESSAGE))}`]
      : [];
  const body = [
    ...(about ? [paint("dim", printable(clip(about, 400)))] : []),
    withNumbers(clip(finding.message, MAX_MESSAGE), paint),
    ...[finding.place ?? [], contractPlace(finding, evidence) ?? []].flat().map((place) => placeLine(place, paint)),
    "",
    ...callLines(finding),
    ...(finding.impact?.length ? ["", paint("dim", "Impact:"), ...indent(impactLines(finding.impact, paint), 2)] : []),
    ...(finding.variants ?? []).flatMap((variant) => ["", paint("dim", "Another way:"), ...callLines(variant)]),
    ...note("An earlier one of these calls breaks:", finding.behind ?? []),
    ...note(
      "The same cause also breaks:",
      others.map(({ name, target }) => (target === finding.target ? name : `${name} in ${target}`)),
    ),
  ];
  const name = printable(finding.name);
  const isLead = run.report.leads?.includes(finding);
  const head = isLead ? paint(["yellow", "bold"], `? lead, ${name}`) : paint(["red", "bold"], `✗ ${name}`);
  return [`${head}  ${paint("dim", where)}`, ...indent(body, 2)];
}

function commandLines(run: Run, finding: Finding, { paint, cwd }: TerminalOptions): string[] {
  const line = (label: string, words: string[]): string => `  ${paint("dim", label)} ${printable(commandLine(words))}`;
  const repeat = run.repeats.get(finding);
  return [
    ...(finding.file
      ? [line("Trace: ", ["cupel", "replay", pathFrom(cwd, run.root, finding.file), ...run.replayFlags])]
      : []),
    ...(repeat
      ? [
          line("Repeat:", [
            ...repeat.variables,
            "cupel",
            repeat.command,
            pathFrom(cwd, run.root, repeat.path),
            ...repeat.flags,
          ]),
        ]
      : []),
  ];
}

/** The leads and then the findings, each cause once. */
export function findingParagraphs(run: Run, options: TerminalOptions): string[][] {
  const { leads = [], findings } = run.report;
  return [...causesOf(leads), ...causesOf(findings)].flatMap(({ finding, others }) => [
    findingLines(run, finding, others, options.paint),
    commandLines(run, finding, options),
  ]);
}

function optimumLines(run: Run, optimum: Optimum, paint: Paint): string[] {
  const evidence = run.evidence.get(optimum);
  const head = `${paint("cyan", "↑")} ${paint("bold", printable(optimum.name))} reached ${optimum.value}`;
  return [head, ...indent(evidence ? sequenceLines(evidence, paint, false) : [], 2)];
}

export function caseLine({ id, name, status, message }: CaseReport, paint: Paint): string {
  const outcome = status === "skipped" ? `skipped: ${message}` : status === "error" ? "cannot run" : status;
  // A saved finding's file is named after it.
  const title = name && !id.startsWith(`${name}-`) ? `${id}  ${name}` : id;
  return `${mark(status, paint)} ${printable(title)}  ${paint("dim", printable(outcome))}`;
}

export function problemLines(kind: "warning" | "error", { target, message }: Problem, paint: Paint): string[] {
  const [first, ...rest] = printableLines(message);
  const label = paint([kind === "error" ? "red" : "yellow", "bold"], `${kind}:`);
  const about = target && !first.includes(target) ? `${printable(target)}: ` : "";
  return [`${label} ${about}${first}`, ...indent(rest, 2)];
}

/** Joins groups of lines with one empty line between them. */
export function paragraphs(groups: readonly string[][]): string {
  const texts = groups.map((lines) => lines.join("\n").trimEnd()).filter(Boolean);
  return texts.length > 0 ? `${texts.join("\n\n")}\n` : "";
}

function strengthLines(report: Report, { paint, columns }: TerminalOptions): string[] {
  const { properties, handlers, more } = strengthOf(report);
  const weak = [...properties, ...handlers];
  const names = distinguishable(
    weak.map(({ name, target }) =>
      printable(report.targets.length > 1 && name !== target ? `${name} in ${target}` : name),
    ),
    columns >> 1,
  );
  const nameOf = (item: Weakness): string => names[weak.indexOf(item)];
  const width = widest(names, columns);
  const list = (heading: string, items: readonly Weakness[], left: number): string[] => {
    const lines = items.map(
      (item) => `  ${nameOf(item).padEnd(width)}  ${paint(item.isWeak ? "yellow" : "dim", item.figure)}`,
    );
    const rest = left > 0 ? [paint("yellow", `  and ${grouped(left)} more`)] : [];
    return items.length > 0 ? [paint("bold", heading), ...lines, ...rest] : [];
  };
  return [
    ...list("Least checked properties", properties, more.properties),
    ...list("Weakest handlers", handlers, more.handlers),
  ];
}

/** All but the errors and the verdict. */
export function terminalReport(run: Run, options: TerminalOptions): string {
  const { report } = run;
  const { paint } = options;
  return paragraphs([
    report.regressions.map((regression) => caseLine(regression, paint)),
    report.targets
      .filter(({ status, calls }) => status !== "error" || calls > 0)
      .flatMap((target) => targetLines(report, target, options)),
    ...report.optima.map((optimum) => optimumLines(run, optimum, paint)),
    report.warnings.flatMap((warning) => problemLines("warning", warning, paint)),
    ...findingParagraphs(run, options),
    report.findings.length === 0 ? strengthLines(report, options) : [],
  ]);
}

export function verdictLine(report: Report, paint: Paint): string {
  const { headline, details } = verdictOf(report);
  return `${paint([MARKS[report.status][0], "bold"], `${headline}.`)} ${details}`;
}
