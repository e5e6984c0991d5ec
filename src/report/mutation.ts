/** The results of `cupel mutate`, for a terminal. What matters most comes last, where the cursor is. */

import type { JudgedMutant, Mutant, MutationReport, MutationRun, Score } from "../mutation/results.ts";
import type { StageProgress } from "../mutation/verdicts.ts";
import type { ExplainedStep } from "../targets/subject.ts";
import type { Paint } from "./style.ts";
import { problemLines, type TerminalOptions } from "./terminal.ts";
import { clip, counted, duration, grouped, printable } from "./text.ts";
import { indent, sequenceLines } from "./trace-lines.ts";

export const COUNTS = ["killed", "survived", "unreached", "indistinct"] as const;
const MAX_KILLERS = 12;
const MAX_EDIT_LENGTH = 70;
/** Lines of progress come this many seconds apart. */
const PROGRESS_SECONDS = 5;

function editText({ original, replacement }: Mutant, paint: Paint): string {
  const shown = (code: string): string => clip(printable(code.replace(/\s+/g, " ")), MAX_EDIT_LENGTH);
  if (replacement === "" || replacement === "{}") return `${paint("dim", "without")} ${shown(original)}`;
  return `${shown(original)}  ${paint("dim", "→")}  ${shown(replacement)}`;
}

function placeText({ file, line }: Mutant): string {
  return printable(`${file}:${line}`);
}

/** The calls that show a survivor. */
export function stepsOf({ sequence = [] }: JudgedMutant): ExplainedStep[] {
  return sequence.map(({ from, ...call }) => ({ ...call, sender: from, traces: [], changes: [] }));
}

function survivorLines(mutant: JudgedMutant, paint: Paint): string[] {
  const steps = stepsOf(mutant);
  return [
    `${paint("red", "✗")} ${paint("bold", placeText(mutant))}  ${editText(mutant, paint)}`,
    ...indent(
      [
        printable(`${mutant.difference}.`),
        paint("dim", `After the set-up of ${printable(mutant.setUp ?? "")}:`),
        ...sequenceLines({ steps }, paint, false),
        ...(mutant.test ? [paint("dim", `Killed by the new ${printable(mutant.test)}`)] : []),
      ],
      2,
    ),
  ];
}

function section(title: string, lines: readonly string[], paint: Paint): string[] {
  return lines.length > 0 ? [paint("bold", title), ...indent([...lines], 2)] : [];
}

/** Code that never runs has many mutants to a line, and the line says it all. */
export function unreachedPlaces(mutants: readonly JudgedMutant[]): { file: string; name: string; lines: number[] }[] {
  const places = new Map<string, { file: string; name: string; lines: number[] }>();
  for (const { file, function: name, line } of mutants) {
    const place = places.get(`${file} ${name}`) ?? { file, name, lines: [] };
    places.set(`${file} ${name}`, place);
    if (!place.lines.includes(line)) place.lines.push(line);
  }
  return [...places.values()];
}

function unreachedLines(mutants: readonly JudgedMutant[]): string[] {
  return unreachedPlaces(mutants).map(
    ({ file, name, lines }) =>
      `${printable(`${file}  ${name}`)}, ${lines.length > 1 ? "lines" : "line"} ${lines.join(", ")}`,
  );
}

export function scoreText({ score }: Score): string {
  return score === null ? "–" : `${score.toFixed(1)}%`;
}

function tableLines({ files }: MutationReport, { paint, columns }: TerminalOptions): string[] {
  const rows = files.flatMap((file) => [
    { name: printable(file.file), counts: file, isFile: true },
    ...file.functions.map((counts) => ({ name: `  ${printable(counts.name)}`, counts, isFile: false })),
  ]);
  const width = Math.min(
    Math.max(20, columns - 53),
    rows.reduce((widest, { name }) => Math.max(widest, name.length), 0),
  );
  const row = (name: string, score: string, counts: readonly string[]): string =>
    clip(name, width).padEnd(width) + score.padStart(8) + counts.map((count) => count.padStart(11)).join("");
  const lines = rows.map(({ name, counts, isFile }) => {
    const line = row(
      name,
      scoreText(counts),
      COUNTS.map((status) => grouped(counts[status])),
    );
    return isFile ? paint("bold", line) : counts.survived + counts.unreached > 0 ? line : paint("dim", line);
  });
  return rows.length > 0 ? [paint("dim", row("", "score", COUNTS)), ...lines] : [];
}

export function mutationReport({ report, testCommand }: MutationRun, options: TerminalOptions): string {
  const { paint } = options;
  const { mutants, checks, skipped } = report;
  const withStatus = (wanted: JudgedMutant["status"]): JudgedMutant[] =>
    mutants.filter(({ status }) => status === wanted);
  const listed = (list: readonly Mutant[]): string[] =>
    list.map((mutant) => `${placeText(mutant)}  ${editText(mutant, paint)}`);
  const survivors = withStatus("survived");
  const killers = checks.filter(({ kills }) => kills.length > 0).sort((a, b) => b.kills.length - a.kills.length);
  const idle = report.interrupted ? [] : checks.filter(({ kills }) => kills.length === 0);
  const refused = report.interrupted ? [] : skipped;
  const unshown = report.calls === 0 ? "Survived" : "Survived, in code that no search could call with other values";
  const paragraphs = [
    section(
      "Mutants that each check was the first to kill",
      [
        ...killers
          .slice(0, MAX_KILLERS)
          .map(({ name, kills }) => `${grouped(kills.length).padStart(5)}  ${printable(name)}`),
        ...(killers.length > MAX_KILLERS
          ? [`and ${grouped(killers.length - MAX_KILLERS)} more, which --html and --json list`]
          : []),
      ],
      paint,
    ),
    section(
      "Checks that kill nothing",
      idle.map(({ name }) => printable(name)),
      paint,
    ),
    section(
      "Not judged",
      listed(refused).map((line, index) => `${line}  ${paint("dim", printable(refused[index].reason))}`),
      paint,
    ),
    section("Indistinct: no difference was found", listed(withStatus("indistinct")), paint),
    section("Never run by the suite", unreachedLines(withStatus("unreached")), paint),
    section(unshown, listed(survivors.filter(({ difference }) => difference === undefined)), paint),
    ...survivors.filter(({ difference }) => difference !== undefined).map((mutant) => survivorLines(mutant, paint)),
    tableLines(report, options),
    report.warnings.flatMap((warning) => problemLines("warning", warning, paint)),
    testCommand ? [`Run the new tests with: ${testCommand}`] : [],
  ];
  return paragraphs.flatMap((lines) => (lines.length > 0 ? `${lines.join("\n")}\n` : [])).join("\n");
}

export function mutationVerdict({ report, minScore }: MutationRun): { headline: string; details: string } {
  const { score, status, interrupted, skipped, mutants } = report;
  const headline =
    score === null
      ? interrupted
        ? "Interrupted"
        : "No score"
      : `Score ${scoreText(report)}${status === "failed" ? `, under ${minScore}%` : ""}`;
  const facts = COUNTS.map((name) => `${grouped(report[name])} ${name}`);
  if (skipped.length > 0) facts.push(`${grouped(skipped.length)} not judged`);
  const resume = interrupted ? " The same command goes on from here." : "";
  const total = counted(mutants.length + skipped.length, "mutant");
  return { headline, details: `${total}: ${facts.join(", ")}. Seed ${report.seed}.${resume}` };
}

export function scoreLine(run: MutationRun, paint: Paint): string {
  const { headline, details } = mutationVerdict(run);
  return `${paint([run.report.status === "passed" ? "green" : "red", "bold"], `${headline}.`)} ${details}`;
}

/** Says now and then how far a stage has got, and how long the rest should take. */
export function stageReporter(say: (message: string) => void): (progress: StageProgress) => void {
  let current = { stage: "", began: 0 };
  let [lastAt, saidAt] = [0, performance.now() / 1000];
  return ({ stage, done, total, killed }) => {
    const now = performance.now() / 1000;
    if (stage !== current.stage) current = { stage, began: lastAt || now };
    lastAt = now;
    if (now - saidAt < PROGRESS_SECONDS) return;
    saidAt = now;
    const left = duration(BigInt(Math.ceil(((now - current.began) * (total - done)) / done)));
    const rest = done < total ? `, about ${left} left` : "";
    say(`${stage}: ${grouped(done)} of at most ${counted(total, "trial")}${rest}. ${grouped(killed)} killed so far.`);
  };
}
