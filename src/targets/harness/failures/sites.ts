/**
 * Where a failure arose, as a number. The engine gives the last branch before it, which is enough unless that branch
 * is in a helper that the compiler shares: checked arithmetic, or under the IR pipeline `assert` and `require`.
 * A library's wrapper around an assertion cheatcode is shared too, so there the wrapper's caller counts.
 */

import { type Chain, fromHex } from "../../../chain/index.ts";
import { OP } from "../../../evm/index.ts";
import { type Artifact, type Instruction, sourceIndexOf, sourceMapOf } from "../../../project/index.ts";
import { mix } from "./labels.ts";

/** An edge is the code's base plus twice the pc, modulo this. */
const EDGES = 2 ** 22;

export class Sites {
  readonly #chain: Chain;
  readonly #shared = new Map<number, boolean>();
  #bases: { artifact: Artifact; base: number }[] | undefined;

  constructor(chain: Chain) {
    this.#chain = chain;
  }

  /** Of the last transaction. */
  read(): number {
    const { failureSite: edge, failureCaller } = this.#chain.evm.lane;
    const { lastFailure, lastFailureCaller } = this.#chain.cheats;
    if (lastFailure !== undefined && lastFailureCaller > 0) return mix(mix(1, lastFailureCaller), edge);
    let isShared = this.#shared.get(edge);
    if (isShared === undefined) {
      isShared = this.#isInHelper(edge);
      this.#shared.set(edge, isShared);
    }
    return isShared ? failureCaller * EDGES + edge : edge;
  }

  #isInHelper(edge: number): boolean {
    const { build, evm } = this.#chain;
    this.#bases ??= build.artifacts
      .filter(({ runtime }) => runtime.object !== "")
      .map((artifact) => ({ artifact, base: evm.coverage.base(fromHex(artifact.runtime.object)) }));
    return this.#bases.some(({ artifact, base }) => {
      const pc = ((edge - base) & (EDGES - 1)) >>> 1;
      const opcode = Number.parseInt(artifact.runtime.object.slice(2 * pc, 2 * pc + 2), 16);
      return opcode === OP.JUMPI && this.#opensHelper(artifact, pc);
    });
  }

  /** Whether the branch is the first of a function that the sources do not declare, and that several places call. */
  #opensHelper(artifact: Artifact, pc: number): boolean {
    const { build } = this.#chain;
    const { instructions } = sourceMapOf(build, artifact);
    const branch = instructions.findIndex((instruction) => instruction.pc === pc);
    const entry = instructions
      .slice(0, Math.max(0, branch))
      .findLast(({ opcode }) => opcode === OP.JUMPDEST || opcode === OP.JUMPI);
    if (entry?.opcode !== OP.JUMPDEST) return false;
    const { range } = entry;
    const declared = range && sourceIndexOf(build, range.path).functions.find(({ start }) => start === range.start);
    if (declared?.kind === "function") return false;
    const pushed = (push: Instruction, next: Instruction): number =>
      Number.parseInt(artifact.runtime.object.slice(2 * push.pc + 2, 2 * next.pc), 16);
    const calls = instructions.filter(
      (jump, index) =>
        jump.opcode === OP.JUMP && jump.jump === "in" && pushed(instructions[index - 1], jump) === entry.pc,
    );
    return calls.length > 1;
  }
}
