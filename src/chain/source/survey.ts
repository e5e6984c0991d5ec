/**
 * A source map with only the ranges that can be believed. The compiler gives the whole contract's range to what it
 * cannot place, and the optimizer merges equal blocks and constants, keeping the range of any one of them.
 */

import type { Artifact, Build, Bytecode } from "../../project/build.ts";
import { type Instruction, type SourceRange, sourceMapOf } from "../../project/source-map.ts";
import { fromHex } from "../bytes.ts";
import { memoize } from "../memo.ts";
import { outline, type SourceFunction } from "./outline.ts";

export const Opcode = {
  Stop: 0,
  Add: 0x01,
  Subtract: 0x03,
  IsZero: 0x15,
  Xor: 0x18,
  Jump: 0x56,
  JumpIf: 0x57,
  Label: 0x5b,
  Log0: 0xa0,
  Log4: 0xa4,
  Return: 0xf3,
  Revert: 0xfd,
};

export type CodePart = "runtime" | "creation";

/** The nearest ranges, in any source and in the project's own. */
export interface Position {
  any?: SourceRange;
  own?: SourceRange;
}

export interface Step extends Instruction {
  /** In `Survey.steps`. */
  index: number;
  /** The function that holds `range`. */
  owner?: SourceFunction;
  /** The last ranges in its basic block up to here. */
  position: Position;
  /** The function that holds `position.any`. */
  within?: SourceFunction;
  /** Where a jump goes, if the instruction before it says so. */
  target?: number;
}

export interface Survey {
  sources: Build["sources"];
  steps: Step[];
  at: Map<number, Step>;
  /** Blocks that several conditional jumps lead to. */
  sharedTargets: Set<number>;
  /** Labels that are pushed in several places. */
  joins: Set<number>;
}

const PUSH1 = 0x60;
const PUSH4 = 0x63;
const BLOCK_ENDS = new Set([Opcode.Stop, Opcode.Jump, Opcode.JumpIf, Opcode.Return]);
const LITERAL = /^(?:[\d"']|(?:true|false)$)/;

const functionsIn = memoize(outline, 1024);

export function contains(outer: SourceRange | undefined, inner: SourceRange | undefined): boolean {
  return !!outer && !!inner && outer.path === inner.path && outer.start <= inner.start && inner.end <= outer.end;
}

function endsBlock(opcode: number): boolean {
  return BLOCK_ENDS.has(opcode) || opcode >= Opcode.Revert;
}

function toBlocks(instructions: readonly Instruction[]): Instruction[][] {
  const blocks: Instruction[][] = [[]];
  for (const instruction of instructions) {
    if (instruction.opcode === Opcode.Label) blocks.push([]);
    blocks[blocks.length - 1].push(instruction);
    if (endsBlock(instruction.opcode)) blocks.push([]);
  }
  return blocks.filter((block) => block.length > 0);
}

/** What an instruction pushes, if that could be a pc. */
function pushedBy(code: Uint8Array, instruction: Instruction | undefined): number | undefined {
  if (!instruction || instruction.opcode < PUSH1 || instruction.opcode > PUSH4) return undefined;
  const { pc, opcode } = instruction;
  return code.subarray(pc + 1, pc + 2 + opcode - PUSH1).reduce((sum, byte) => sum * 256 + byte, 0);
}

function repeated(values: readonly (number | undefined)[]): Set<number> {
  const [seen, again] = [new Set<number>(), new Set<number>()];
  for (const value of values) if (value !== undefined) (seen.has(value) ? again : seen).add(value);
  return again;
}

function makeSurvey(build: Build, artifact: Artifact, part: CodePart): Survey {
  const code = fromHex(artifact[part].object);
  const { instructions } = sourceMapOf(build, artifact, part);
  const own = new Set(build.ownSources);
  const ownerOf = memoize(({ path, start }: SourceRange) =>
    functionsIn(build.sources[path]).find((candidate) => candidate.start <= start && start < candidate.end),
  );
  const isLiteral = memoize(({ path, start, end }: SourceRange) => LITERAL.test(build.sources[path].slice(start, end)));
  const wellMapped = new Set(instructions.map(({ range }) => range && !isLiteral(range) && ownerOf(range)));
  const joins = repeated(instructions.map((instruction) => pushedBy(code, instruction)));
  const steps: Step[] = [];
  let lastOwner: SourceFunction | undefined;
  for (const block of toBlocks(instructions)) {
    const last = block[block.length - 1];
    const isJoin = block[0].opcode === Opcode.Label && joins.has(block[0].pc);
    let position: Position = {};
    let within: SourceFunction | undefined;
    for (const [index, instruction] of block.entries()) {
      const { pc, opcode, range, jump } = instruction;
      const owner = range && ownerOf(range);
      if (opcode === Opcode.Label && !isJoin) lastOwner = owner ?? lastOwner;
      const isMerged = isJoin && (last.opcode >= Opcode.Revert || range?.start === owner?.start);
      // A literal in the middle of other code may be another function's. One that is all of its function is its own.
      const isStray = range && isLiteral(range) && owner !== lastOwner && (lastOwner || wellMapped.has(owner));
      const target = endsBlock(opcode) ? pushedBy(code, block[index - 1]) : undefined;
      // A label carries the range of whichever statement came last.
      if (!range || !owner || opcode === Opcode.Label || isMerged || isStray) {
        steps.push({
          pc,
          opcode,
          jump,
          index: steps.length,
          range: undefined,
          owner: undefined,
          position,
          within,
          target,
        });
        continue;
      }
      lastOwner = within = owner;
      if (range !== position.any) position = { any: range, own: own.has(range.path) ? range : position.own };
      steps.push({ pc, opcode, jump, index: steps.length, range, owner, position, within, target });
    }
    if (last.jump === "out" || last.opcode >= Opcode.Return || last.opcode === Opcode.Stop) lastOwner = undefined;
  }
  const sharedTargets = repeated(steps.map(({ opcode, target }) => (opcode === Opcode.JumpIf ? target : undefined)));
  return { sources: build.sources, steps, at: new Map(steps.map((step) => [step.pc, step])), sharedTargets, joins };
}

const surveys = new WeakMap<Bytecode, Survey>();

export function surveyOf(build: Build, artifact: Artifact, part: CodePart): Survey {
  const survey = surveys.get(artifact[part]) ?? makeSurvey(build, artifact, part);
  surveys.set(artifact[part], survey);
  return survey;
}
