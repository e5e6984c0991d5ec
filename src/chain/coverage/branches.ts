/** Tells the jumps that stand for a choice in the source from the checks that the compiler adds. */

import type { BranchEntry, Build } from "../../project/build.ts";
import type { SourceRange } from "../../project/source-map.ts";
import { isPanicSelector } from "../code/reach.ts";
import { around, exactly, isSameSpan, rangeBeside, textOf } from "../source/spans.ts";
import { type MappedInstruction, straightRun, type TrustedSourceMap } from "../source/trusted-map.ts";

export interface BranchSite {
  kind: BranchEntry["kind"];
  range: SourceRange;
  /** The part of it in which the deciding comparison stands. */
  condition: SourceRange;
  text: string;
  /** The name of the function that holds it. */
  within: string | undefined;
}

const SHOWN_CHARACTERS = 100;
/** Only their heads are shown, up to the condition's closing bracket. */
const HEADED: ReadonlySet<string> = new Set(["if", "while", "for"]);
const CHECKS: ReadonlySet<string> = new Set(["require", "assert"]);

export function oneLine(code: string): string {
  const text = code.replace(/\s+/g, " ").replaceAll("( ", "(").replaceAll(" )", ")").trim();
  return text.length > SHOWN_CHARACTERS ? `${text.slice(0, SHOWN_CHARACTERS)}…` : text;
}

function shownEnd(source: string, { kind, condition, end }: BranchEntry): number {
  if (kind === "try" || kind.startsWith("assembly")) return condition.end;
  if (!HEADED.has(kind)) return end;
  let depth = 1;
  let index = condition.end;
  for (; depth > 0 && index < end; index++) depth += Number(source[index] === "(") - Number(source[index] === ")");
  return index;
}

function toSite(build: Build, near: SourceRange, entry: BranchEntry): BranchSite {
  const range = rangeBeside(build, near, entry);
  const text = oneLine(textOf(build, { ...range, end: shownEnd(build.sources[range.path], entry) }));
  const within = around(build, "functions", range)[0]?.name;
  return { kind: entry.kind, range, condition: rangeBeside(build, near, entry.condition), text, within };
}

/** The syntax tree has no entry for a `case`, nor, before solc 0.6, for anything inside assembly. */
function assemblyBranch(build: Build, range: SourceRange): BranchEntry | undefined {
  const head = /^(?:if|case)\b[^{]*/.exec(textOf(build, range))?.[0];
  if (head === undefined || around(build, "assembly", range).length === 0) return undefined;
  return { ...range, kind: "assembly if", condition: { start: range.start, end: range.start + head.length } };
}

/** Whether a jump calls a helper that does nothing before it tests its argument. */
function callsCheck(map: TrustedSourceMap, { jump, target }: MappedInstruction): boolean {
  if (jump !== "in" || target === undefined) return false;
  const names = [...straightRun(map, target)].map(({ name }) => name).filter((name) => name !== "ISZERO");
  return names.join(" ") === "JUMPDEST PUSH JUMPI";
}

/** The compiler's own checks, of an enum's range or an array's bounds, can carry the range of the whole statement. */
function guardsPanic(map: TrustedSourceMap, { pc, target }: MappedInstruction): boolean {
  return [pc + 1, target ?? -1].some((way) => {
    const run = [...straightRun(map, way)];
    const ending = run.at(-1)?.name;
    return ending === "INVALID" || (ending === "REVERT" && run.some(({ pushed }) => isPanicSelector(pushed)));
  });
}

function entryOf(map: TrustedSourceMap, instruction: MappedInstruction, range: SourceRange): BranchEntry | undefined {
  const { build } = map;
  if (instruction.name === "JUMP") {
    const entry = instruction.jump === "in" ? exactly(build, "branches", range) : undefined;
    return entry && CHECKS.has(entry.kind) && callsCheck(map, instruction) ? entry : undefined;
  }
  // The IR pipeline checks a `require` in a helper. Where it inlines that, only the condition keeps its range.
  const entry = instruction.range
    ? (exactly(build, "branches", range) ?? assemblyBranch(build, range))
    : around(build, "branches", range).find(({ kind, condition }) => CHECKS.has(kind) && isSameSpan(condition, range));
  return entry && entry.kind !== "assert" && guardsPanic(map, instruction) ? undefined : entry;
}

/** In the project's own sources, by the pc of the JUMPI, or of the JUMP to a helper that begins with it. */
export function branchSitesOf(map: TrustedSourceMap): Map<number, BranchSite> {
  const sites = new Map<number, BranchSite>();
  for (const instruction of map.instructions) {
    const { name, position, pc } = instruction;
    if ((name !== "JUMP" && name !== "JUMPI") || !position.own || position.own !== position.any) continue;
    const entry = entryOf(map, instruction, position.own);
    if (entry) sites.set(pc, toSite(map.build, position.own, entry));
  }
  return sites;
}
