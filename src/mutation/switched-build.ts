/** Finds the largest set of mutants that compiles as one build. */

import { CompileError } from "../project/index.ts";
import type { Diagnostic } from "../project/solc/standard-json.ts";
import type { MutantCandidate } from "./mutants.ts";
import { mutantAt, switchedSources } from "./switching.ts";

export type Overlay = Record<string, string>;

export interface SwitchedBuild<Built> {
  built: Built;
  switched: MutantCandidate[];
  /** No switch could hold these, so each edit has to be compiled as it is. */
  unswitched: MutantCandidate[];
  /** With the compiler's reason for refusing the edit. */
  refused: Map<MutantCandidate, string>;
}

const ENDS_PATHS = ["revert", "require", "statement"];

function overlayOf(candidates: readonly MutantCandidate[]): Overlay {
  return switchedSources(candidates.flatMap(({ rewrites }) => rewrites ?? []));
}

/** The mutants of the function that an error lies in. */
function suspectsOf(
  { sourceLocation }: Diagnostic,
  overlay: Overlay,
  candidates: readonly MutantCandidate[],
): MutantCandidate[] {
  if (!sourceLocation || overlay[sourceLocation.file] === undefined) return [];
  const before = Buffer.from(overlay[sourceLocation.file]).subarray(0, sourceLocation.start + "function ".length + 80);
  const heads = [
    ...before.toString("latin1").matchAll(/\b(?:(?:function|modifier)\s+(?!cupel_)([\w$]+)|(constructor))\s*\(/g),
  ];
  const head = heads.findLast(({ index }) => index <= sourceLocation.start);
  const name = head?.[1] ?? head?.[2];
  const inside = candidates.filter(
    ({ mutant }) => mutant.file === sourceLocation.file && mutant.function.split(".").at(-1) === name,
  );
  // Without a revert, a path may reach the end of a function before its storage pointer is set.
  const dropped = inside.filter(({ mutant }) => ENDS_PATHS.includes(mutant.operator));
  return dropped.length > 0 ? dropped : inside;
}

/** `build` throws `CompileError` for an overlay that does not compile. */
export async function buildWithSwitches<Built>(
  candidates: readonly MutantCandidate[],
  build: (overlay: Overlay) => Promise<Built>,
): Promise<SwitchedBuild<Built>> {
  const refused = new Map<MutantCandidate, string>();
  /** The last overlay that compiles is the largest. */
  let built: Built | undefined;

  /** Adds as many of `wanted` to `kept` as compile with them. */
  const addFitting = async (kept: MutantCandidate[], wanted: MutantCandidate[]): Promise<MutantCandidate[]> => {
    const overlay = overlayOf([...kept, ...wanted]);
    try {
      built = await build(overlay);
      return [...kept, ...wanted];
    } catch (error) {
      if (!(error instanceof CompileError) || wanted.length === 0) throw error;
      const blamed = new Set<MutantCandidate>();
      for (const diagnostic of error.diagnostics) {
        const { file = "", start = 0 } = diagnostic.sourceLocation ?? {};
        const id = mutantAt(overlay[file] ?? "", start);
        const culprit = wanted.find((candidate) => candidate.id === id);
        if (culprit) refused.set(culprit, diagnostic.message);
        for (const suspect of culprit ? [culprit] : suspectsOf(diagnostic, overlay, wanted)) blamed.add(suspect);
      }
      if (blamed.size > 0)
        return addFitting(
          kept,
          wanted.filter((candidate) => !blamed.has(candidate)),
        );
      // The error names no place, so the halves are tried. First, the project must compile at all.
      await addFitting(kept, []);
      if (wanted.length === 1) return kept;
      const half = wanted.length >> 1;
      return addFitting(await addFitting(kept, wanted.slice(0, half)), wanted.slice(half));
    }
  };

  const switched = await addFitting(
    [],
    candidates.filter(({ rewrites }) => rewrites),
  );
  const isIn = new Set(switched);
  const unswitched = candidates.filter((candidate) => !isIn.has(candidate) && !refused.has(candidate));
  return { built: built as Built, switched, unswitched, refused };
}
