/**
 * Takes out of sources what cannot change the code of some contracts, so that solc has less to analyse and generate.
 * Every offset stays as it was. Two things go:
 *
 * - The function bodies of contracts that are not inherited. Such a contract compiles to a stub, which `relink` replaces.
 * - The functions that nothing names, unless they can be called from outside. Were one needed, solc would say so.
 */

import type { FunctionEntry, SourceIndex, TextSpan } from "../build.ts";
import { endOfCode, namesIn } from "../scan.ts";
import type { JobFile } from "./job.ts";

/** A short body saves nothing, and a constructor may depend on what it returns, as on `_msgSender()`. */
const MIN_BLANKED_BODY = 80;
/** Slimming was checked against solc from this release on, and the assembler follows no older one. */
export const OLDEST_SLIMMED = "0.8.13";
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

/** A function that a contract or interface declares without a body. */
export interface Unimplemented extends TextSpan, Pick<FunctionEntry, "name" | "visibility"> {
  kind: "unimplemented";
}

export interface Slimmable {
  index: SourceIndex;
  unimplemented: Unimplemented[];
}

interface Removal extends TextSpan {
  /** What stands at the start of the space. */
  instead: string;
}

/** A function that is deleted unless all of its `names` come to be used. */
interface Optional {
  file: JobFile;
  names: string[];
  whole: TextSpan;
  /** What goes even if it is used. */
  body?: Removal;
}

const INTERFACE_ID = /\btype\s*\([^()]*?([\w$]+)\s*\)\s*\.\s*interfaceId/g;

/** `factsOf` has nothing for a file that must stay whole. `kept` names the contracts whose code must not change. */
export function slimmed(
  files: readonly JobFile[],
  factsOf: (file: JobFile) => Slimmable | undefined,
  kept: readonly string[],
): JobFile[] {
  const originals = new Map<string, string[]>();
  for (const [local, original] of files.flatMap(({ imports }) => imports.flatMap(({ symbols = [] }) => symbols))) {
    if (local !== original) originals.set(local, [...(originals.get(local) ?? []), original]);
  }
  // An interface's id is made of all its functions, so one whose id is taken stays as it is.
  const identified = files.flatMap(({ text }) => [...text.matchAll(INTERFACE_ID)].map(([, name]) => name));
  const intact = withBases([...kept, ...identified], files, originals);
  const used = new Set<string>();
  const use = (name: string): void => {
    if (used.has(name)) return;
    used.add(name);
    for (const original of originals.get(name) ?? []) use(original);
  };
  const useAll = (text: string): void => namesIn(text).forEach(use);

  const removals = new Map<JobFile, Removal[]>(files.map((file) => [file, []]));
  let optional: Optional[] = [];
  for (const file of files) {
    const { text } = file;
    const { index, unimplemented = [] } = factsOf(file) ?? {};
    let [read, previous] = [0, 0];
    for (const entry of [...(index?.functions ?? []), ...unimplemented].sort((a, b) => a.start - b.start)) {
      const owner = index?.contracts.find(({ start, end }) => start <= entry.start && entry.end <= end);
      // A doc comment goes with its function, or it would describe the next one.
      const whole = { start: previous + endOfCode(text.slice(previous, entry.start)), end: entry.end };
      previous = entry.end;
      if (!owner) continue;
      const isLibrary = owner.kind === "library";
      const isStub = !isLibrary && !intact.has(owner.name);
      const body =
        isStub && entry.kind !== "unimplemented" && canBlank(entry, text, owner)
          ? { start: entry.bodyStart, end: entry.end, instead: "{}" }
          : undefined;
      const isExposed = intact.has(owner.name) && entry.visibility !== "internal" && entry.visibility !== "private";
      const isOptional = (entry.kind === "unimplemented" || entry.kind === "function") && !isExposed;
      // What stays of a library may call the rest of it without naming the library.
      if (isLibrary && !isOptional) use(owner.name);
      if (isOptional) optional.push({ file, names: isLibrary ? [entry.name, owner.name] : [entry.name], whole, body });
      else if (body) removals.get(file)?.push(body);
      else continue;
      useAll(text.slice(read, isOptional ? whole.start : body?.start));
      read = entry.end;
    }
    useAll(text.slice(read));
  }
  for (let before = -1; before !== used.size; ) {
    before = used.size;
    optional = optional.filter(({ file, names, whole, body }) => {
      if (!names.every((name) => used.has(name))) return true;
      useAll(file.text.slice(whole.start, body?.start ?? whole.end));
      if (body) removals.get(file)?.push(body);
      return false;
    });
  }
  for (const { file, whole } of optional) removals.get(file)?.push({ ...whole, instead: "" });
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
function canBlank({ kind, start, bodyStart, end }: FunctionEntry, text: string, contract: TextSpan): boolean {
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
