/**
 * What a function's bytecode could do, without running it. Every jump target that reachable code pushes counts as
 * reachable, and what cannot be read counts as possible. So the answer errs toward "it could".
 */

import type { Artifact, Build } from "../../project/build.ts";
import { sourceMapOf } from "../../project/source-map.ts";
import { PANIC_SELECTOR } from "../abi/coders.ts";
import { fromHex, wordToBytes } from "../bytes.ts";
import { ASSERTION_PANIC } from "../reverts.ts";
import { opcodeOf, pushedAt } from "./disassemble.ts";
import { entryOf } from "./dispatch.ts";

export interface Reach {
  /** The codes of the panics that it is seen to raise itself. `INVALID` counts as a failed assertion. */
  panics: Set<number>;
  /** It may also raise panics whose codes cannot be read. */
  hasUnreadPanic: boolean;
  calls: boolean;
  delegates: boolean;
}

const PANIC_WORD = BigInt(PANIC_SELECTOR) << 224n;
/** A panic's code is stored here, after its selector. */
const PANIC_CODE_OFFSET = 4n;

export function isPanicSelector(constant: bigint | undefined): boolean {
  return constant === PANIC_WORD || constant === BigInt(PANIC_SELECTOR);
}

export class CodeReach {
  readonly #code: Uint8Array;
  readonly #labels = new Set<number>();
  /** Where internal function pointers are called. One that is loaded from storage could lead anywhere. */
  readonly #pointerCalls = new Set<number>();
  /** solc pushes every jump target with as many bytes, so shorter pushes are plain numbers. */
  #labelSize = Number.POSITIVE_INFINITY;
  /** The optimizer may keep a long constant in the data after the code, and copy it from there. */
  readonly #hasPanicData: boolean;

  constructor(build: Build, artifact: Artifact) {
    const code = fromHex(artifact.runtime.object);
    const { instructions } = sourceMapOf(build, artifact);
    for (const [index, { pc, opcode, jump }] of instructions.entries()) {
      const { name } = opcodeOf(opcode);
      const previous = opcodeOf(instructions[index - 1]?.opcode);
      if (name === "JUMPDEST") this.#labels.add(pc);
      if (name !== "JUMP" && name !== "JUMPI") continue;
      if (previous.name === "PUSH") this.#labelSize = Math.min(this.#labelSize, previous.size);
      else if (jump === "in") this.#pointerCalls.add(pc);
    }
    this.#code = code;
    this.#hasPanicData = Buffer.from(code).includes(Buffer.from(wordToBytes(PANIC_WORD)), instructions.at(-1)?.pc);
  }

  /** Of one function that takes no ether; of the whole contract when there is no selector. */
  of(selector?: number): Reach {
    // Without a source map, code cannot be told from data.
    if (this.#labels.size === 0) return { panics: new Set(), hasUnreadPanic: true, calls: true, delegates: true };
    const { pc, constants } = selector === undefined ? { pc: 0, constants: [] } : entryOf(this.#code, selector);
    const reach: Reach = {
      panics: new Set(),
      hasUnreadPanic: constants.some(isPanicSelector),
      calls: false,
      delegates: false,
    };
    const starts = selector === undefined ? this.#labels : constants.map(Number).filter((at) => this.#labels.has(at));
    const blocks = new Set([pc, ...starts]);
    // The set grows while it is read.
    for (const start of blocks) this.#readBlock(start, reach, blocks);
    return reach;
  }

  #readBlock(start: number, reach: Reach, blocks: Set<number>): void {
    const code = this.#code;
    /** A panic's selector has been pushed, and its code has not been seen yet. */
    let isPanicOpen = false;
    let [last, beforeLast]: (bigint | undefined)[] = [];
    for (let pc = start; pc < code.length; ) {
      const { name, size, length, final } = opcodeOf(code[pc]);
      if (name === "JUMPDEST" && pc !== start) {
        blocks.add(pc);
        break;
      }
      const pushed = pushedAt(code, pc);
      if (name === "PUSH" && size >= this.#labelSize && this.#labels.has(Number(pushed))) blocks.add(Number(pushed));
      if (this.#pointerCalls.has(pc)) for (const label of this.#labels) blocks.add(label);
      if (isPanicSelector(pushed) || (name === "CODECOPY" && this.#hasPanicData)) isPanicOpen = true;
      if (name === "MSTORE" && last === PANIC_CODE_OFFSET && beforeLast !== undefined) {
        reach.panics.add(Number(beforeLast));
        isPanicOpen = false;
      }
      if (name === "JUMPI" && isPanicOpen) reach.hasUnreadPanic = true;
      if (name === "INVALID") reach.panics.add(ASSERTION_PANIC);
      if (name === "CALL" || name === "CALLCODE" || name === "STATICCALL" || name === "DELEGATECALL")
        reach.calls = true;
      if (name === "DELEGATECALL") reach.delegates = true;
      if (final || name === "JUMP") break;
      [last, beforeLast] = [pushed, last];
      pc += length;
    }
    if (isPanicOpen) reach.hasUnreadPanic = true;
  }
}
