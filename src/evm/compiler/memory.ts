/**
 * A frame's memory in generated code. It is zeroed in advance and paid for when gas is observed, so an access only
 * has to check the limit and raise the size. Within a trace, checks that an earlier one implies are left out.
 */

import { FRAME, FRAME_MEMORY_END, FRAME_MEMORY_LIMIT, FRAME_MEMORY_SIZE, SMALL_OFFSET, WORD } from "../layout.ts";
import type { Builder } from "./builder.ts";
import { i32, i64, type Node, splitSum } from "./node.ts";
import { bitsOf, constantOf, loadWord, mapLimbs, storeWord, upperLimbs, type Word, ZERO } from "./word.ts";

export const FREE_POINTER = 0x40;
/** Keeps the offsets of loads and stores from being negative. */
const BIAS = 2 * SMALL_OFFSET;
const OFFSET_BITS = 27;

/** Bytes of memory that lie back to front below `end`. */
export interface MemoryRange {
  end: Node;
  offset: Node;
  size: Node;
}

export class Memory {
  readonly #code: Builder;
  readonly #halt: Node;
  #end: Node | undefined;
  /** For each checked offset, how far past it the memory is known to reach. */
  readonly #reach = new Map<Node, number>([[ZERO, 0]]);
  /** What Solidity's free memory pointer is known to be. */
  freePointer: Word | undefined;

  constructor(code: Builder, halt: Node) {
    this.#code = code;
    this.#halt = halt;
  }

  #split(offset: Node): [base: Node, addend: number] {
    const [base, addend] = offset.value === undefined ? splitSum(offset) : [ZERO, offset.value];
    return addend < SMALL_OFFSET / 2 && base.bits < 63 ? [base, Number(addend)] : [offset, 0];
  }

  #bound(word: Word): Node {
    const code = this.#code;
    code.branchIf(code.isNonzero(upperLimbs(code, word)), this.#halt);
    word.fill(ZERO, 1);
    const [base] = this.#split(word[0]);
    if (!this.#reach.has(base)) {
      code.branchIf(code.below(code.load64(FRAME + FRAME_MEMORY_LIMIT), base), this.#halt);
      if (base.value === undefined) base.bits = Math.min(base.bits, OFFSET_BITS);
      this.#reach.set(base, 0);
    }
    return word[0];
  }

  #grow(size: Node): void {
    const code = this.#code;
    const current = code.load32(FRAME + FRAME_MEMORY_SIZE);
    code.store(FRAME + FRAME_MEMORY_SIZE, code.select(code.below(current, size), size, current));
  }

  range(offsetWord: Word, sizeWord: Word): MemoryRange {
    const code = this.#code;
    const size = this.#bound(sizeWord);
    const isEmpty = code.isZero(size);
    // An empty range may have any offset.
    const used = isEmpty.bits === 0 ? offsetWord : mapLimbs((index) => code.select(isEmpty, ZERO, offsetWord[index]));
    const offset = this.#bound(used);
    const [base, addend] = this.#split(offset);
    const reach = size.value === undefined ? undefined : addend + Number(size.value);
    if (reach === undefined || reach > (this.#reach.get(base) ?? 0)) {
      this.#grow(code.add(code.wrap(offset), code.wrap(size)));
      if (reach !== undefined) this.#reach.set(base, reach).set(ZERO, Math.max(reach, this.#reach.get(ZERO) ?? 0));
    }
    this.#end ??= code.add(code.opaque(code.add(code.load32(FRAME + FRAME_MEMORY_END), -BIAS)), BIAS);
    return { end: code.subtract(this.#end, code.wrap(offset)), offset: code.wrap(offset), size: code.wrap(size) };
  }

  /** An offset and a size are each within the limit, but their sum need not be. */
  haltPastLimit(): void {
    const code = this.#code;
    code.branchIf(
      code.below(code.load32(FRAME + FRAME_MEMORY_LIMIT), code.load32(FRAME + FRAME_MEMORY_SIZE)),
      this.#halt,
    );
  }

  /** A range that is about to be written. */
  target(offset: Word, size: Word): MemoryRange {
    const start = constantOf(offset);
    const end = (start ?? 0n) + (constantOf(size) ?? BigInt(SMALL_OFFSET));
    const isApart =
      start === undefined ? offset[0].pastFreePointer : end <= FREE_POINTER || start >= FREE_POINTER + WORD;
    if (!isApart) this.freePointer = undefined;
    return this.range(offset, size);
  }

  load(offset: Word): Word {
    if (this.freePointer !== undefined && isFreePointer(offset)) return this.freePointer;
    return loadWord(this.#code, this.range(offset, wordSized(WORD)).end, -WORD);
  }

  store(offset: Word, value: Word): void {
    storeWord(this.#code, this.target(offset, wordSized(WORD)).end, value, -WORD);
    if (isFreePointer(offset) && bitsOf(value) < 64) this.freePointer = value;
  }

  storeByte(offset: Word, value: Word): void {
    this.#code.store8(this.target(offset, wordSized(1)).end, this.#code.wrap(value[0]), -1);
  }

  size(): Node {
    return this.#code.and(this.#code.add(this.#code.load32(FRAME + FRAME_MEMORY_SIZE), WORD - 1), i32(-WORD));
  }
}

function wordSized(size: number): Word {
  return [i64(size), ZERO, ZERO, ZERO];
}

export function isFreePointer(offset: Word): boolean {
  return constantOf(offset) === BigInt(FREE_POINTER);
}
