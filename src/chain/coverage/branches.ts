/** Tells the jumps that stand for a choice in the source from the checks that the compiler adds. */

import type { Build } from "../../project/build.ts";
import type { SourceMap, SourceRange } from "../../project/source-map.ts";
import { JUMPI } from "../tracing/cursor.ts";

export interface BranchSite {
  range: SourceRange;
  /** The part of it in which the deciding comparison stands. */
  condition: SourceRange;
  text: string;
}

const COMMENT_OR_STRING = /\/\/.*|\/\*[\s\S]*?\*\/|"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'/g;
const STATEMENT = /^(?:if|require|assert|for|while|do|try|case|switch)\b/;
const DECLARATION = /^(?:function|modifier|constructor|fallback|receive|contract|abstract|library|interface)\b/;
const SHOWN_CHARACTERS = 100;

/** The same length, with comments and strings blanked. */
export function bareCode(source: string): string {
  return source.replace(COMMENT_OR_STRING, (match) => " ".repeat(match.length));
}

/** The index of the first match outside all brackets. */
function findOutsideBrackets(code: string, pattern: RegExp): number | undefined {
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

function siteAt(source: string, range: SourceRange): BranchSite | undefined {
  const written = source.slice(range.start, range.end);
  const length = DECLARATION.test(written) ? undefined : conditionLength(bareCode(written));
  if (length === undefined) return undefined;
  const text = written.slice(0, length).replace(/\s+/g, " ").trim();
  const shown = text.length > SHOWN_CHARACTERS ? `${text.slice(0, SHOWN_CHARACTERS)}…` : text;
  return { range, condition: { ...range, end: range.start + length }, text: shown };
}

/** By pc, in the project's own sources. */
export function branchSitesOf(build: Build, map: SourceMap): Map<number, BranchSite> {
  const own = new Set(build.ownSources);
  const sites = new Map<number, BranchSite>();
  for (const { pc, opcode, range } of map.instructions) {
    const site = opcode === JUMPI && range && own.has(range.path) && siteAt(build.sources[range.path], range);
    if (site) sites.set(pc, site);
  }
  return sites;
}
