/**
 * Takes out of sources what cannot change the code of some contracts, so that solc has less to analyse and generate.
 * Every offset stays as it was. Two things go:
 *
 * - The function bodies of contracts that are not inherited. Such a contract compiles to a stub, which `relink` replaces.
 * - The library functions that nothing names. Were one needed after all, solc would say so.
 */

import type { FunctionEntry, SourceIndex, Span } from "../build.ts";
import { endOfCode, namesIn } from "../scan.ts";
import type { JobFile } from "./job.ts";

/** A short body saves nothing, and a constructor may depend on what it returns, as on `_msgSender()`. */
const MIN_BLANKED_BODY = 80;
const MIN_UNUSED_LIBRARY_CHARACTERS = 20_000;

/**
 * Empties each large dependency that is one library which no other file uses. forge-std has one that is half of all
 * that a test imports.
 */
export function withoutUnusedLibraries(files: readonly JobFile[]): JobFile[] {
  return files.map((file) => {
    const [library, ...others] = file.contracts;
    if (file.isOwn || file.text.length < MIN_UNUSED_LIBRARY_CHARACTERS) return file;
    if (library?.kind !== "library" || others.length > 0 || library.functions.length > 0) return file;
    const name = library.name.replaceAll("$", "\\$");
    const use = new RegExp(`\\b${name}\\s*(\\.(?!sol\\b)|as\\b|for\\b|\\))`);
    const header = new RegExp(`^library\\s+${name}\\s*\\{`, "m").exec(file.text);
    if (!header || files.some((other) => other !== file && other.text.includes(library.name) && use.test(other.text))) {
      return file;
    }
    return { ...file, text: `${file.text.slice(0, header.index + header[0].length)}}`, hash: `${file.hash} unused` };
  });
}

interface Removal extends Span {
  /** What stands at the start of the space. */
  instead: string;
}

/** `indexOf` has nothing for a file that must stay whole. `kept` names the contracts whose code must not change. */
export function slimmed(
  files: readonly JobFile[],
  indexOf: (file: JobFile) => SourceIndex | undefined,
  kept: readonly string[],
): JobFile[] {
  const aliases = files.flatMap(({ imports }) => imports.flatMap(({ symbols = [] }) => symbols));
  const originals = new Map<string, string[]>();
  for (const [local, original] of aliases) {
    if (local !== original) originals.set(local, [...(originals.get(local) ?? []), original]);
  }
  const inherited = withBases(kept, files, originals);
  const used = new Set<string>();
  const use = (name: string): void => {
    if (used.has(name)) return;
    used.add(name);
    for (const original of originals.get(name) ?? []) use(original);
  };
  const useAll = (text: string): void => namesIn(text).forEach(use);

  const removals = new Map<JobFile, Removal[]>();
  let unused: { file: JobFile; entry: FunctionEntry; removal: Removal }[] = [];
  for (const file of files) {
    const { text } = file;
    const index = indexOf(file);
    const blanked: Removal[] = [];
    let [read, previous] = [0, 0];
    for (const entry of index?.functions ?? []) {
      const owner = index?.contracts.find(({ start, end }) => start <= entry.start && entry.end <= end);
      const gap = previous;
      previous = entry.end;
      if (!owner || inherited.has(owner.name)) continue;
      let removal: Removal | undefined;
      if (owner.kind !== "library") {
        if (canBlank(entry, text, owner)) removal = { start: entry.bodyStart, end: entry.end, instead: "{}" };
        if (removal) blanked.push(removal);
      } else if (entry.kind === "function") {
        // A doc comment goes with its function, or it would describe the next one.
        removal = { start: gap + endOfCode(text.slice(gap, entry.start)), end: entry.end, instead: "" };
        unused.push({ file, entry, removal });
      } else use(owner.name);
      if (!removal) continue;
      useAll(text.slice(read, removal.start));
      read = removal.end;
    }
    useAll(text.slice(read));
    removals.set(file, blanked);
  }
  for (let before = -1; before !== used.size; ) {
    before = used.size;
    unused = unused.filter(({ file, entry }) => {
      const isUsed = used.has(entry.name) && used.has(entry.contract ?? "");
      if (isUsed) useAll(file.text.slice(entry.start, entry.end));
      return !isUsed;
    });
  }
  for (const { file, removal } of unused) removals.get(file)?.push(removal);
  return files.map((file) => ({ ...file, text: without(file.text, removals.get(file) ?? []) }));
}

/** Contracts are told apart by name alone, which can only keep too much. */
function withBases(names: readonly string[], files: readonly JobFile[], originals: Map<string, string[]>): Set<string> {
  const bases = new Map(originals);
  for (const { name, bases: written } of files.flatMap(({ contracts }) => contracts)) {
    bases.set(name, [...(bases.get(name) ?? []), ...written.map((base) => base.slice(base.lastIndexOf(".") + 1))]);
  }
  const family = new Set(names);
  for (const name of family) for (const base of bases.get(name) ?? []) family.add(base);
  return family;
}

/** solc refuses an empty body that leaves a returned pointer or an immutable unassigned. */
function canBlank({ kind, start, bodyStart, end }: FunctionEntry, text: string, contract: Span): boolean {
  if (kind === "modifier" || end - bodyStart < MIN_BLANKED_BODY) return false;
  if (kind === "constructor") return !text.slice(contract.start, contract.end).includes("immutable");
  return !/\breturns\b.*\b(storage|calldata)\b/s.test(text.slice(start, bodyStart));
}

function without(text: string, removals: Removal[]): string {
  let [result, read] = ["", 0];
  for (const { start, end, instead } of removals.sort((a, b) => a.start - b.start)) {
    result += text.slice(read, start) + instead.padEnd(Buffer.byteLength(text.slice(start, end)));
    read = end;
  }
  return result + text.slice(read);
}
