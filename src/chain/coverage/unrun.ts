/** Coverage of the code that no bytecode of a run holds, from the syntax tree alone. */

import type { SourceIndex } from "../../project/build.ts";
import { qualifiedName } from "../source/spans.ts";
import type { FileCoverage } from "./types.ts";

/**
 * Each function of a contract that has none in `known` counts as not run. Other functions are left out, since the
 * optimizer may have merged them into one that ran.
 */
export function unrunCoverage(path: string, { functions }: SourceIndex, known: FileCoverage | undefined): FileCoverage {
  const listed = new Set(known?.functions.map(({ line, name }) => `${line} ${name}`));
  const isListed = (entry: SourceIndex["functions"][number]): boolean =>
    listed.has(`${entry.line} ${qualifiedName(entry)}`);
  const compiled = new Set(functions.filter(isListed).map(({ contract }) => contract));
  const unrun = functions.filter(({ contract }) => !compiled.has(contract));
  return {
    path,
    functions: unrun.map((entry) => ({ name: qualifiedName(entry), line: entry.line, hits: 0 })),
    lines: [...new Set(unrun.flatMap(({ lines }) => lines))].map((line) => ({ line, succeeded: 0, reverted: 0 })),
    branches: [],
  };
}
