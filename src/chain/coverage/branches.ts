/** Tells the jumps that stand for a choice in the source from the checks that the compiler adds. */

import type { Build } from "../../project/build.ts";
import type { SourceRange } from "../../project/source-map.ts";
import { bareCode } from "../source/outline.ts";
import { Opcode, type Step, type Survey } from "../source/survey.ts";

export interface BranchSite {
  range: SourceRange;
  /** The part of it in which the deciding comparison stands. */
  condition: SourceRange;
  text: string;
}

const STATEMENT = /^(?:if|require|assert|for|while|do|try|case|switch)\b/;
const DECLARATION = /^(?:function|modifier|constructor|fallback|receive)\b/;
const CHECK = /^(?:require|assert)\b/;
const LONGEST_LEAD = 80;
const LONGEST_CHECK = 2000;
const SHOWN_CHARACTERS = 100;

/** The index of the first match outside all brackets. */
export function findOutsideBrackets(code: string, pattern: RegExp): number | undefined {
  let depth = 0;
  for (const match of code.matchAll(new RegExp(`${pattern.source}|[()[\\]{}]`, "g"))) {
    if ("})]".includes(match[0])) depth--;
    if (depth === 0 && pattern.test(match[0])) return match.index;
    if ("{([".includes(match[0])) depth++;
  }
  return undefined;
}

/** How much of the code at a jump makes the choice; undefined when it makes none. */
function conditionLength(code: string): number | undefined {
  if (/^(?:if|for|while)\s*\(/.test(code)) return (findOutsideBrackets(code, /\)/) ?? code.length) + 1;
  if (/^(?:if|try|case|switch)\b/.test(code)) return findOutsideBrackets(code, /\{/) ?? code.length;
  if (STATEMENT.test(code)) return code.length;
  return findOutsideBrackets(code, /&&|\|\||\?/) === undefined ? undefined : code.length;
}

export function oneLine(code: string): string {
  const text = code.replace(/\s+/g, " ").replaceAll("( ", "(").replaceAll(" )", ")").trim();
  return text.length > SHOWN_CHARACTERS ? `${text.slice(0, SHOWN_CHARACTERS)}…` : text;
}

function siteAt(source: string, range: SourceRange): BranchSite | undefined {
  const written = source.slice(range.start, range.end);
  const length = DECLARATION.test(written) ? undefined : conditionLength(bareCode(written));
  if (length === undefined) return undefined;
  return { range, condition: { ...range, end: range.start + length }, text: oneLine(written.slice(0, length)) };
}

/** The IR pipeline checks a `require` in a helper. Where it inlines that, only the condition keeps its range. */
function enclosingCheck(source: string, condition: SourceRange): SourceRange | undefined {
  const before = source.slice(Math.max(0, condition.start - LONGEST_LEAD), condition.start);
  const lead = /\b(?:require|assert)\s*\(\s*$/.exec(before)?.[0];
  if (!lead || !/^\s*[,)]/.test(source.slice(condition.end, condition.end + LONGEST_LEAD))) return undefined;
  const start = condition.start - lead.length;
  const length = findOutsideBrackets(bareCode(source.slice(start, start + LONGEST_CHECK)), /\)/);
  const line = condition.line - (lead.split("\n").length - 1);
  return length === undefined ? undefined : { ...condition, start, end: start + length + 1, line };
}

/** Whether a jump calls a helper that does nothing before it tests its argument. */
function callsCheck({ at }: Survey, { jump, target = -1 }: Step): boolean {
  const push = at.get(target + (at.get(target + 1)?.opcode === Opcode.IsZero ? 2 : 1));
  const tests = (offset: number): boolean => at.get((push?.pc ?? -9) + offset)?.opcode === Opcode.JumpIf;
  return jump === "in" && [2, 3, 4].some(tests);
}

function siteOf(build: Build, survey: Survey, step: Step): BranchSite | undefined {
  const range = step.position.own;
  if (!range || range !== step.position.any) return undefined;
  const source = build.sources[range.path];
  if (step.opcode === Opcode.Jump) {
    return CHECK.test(source.slice(range.start, range.end)) && callsCheck(survey, step)
      ? siteAt(source, range)
      : undefined;
  }
  if (step.opcode !== Opcode.JumpIf) return undefined;
  const statement = step.range ?? enclosingCheck(source, range);
  return statement && siteAt(source, statement);
}

/** In the project's own sources, by the pc of the JUMPI, or of the JUMP to a helper that begins with it. */
export function branchSitesOf(build: Build, survey: Survey): Map<number, BranchSite> {
  const sites = new Map<number, BranchSite>();
  for (const step of survey.steps) {
    const site = siteOf(build, survey, step);
    if (site) sites.set(step.pc, site);
  }
  return sites;
}
