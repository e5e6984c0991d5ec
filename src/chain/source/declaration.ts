/** Where a contract's functions are written. */

import type { Artifact, Build } from "../../project/build.ts";
import { sourceIndexOf, sourceMapOf } from "../../project/source-map.ts";
import { selectorToHex } from "../bytes.ts";
import type { SourcePlace } from "../trace.ts";
import { around, placeAt, textOf } from "./spans.ts";

/** The first line of the function that a call runs, in the contract or its nearest base. A getter has none. */
export function declarationOf(
  build: Build,
  artifact: Artifact,
  { name, selector }: { name: string; selector: number },
): SourcePlace | undefined {
  // Contracts of other files may have the same name as the contract or one of its bases.
  const paths = [artifact.path, ...build.units[artifact.unit].sourcePaths.filter((path) => path in build.sources)];
  const digits = selectorToHex(selector).slice(2);
  for (const contract of [artifact.name, ...artifact.bases]) {
    for (const path of contract === artifact.name ? [artifact.path] : paths) {
      const entry = sourceIndexOf(build, path).functions.find(
        (candidate) =>
          candidate.contract === contract &&
          candidate.name === name &&
          (candidate.selector ?? digits) === digits &&
          ["public", "external"].includes(candidate.visibility),
      );
      if (entry) return placeAt(build, path, entry);
    }
  }
  return undefined;
}

/** The text of every function that has code in a contract's runtime code, inherited and library functions included. */
export function functionsRunBy(build: Build, artifact: Artifact): string[] {
  const ranges = new Set(sourceMapOf(build, artifact).instructions.flatMap(({ range }) => range ?? []));
  const paths = new Map(
    [...ranges].flatMap((range) => around(build, "functions", range).map((entry) => [entry, range.path] as const)),
  );
  return [...paths].map(([entry, path]) => textOf(build, { ...entry, path }));
}
