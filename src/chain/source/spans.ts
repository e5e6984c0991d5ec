/** Looks ranges up in the index that a build keeps of each file's syntax tree. */

import type { Build, FunctionEntry, SourceIndex, TextSpan } from "../../project/build.ts";
import { type SourceRange, sourceIndexOf } from "../../project/source-map.ts";
import type { SourcePlace } from "../trace.ts";

type Lists = { [Key in keyof SourceIndex as SourceIndex[Key] extends TextSpan[] ? Key : never]: SourceIndex[Key] };

export function spans(outer: TextSpan, inner: TextSpan): boolean {
  return outer.start <= inner.start && inner.end <= outer.end;
}

export function contains(outer: SourceRange | undefined, inner: SourceRange | undefined): boolean {
  return !!outer && !!inner && outer.path === inner.path && spans(outer, inner);
}

export function isSameSpan(a: TextSpan, b: TextSpan): boolean {
  return a.start === b.start && a.end === b.end;
}

/** The entries of one kind that hold a range, the outermost first. */
export function around<Key extends keyof Lists>(build: Build, list: Key, range: SourceRange): Lists[Key] {
  return (sourceIndexOf(build, range.path)[list] as TextSpan[]).filter((entry) => spans(entry, range)) as Lists[Key];
}

/** The entries of one kind inside a range, in order. */
export function inside<Key extends keyof Lists>(build: Build, list: Key, range: SourceRange): Lists[Key] {
  return (sourceIndexOf(build, range.path)[list] as TextSpan[]).filter((entry) => spans(range, entry)) as Lists[Key];
}

/** The entry of one kind that is exactly this range. */
export function exactly<Key extends keyof Lists>(
  build: Build,
  list: Key,
  range: SourceRange,
): Lists[Key][number] | undefined {
  return (sourceIndexOf(build, range.path)[list] as Lists[Key][number][]).find((entry) => isSameSpan(entry, range));
}

export function textOf(build: Build, { path, start, end }: TextSpan & { path: string }): string {
  return build.sources[path].slice(start, end);
}

/** Another span of the file that `known` is in. Lines are counted from `known`, so it should be near. */
export function rangeBeside(build: Build, known: SourceRange, { start, end }: TextSpan): SourceRange {
  const source = build.sources[known.path];
  const linesIn = (from: number, to: number): number => source.slice(from, to).split("\n").length - 1;
  const line = known.line + linesIn(known.start, start) - linesIn(start, known.start);
  const column = start === 0 ? 1 : start - source.lastIndexOf("\n", start - 1);
  return { path: known.path, start, end, line, column, endLine: line + linesIn(start, end) };
}

/** As in `Vault.deposit`. */
export function qualifiedName({ contract, name }: FunctionEntry): string {
  return contract ? `${contract}.${name}` : name;
}

/** The line on which a span of a file starts. */
export function placeAt(build: Build, path: string, { start, line }: { start: number; line: number }): SourcePlace {
  const source = build.sources[path];
  const end = source.indexOf("\n", start);
  const text = source.slice(source.lastIndexOf("\n", start) + 1, end === -1 ? undefined : end);
  return { path, line, text: text.trim() };
}
