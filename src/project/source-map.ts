/** From a program counter to the source that it was compiled from. solc counts UTF-8 bytes; places count characters. */

import type { Artifact, Build, SourceIndex } from "./build.ts";

export interface SourceRange {
  path: string;
  /** Indexes into the string `Build.sources[path]`. */
  start: number;
  end: number;
  /** Of `start`, from 1. */
  line: number;
  column: number;
  endLine: number;
}

export interface Instruction {
  pc: number;
  opcode: number;
  /** Missing for code that the compiler made up. */
  range?: SourceRange;
  /** Whether a jump enters or leaves an internal function. */
  jump: "in" | "out" | "regular";
}

export interface SourceMap {
  /** In order, without the data and metadata that follow the code. */
  instructions: Instruction[];
  at(pc: number): Instruction | undefined;
}

const PUSH1 = 0x60;
const PUSH32 = 0x7f;
const JUMPS: Record<string, Instruction["jump"]> = { i: "in", o: "out" };

const maps = new WeakMap<object, SourceMap>();
const locators = new WeakMap<Build, Map<string, Locator>>();

/** `path` is a key of `Build.sources`. */
export function sourceIndexOf(build: Build, path: string): SourceIndex {
  const unit = build.units.find(({ index }) => Object.hasOwn(index, path));
  if (!unit) throw new Error(`${path} is not in the build.`);
  return unit.index[path];
}

/** Decoded on first use and kept. */
export function sourceMapOf(build: Build, artifact: Artifact, part: "runtime" | "creation" = "runtime"): SourceMap {
  let map = maps.get(artifact[part]);
  if (!map) {
    const instructions = decode(build, artifact, part);
    const byPc = new Map(instructions.map((instruction) => [instruction.pc, instruction]));
    map = { instructions, at: (pc) => byPc.get(pc) };
    maps.set(artifact[part], map);
  }
  return map;
}

function decode(build: Build, artifact: Artifact, part: "runtime" | "creation"): Instruction[] {
  const { object, sourceMap } = artifact[part];
  if (sourceMap === "") return [];
  const code = Buffer.from(object, "hex");
  const paths = build.units[artifact.unit].sourcePaths;
  const instructions: Instruction[] = [];
  // An empty field repeats the previous entry's.
  const fields = ["0", "0", "-1", "-"];
  let range: SourceRange | undefined;
  let pc = 0;
  for (const entry of sourceMap.split(";")) {
    if (pc >= code.length) break;
    if (entry !== "") {
      for (const [index, field] of entry.split(":").entries()) if (field !== "") fields[index] = field;
      const path = paths[Number(fields[2])];
      range = path && fields[0] !== "-1" ? locatorOf(build, path)(Number(fields[0]), Number(fields[1])) : undefined;
    }
    const opcode = code[pc];
    instructions.push({ pc, opcode, range, jump: JUMPS[fields[3]] ?? "regular" });
    pc += opcode >= PUSH1 && opcode <= PUSH32 ? opcode - PUSH1 + 2 : 1;
  }
  return instructions;
}

/**
 * The map with each file index replaced through the table. Places in the compiler's own sources are dropped: nothing
 * reads them, and they shift with the other files of the run.
 */
export function renumberSourceMap(sourceMap: string, table: readonly (number | undefined)[]): string {
  const fields: string[] = [];
  let written: string[] = [];
  const entries = sourceMap.split(";").map((entry) => {
    if (entry === "") return entry;
    for (const [index, field] of entry.split(":").entries()) if (field !== "") fields[index] = field;
    const file = table[Number(fields[2])];
    const next = [
      ...(file === undefined ? ["-1", "-1", "-1"] : [fields[0], fields[1], String(file)]),
      ...fields.slice(3),
    ];
    const changes = next.map((field, index) => (field === written[index] ? "" : field));
    written = next;
    return changes.join(":").replace(/:+$/, "");
  });
  return entries.join(";");
}

type Locator = (byteOffset: number, byteLength: number) => SourceRange;

/** Turns the byte offsets of solc into a range. */
export function locatorOf(build: Build, path: string): Locator {
  const known = locators.get(build) ?? new Map<string, Locator>();
  locators.set(build, known);
  const locator = known.get(path) ?? makeLocator(path, build.sources[path]);
  known.set(path, locator);
  return locator;
}

export function makeLocator(path: string, text: string): Locator {
  const size = Buffer.byteLength(text);
  const indexAt = new Uint32Array(size + 1);
  const lineAt = new Uint32Array(size + 1);
  const lineStarts = [0];
  let byte = 0;
  for (let index = 0; index <= text.length; index++) {
    const unit = text.charCodeAt(index);
    indexAt[byte] = index;
    lineAt[byte] = lineStarts.length;
    if (unit === 10) lineStarts.push(index + 1);
    // Each half of a surrogate pair stands for two of its four bytes.
    byte += unit < 0x80 ? 1 : unit < 0x800 || (unit & 0xf800) === 0xd800 ? 2 : 3;
  }
  return (byteOffset, byteLength) => {
    const from = Math.min(byteOffset, size);
    const to = Math.min(byteOffset + byteLength, size);
    const [start, line] = [indexAt[from], lineAt[from]];
    return { path, start, end: indexAt[to], line, column: start - lineStarts[line - 1] + 1, endLine: lineAt[to] };
  };
}
