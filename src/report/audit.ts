/** An audit's report for a terminal. What matters most comes last, where the cursor is. */

import type { Reach } from "../targets/audit/reach.ts";
import type { AccessRow } from "../targets/audit/system.ts";
import type { Run } from "./model.ts";
import { caseLine, findingParagraphs, paragraphs, problemLines, type TerminalOptions, targetHead } from "./terminal.ts";
import { clip, counted, printable } from "./text.ts";
import { indent } from "./trace-lines.ts";

const MAX_NAME_WIDTH = 44;
const MAX_CALLER_WIDTH = 28;

function callersOf({ access, callers }: AccessRow): string {
  if (access === "role") return `only ${callers.join(", ")}`;
  return access === "holder" ? `holders (${callers.join(", ")})` : access === "anyone" ? "anyone" : "?";
}

function splitKey(key: string): [contract: string, member: string] {
  const dot = key.indexOf(".");
  return [key.slice(0, dot), key.slice(dot + 1)];
}

function accessLines(rows: readonly AccessRow[], { paint, columns }: TerminalOptions): string[] {
  if (rows.length === 0) return [];
  const widthOf = (texts: string[], limit: number): number =>
    Math.min(limit, Math.max(...texts.map(({ length }) => length)));
  const nameWidth = widthOf(
    rows.map((row) => splitKey(row.function)[1]),
    MAX_NAME_WIDTH,
  );
  const callerWidth = widthOf(rows.map(callersOf), MAX_CALLER_WIDTH);
  const cell = (text: string, width: number): string => clip(printable(text), width).padEnd(width);
  const contracts = [...new Set(rows.map((row) => splitKey(row.function)[0]))];
  const lines = contracts.flatMap((contract) => [
    printable(contract),
    ...rows
      .filter((row) => splitKey(row.function)[0] === contract)
      .map((row) => {
        const writes = row.writes.map((name) => (splitKey(name)[0] === contract ? splitKey(name)[1] : name));
        const facts = [
          ...(row.error && row.access === "role" ? [`else ${row.error}`] : []),
          ...(writes.length > 0 ? [`writes ${writes.join(", ")}`] : []),
        ];
        const callers = cell(callersOf(row), callerWidth);
        const rest = clip(printable(facts.join("; ")), Math.max(40, columns - nameWidth - callerWidth - 8));
        const shown =
          row.access === "role"
            ? paint("cyan", callers)
            : row.access === "unknown"
              ? paint("yellow", callers)
              : callers;
        return `  ${cell(splitKey(row.function)[1], nameWidth)}  ${shown}  ${paint("dim", rest)}`.trimEnd();
      }),
  ]);
  return [paint("bold", "Who may call what"), ...indent(lines, 2)];
}

function unreachedLines({ access, unreached }: Reach, { paint, columns }: TerminalOptions): string[] {
  if (unreached.length === 0) return [];
  const lines = unreached.map(({ function: key, calls, guard }) => {
    const cause = calls === 0 ? "never called" : `stopped by ${guard}`;
    return `${printable(key)}  ${paint("dim", clip(printable(cause), Math.max(40, columns - key.length - 4)))}`;
  });
  const head = `The outsider never got through ${unreached.length} of ${counted(access.length, "function")}, which no role explains`;
  return [paint(["yellow", "bold"], head), ...indent(lines, 2)];
}

/** All but the errors and the verdict. */
export function auditReport(run: Run, options: TerminalOptions): string {
  const { report } = run;
  const { paint } = options;
  const { access = [], unreached = [], leads = [] } = report;
  return paragraphs([
    report.regressions.map((regression) => caseLine(regression, paint)),
    report.targets
      .filter(({ status, calls }) => status !== "error" || calls > 0)
      .map((target) => targetHead(target, paint)),
    accessLines(access, options),
    unreachedLines({ access, unreached }, options),
    report.warnings.flatMap((warning) => problemLines("warning", warning, paint)),
    ...[...leads, ...report.findings].flatMap((finding) => findingParagraphs(run, finding, options)),
  ]);
}
