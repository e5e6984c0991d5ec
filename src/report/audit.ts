/** An audit's report for a terminal. What matters most comes last, where the cursor is. */

import type { AuditReach, Unreached } from "../targets/audit/reach.ts";
import type { AccessRow } from "../targets/audit/system.ts";
import type { Run } from "./model.ts";
import { distinguishable } from "./readable.ts";
import { caseLine, findingParagraphs, paragraphs, problemLines, type TerminalOptions, targetHead } from "./terminal.ts";
import { clip, counted, printable } from "./text.ts";
import { indent } from "./trace-lines.ts";

const MAX_NAME_WIDTH = 44;
const MAX_CALLER_WIDTH = 28;

export function callersOf({ access, callers }: AccessRow): string {
  if (access === "role") return `only ${callers.join(", ")}`;
  return access === "holder" ? `holders (${callers.join(", ")})` : access === "anyone" ? "anyone" : "?";
}

function splitKey(key: string): [contract: string, member: string] {
  const dot = key.indexOf(".");
  return [key.slice(0, dot), key.slice(dot + 1)];
}

/** The rows of each contract, with the names of its own functions and variables made short. */
export function byContract(
  access: readonly AccessRow[],
): { contract: string; rows: { name: string; writes: string[]; row: AccessRow }[] }[] {
  const contracts = [...new Set(access.map((row) => splitKey(row.function)[0]))];
  return contracts.map((contract) => {
    const short = (key: string): string => (splitKey(key)[0] === contract ? splitKey(key)[1] : key);
    const own = access.filter((row) => splitKey(row.function)[0] === contract);
    return { contract, rows: own.map((row) => ({ name: short(row.function), writes: row.writes.map(short), row })) };
  });
}

export function whyUnreached({ calls, guard }: Unreached): string {
  if (calls === 0 || guard === undefined) return "never called";
  return guard.startsWith("reverted") ? guard : `stopped by ${guard}`;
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
  const cells = (texts: string[], width: number): string[] =>
    distinguishable(texts.map(printable), width).map((text) => text.padEnd(width));
  const lines = byContract(rows).flatMap(({ contract, rows }) => {
    const names = cells(
      rows.map(({ name }) => name),
      nameWidth,
    );
    const callers = cells(
      rows.map(({ row }) => callersOf(row)),
      callerWidth,
    );
    const own = rows.map(({ writes, row }, index) => {
      const facts = [
        ...(row.error && row.access === "role" ? [`else ${row.error}`] : []),
        ...(row.error && row.access === "anyone" ? [`at first ${row.error}`] : []),
        ...(writes.length > 0 ? [`writes ${writes.join(", ")}`] : []),
      ];
      const rest = clip(printable(facts.join("; ")), Math.max(40, columns - nameWidth - callerWidth - 8));
      const style = row.access === "role" ? "cyan" : row.access === "unknown" ? "yellow" : undefined;
      const shown = style ? paint(style, callers[index]) : callers[index];
      return `  ${names[index]}  ${shown}  ${paint("dim", rest)}`.trimEnd();
    });
    return [printable(contract), ...own];
  });
  return [paint("bold", "Who may call what"), ...indent(lines, 2)];
}

function unreachedLines({ access, unreached }: AuditReach, { paint, columns }: TerminalOptions): string[] {
  if (unreached.length === 0) return [];
  const lines = unreached.map((one) => {
    const [key, cause] = [one.function, whyUnreached(one)];
    return `${printable(key)}  ${paint("dim", clip(printable(cause), Math.max(40, columns - key.length - 4)))}`;
  });
  const head = `The outsider never got through ${unreached.length} of ${counted(access.length, "function")}, which no role explains`;
  return [paint(["yellow", "bold"], head), ...indent(lines, 2)];
}

/** All but the errors and the verdict. */
export function auditReport(run: Run, options: TerminalOptions): string {
  const { report } = run;
  const { paint } = options;
  const { access = [], unreached = [] } = report;
  return paragraphs([
    report.regressions.map((regression) => caseLine(regression, paint)),
    report.targets
      .filter(({ status, calls }) => status !== "error" || calls > 0)
      .map((target) => targetHead(target, paint)),
    accessLines(access, options),
    unreachedLines({ access, unreached }, options),
    report.warnings.flatMap((warning) => problemLines("warning", warning, paint)),
    ...findingParagraphs(run, options),
  ]);
}
