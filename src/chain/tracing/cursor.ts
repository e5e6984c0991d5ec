/**
 * Follows a frame's jumps to say which line it is on. The pc of a REVERT is not enough: it often lies in a helper that
 * the compiler wrote, in a dependency, or in a block that the optimizer shares between statements.
 */

import type { Artifact, Build, Bytecode } from "../../project/build.ts";
import { type Instruction, type SourceRange, sourceMapOf } from "../../project/source-map.ts";
import { fromHex } from "../bytes.ts";

export const JUMP = 0x56;
export const JUMPI = 0x57;
const JUMPDEST = 0x5b;

export type CodePart = "runtime" | "creation";

/** The nearest ranges, in any source and in the project's own. */
export interface Position {
  any?: SourceRange;
  own?: SourceRange;
}

interface Landmark extends Position {
  instruction: Instruction;
}

interface Landmarks {
  /** By pc: the last ranges in its basic block up to there. */
  at: Map<number, Landmark>;
  /** Blocks that several JUMPIs lead to. */
  shared: Set<number>;
}

/** The compiler gives the range of the whole contract to the dispatcher and to what it cannot place. */
export function isPlaced(build: Build, range: SourceRange | undefined): range is SourceRange {
  if (!range) return false;
  const start = build.sources[range.path].slice(range.start, range.start + 10);
  return !/^(?:contract|abstract|library|interface)\s/.test(start);
}

const landmarksByCode = new WeakMap<Bytecode, Landmarks>();

function survey(build: Build, artifact: Artifact, part: CodePart): Landmarks {
  const code = fromHex(artifact[part].object);
  const own = new Set(build.ownSources);
  const landmarks: Landmarks = { at: new Map(), shared: new Set() };
  const targets = new Set<number>();
  let position: Position = {};
  let previous = 0;
  for (const instruction of sourceMapOf(build, artifact, part).instructions) {
    const { pc, opcode, range } = instruction;
    if (opcode === JUMPDEST) position = {};
    else if (range !== position.any && isPlaced(build, range)) {
      position = { any: range, own: own.has(range.path) ? range : position.own };
    }
    landmarks.at.set(pc, { ...position, instruction });
    if (opcode === JUMPI) {
      const target = code.subarray(previous + 1, pc).reduce((sum, byte) => sum * 256 + byte, 0);
      (targets.has(target) ? landmarks.shared : targets).add(target);
    }
    if (opcode === JUMP || opcode === JUMPI) position = {};
    previous = pc;
  }
  landmarksByCode.set(artifact[part], landmarks);
  return landmarks;
}

export function contains(outer: SourceRange | undefined, inner: SourceRange | undefined): boolean {
  return !!outer && !!inner && outer.path === inner.path && outer.start <= inner.start && inner.end <= outer.end;
}

export class Cursor implements Position {
  any: SourceRange | undefined;
  own: SourceRange | undefined;
  readonly #landmarks: Landmarks;
  /** Where each internal function that is running was called from. */
  readonly #callSites: Position[] = [];
  /** In a shared block, whose ranges may be those of another statement. */
  #inSharedBlock = false;

  constructor(build: Build, artifact: Artifact, part: CodePart) {
    this.#landmarks = landmarksByCode.get(artifact[part]) ?? survey(build, artifact, part);
  }

  /** As `Observer.jump`. */
  follow(from: number, to: number): void {
    const landmark = this.#landmarks.at.get(from);
    if (!landmark) return;
    const { opcode, jump } = landmark.instruction;
    if (landmark.any && (opcode === JUMPI || !this.#inSharedBlock || contains(this.any, landmark.any))) {
      this.any = landmark.any;
      this.own = landmark.own ?? this.own;
      if (opcode === JUMPI) this.#inSharedBlock = to !== from + 1 && this.#landmarks.shared.has(to);
    }
    if (opcode !== JUMP) return;
    if (jump === "in") this.#callSites.push({ any: this.any, own: this.own });
    else if (jump === "out") Object.assign(this, this.#callSites.pop());
  }
}
