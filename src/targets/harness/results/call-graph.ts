/** Which of a harness's own functions its checks and handlers call, by name. */

import { spans } from "../../../chain/source/spans.ts";
import type { Artifact, Build } from "../../../project/build.ts";

/** The names that functions of the contract or its bases call, starting from `roots` and at any depth. */
export function namesCalledFrom(build: Build, artifact: Artifact, roots: readonly string[]): Set<string> {
  const contracts = new Set([artifact.name, ...artifact.bases]);
  const callees = new Map<string, string[]>();
  for (const [path, { functions, calls }] of Object.entries(build.units[artifact.unit].index)) {
    for (const entry of functions) {
      if (entry.contract !== undefined && !contracts.has(entry.contract)) continue;
      const body = build.sources[path]?.slice(entry.bodyStart, entry.end) ?? "";
      const names = [
        ...calls.filter((call) => spans(entry, call)).map(({ name }) => name),
        ...(body.match(/(?<=\b(?:this|super)\.)\w+/g) ?? []),
        ...entry.modifiers,
      ];
      callees.set(entry.name, [...(callees.get(entry.name) ?? []), ...names]);
    }
  }
  const called = new Set(roots.flatMap((root) => callees.get(root) ?? []));
  for (const name of called) for (const callee of callees.get(name) ?? []) called.add(callee);
  return called;
}
