/**
 * A source map with only the ranges that can be believed. The compiler gives the whole contract's range to what it
 * cannot place, and the optimizer merges equal blocks and constants, keeping the range of any one of them.
 */

import type { Artifact, Build, Bytecode, FunctionEntry } from "../../project/build.ts";
import { type Instruction, type SourceRange, sourceIndexOf, sourceMapOf } from "../../project/source-map.ts";
import { fromHex } from "../bytes.ts";
import { type DisassembledName, opcodeOf, pushedAt } from "../code/disassemble.ts";
import { memoize } from "../memo.ts";
import { contains, textOf } from "./spans.ts";

export type CodePart = "runtime" | "creation";

/** The nearest ranges, in any source and in the project's own. */
export interface Position {
  any?: SourceRange;
  own?: SourceRange;
}

export interface MappedInstruction extends Instruction {
  name: DisassembledName;
  /** Its index in `TrustedSourceMap.instructions`. */
  index: number;
  /** The function that holds `range`. */
  owner?: FunctionEntry;
  /** The last ranges in its basic block up to here. */
  position: Position;
  /** What a PUSH pushes. */
  pushed?: bigint;
  /** Where a jump goes, if the instruction before it says so. */
  target?: number;
}

export interface TrustedSourceMap {
  build: Build;
  ownSources: ReadonlySet<string>;
  /** Whether the optimizer may have merged code. */
  isOptimized: boolean;
  instructions: MappedInstruction[];
  at: Map<number, MappedInstruction>;
  /** Targets of conditional jumps whose blocks may carry the ranges of another statement. */
  sharedTargets: Set<number>;
  /** Labels that are reached from several places. */
  joins: Set<number>;
  /** The functions of the sources that begin at labels. */
  entries: Map<number, FunctionEntry>;
  /** Labels in code that the compiler wrote. */
  helpers: Set<number>;
}

const LITERAL = /^(?:[\d"']|(?:true|false)$)/;

function isJump(name: DisassembledName): boolean {
  return name === "JUMP" || name === "JUMPI";
}

function toBlocks(instructions: readonly Instruction[]): Instruction[][] {
  const blocks: Instruction[][] = [[]];
  for (const instruction of instructions) {
    const { name, final } = opcodeOf(instruction.opcode);
    if (name === "JUMPDEST") blocks.push([]);
    blocks[blocks.length - 1].push(instruction);
    if (final || isJump(name)) blocks.push([]);
  }
  return blocks.filter((block) => block.length > 0);
}

function repeated(values: readonly (number | undefined)[]): Set<number> {
  const [seen, again] = [new Set<number>(), new Set<number>()];
  for (const value of values) if (value !== undefined) (seen.has(value) ? again : seen).add(value);
  return again;
}

/** The labels that the instruction above runs into. */
function fallenInto(instructions: readonly Instruction[]): number[] {
  return instructions.flatMap(({ pc, opcode }, index) => {
    const above = opcodeOf(instructions[index - 1]?.opcode);
    return opcodeOf(opcode).name === "JUMPDEST" && !above.final && above.name !== "JUMP" ? pc : [];
  });
}

function trust(build: Build, artifact: Artifact, part: CodePart): TrustedSourceMap {
  const code = fromHex(artifact[part].object);
  const raw = sourceMapOf(build, artifact, part).instructions;
  const ownSources = new Set(build.ownSources);
  const isOptimized = build.units[artifact.unit].optimized;
  const ownerOf = memoize(({ path, start }: SourceRange) =>
    sourceIndexOf(build, path).functions.find((candidate) => candidate.start <= start && start < candidate.end),
  );
  const isLiteral = memoize((range: SourceRange) => LITERAL.test(textOf(build, range)));
  const wellMapped = new Set(raw.map(({ range }) => range && !isLiteral(range) && ownerOf(range)));
  const constants = raw.map(({ pc }) => pushedAt(code, pc));
  const pushedPcs = constants.map((constant) => (constant && constant < code.length ? Number(constant) : undefined));
  const pushedOften = repeated(pushedPcs);
  const instructions: MappedInstruction[] = [];
  const entries = new Map<number, FunctionEntry>();
  const helpers = new Set<number>();
  let lastOwner: FunctionEntry | undefined;
  for (const block of toBlocks(raw)) {
    const last = block[block.length - 1];
    const ending = opcodeOf(last.opcode);
    const fails = ending.name === "REVERT" || ending.name === "INVALID";
    const isJoin = pushedOften.has(block[0].pc) && opcodeOf(block[0].opcode).name === "JUMPDEST";
    let position: Position = {};
    for (const { pc, opcode, jump, range: given } of block) {
      const { name } = opcodeOf(opcode);
      const index = instructions.length;
      const holder = given && ownerOf(given);
      const isWhole = holder !== undefined && given?.start === holder.start;
      if (name === "JUMPDEST" && isWhole) entries.set(pc, holder);
      if (name === "JUMPDEST" && !holder) helpers.add(pc);
      if (name === "JUMPDEST" && !isJoin) lastOwner = holder ?? lastOwner;
      const isMerged = isJoin && (fails || isWhole);
      // A literal in the middle of other code may be another function's. One that is all of its function is its own.
      const isStray = given && isLiteral(given) && holder !== lastOwner && (lastOwner || wellMapped.has(holder));
      // A label carries the range of whichever statement came last.
      const [range, owner] = !holder || name === "JUMPDEST" || isMerged || isStray ? [] : [given, holder];
      lastOwner = owner ?? lastOwner;
      if (range && range !== position.any) {
        position = { any: range, own: ownSources.has(range.path) ? range : position.own };
      }
      const target = isJump(name) ? pushedPcs[index - 1] : undefined;
      instructions.push({ pc, opcode, name, jump, index, range, owner, position, pushed: constants[index], target });
    }
    if (last.jump === "out" || ending.final) lastOwner = undefined;
  }
  const branchTargets = instructions.map(({ name, target }) => (name === "JUMPI" ? target : undefined));
  const afterBranch = (pc: number): boolean => opcodeOf(code[pc - 1]).name === "JUMPI";
  const fallen = fallenInto(raw);
  const map: TrustedSourceMap = {
    build,
    ownSources,
    isOptimized,
    instructions,
    at: new Map(instructions.map((instruction) => [instruction.pc, instruction])),
    sharedTargets: repeated([...branchTargets, ...fallen.filter(afterBranch)]),
    joins: repeated([...pushedPcs, ...fallen]),
    entries,
    helpers,
  };
  for (const jump of instructions) {
    if (jump.name === "JUMPI" && jump.range && revertsInside(map, jump.range, jump.target ?? -1)) {
      map.sharedTargets.add(jump.target ?? -1);
    }
  }
  return map;
}

/** Whether a way of an `if` leads straight to a revert in its body. Any range outside it there is a stray one. */
function revertsInside(map: TrustedSourceMap, statement: SourceRange, pc: number): boolean {
  const run = [...straightRun(map, pc)];
  return run.at(-1)?.name === "REVERT" && run.some(({ range }) => contains(statement, range));
}

const maps = new WeakMap<Bytecode, TrustedSourceMap>();

export function trustedMapOf(build: Build, artifact: Artifact, part: CodePart): TrustedSourceMap {
  const map = maps.get(artifact[part]) ?? trust(build, artifact, part);
  maps.set(artifact[part], map);
  return map;
}

/** The instructions that run from a pc on, up to the first choice. Jumps to known targets are followed. */
export function* straightRun(map: TrustedSourceMap, pc: number): Generator<MappedInstruction> {
  const seen = new Set<MappedInstruction>();
  for (let next = map.at.get(pc); next && !seen.has(next); ) {
    yield next;
    seen.add(next);
    if (next.name === "JUMPI" || opcodeOf(next.opcode).final) return;
    next = next.name === "JUMP" ? map.at.get(next.target ?? -1) : map.instructions[next.index + 1];
  }
}
