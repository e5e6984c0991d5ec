/** Where the calls of a handler that never succeeded came to an end. */

import type { Chain } from "../../chain/index.ts";
import { spans } from "../../chain/source/spans.ts";
import type { CallTrace, SourcePlace } from "../../chain/trace.ts";
import { sourceIndexOf } from "../../project/source-map.ts";
import type { Call } from "../../search/target.ts";

export interface Stop {
  place: SourcePlace;
  /** The function does nothing but revert, as a disabled `renounceOwnership` does. */
  isByDesign: boolean;
}

/** Each is a replay with tracing. */
const MAX_TRIES = 4;

/** Whether the line is a `revert` with which a function of that name begins. */
function beginsByReverting({ build }: Chain, { path, line }: SourcePlace, name: string): boolean {
  const source = build.sources[path];
  if (source === undefined) return false;
  const { functions, reverts, calls } = sourceIndexOf(build, path);
  const always = calls.filter(({ start, end }) => /^require\s*\(\s*false\b/.test(source.slice(start, end)));
  return [...reverts, ...always].some((revert) => {
    const entry = functions.find((candidate) => candidate.name === name && spans(candidate, revert));
    const before = entry && source.slice(entry.bodyStart + 1, revert.start).replace(/\/\/.*|\/\*[\s\S]*?\*\//g, "");
    return before?.trim() === "" && source.slice(0, revert.start).split("\n").length === line;
  });
}

/**
 * `sequences` take every edge of the run, in the order in which they were found, so the last ones got furthest. A call
 * that ended with the handler's commonest error is preferred, since the report names that one.
 */
export function stopOf(
  target: { chain: Chain; traceLast(calls: readonly Call[]): CallTrace | undefined },
  sequences: readonly (readonly Call[])[],
  { action, name, reverts }: { action: number; name: string; reverts: Record<string, number> },
): Stop | undefined {
  const attempts = sequences.flatMap((calls) => {
    const last = calls.findLastIndex((call) => call.action === action);
    return last < 0 ? [] : [calls.slice(0, last + 1)];
  });
  // An error is counted without its arguments, unless they are its message.
  const usual = Object.keys(reverts)[0]?.replace(/\([^"]*\)$/, "") ?? "";
  let place: SourcePlace | undefined;
  for (const calls of attempts.slice(-MAX_TRIES).reverse()) {
    const trace = target.traceLast(calls);
    const isUsual = trace?.place !== undefined && trace.result.startsWith(usual);
    if (isUsual || !place) place = trace?.place;
    if (isUsual) break;
  }
  const bareName = name.replace(/\(.*/, "").replace(/.*\./, "");
  return place && { place, isByDesign: beginsByReverting(target.chain, place, bareName) };
}
