/**
 * What an instruction is generated against. In a trace the pc and the template are constants; in the interpreter they
 * are values. Everything else is the same, which is why gas, coverage and comparisons cannot depend on the tier.
 */

import {
  ACTION_BAD_JUMP,
  ACTION_STOP_COMPARING,
  COMPARE_BRANCH,
  COMPARISON_BYTES,
  COMPARISON_COUNT,
  COMPARISON_KIND,
  COMPARISON_LIMIT,
  COMPARISON_OPERANDS,
  COMPARISONS,
  FEATURE_RANGE,
  FRAME,
  FRAME_CODE_END,
  FRAME_GAS,
  FRAME_LAST_EDGE,
  FRAME_LAST_JUMP,
  FRAME_PC,
  FRAME_SITES,
  FRAME_STACK_TOP,
  OPERANDS,
  OPTIONS,
  RECORD_COMPARISONS,
  SEEN,
  SITE_BYTES,
  SITE_ENTRY,
  SITE_INDEX_SHIFT,
  SITE_JUMPDEST,
  SITE_TEST,
  SITE_VARIANT_STRIDE,
  STACK_BYTES,
  VARIANT_COMPARING,
  VARIANT_PLAIN,
  VARIANT_STEPPING,
  WORD,
} from "../layout.ts";
import type { Builder } from "./builder.ts";
import type { ImportName } from "./imports.ts";
import { Memory } from "./memory.ts";
import { i32, i64, type Node } from "./node.ts";
import { STACK_BIAS, Stack } from "./stack.ts";
import { clamp, loadWord, lowBits, storeWord, type Word } from "./word.ts";

const FAR_JUMP = i64(0x7fffffff);

/** Where a variant's fields lie within a site. Stepping never compiles, so it needs none of its own. */
export function variantOffset(variant: number): number {
  return variant === VARIANT_PLAIN ? 0 : SITE_VARIANT_STRIDE;
}

export abstract class Machine {
  readonly code: Builder;
  readonly stack: Stack;
  readonly memory: Memory;
  protected readonly variant: number;
  /** Branching here ends the frame for lack of gas, unless the kernel has named another cause. */
  protected readonly halt: Node;
  #gas: Node;
  #owed = 0;
  /** The last JUMP made and edge taken, if the frame does not know of them yet. */
  lastJump: Node | undefined;
  protected lastEdge: Node | undefined;
  /** Control does not reach the next instruction. */
  ended = false;

  constructor(code: Builder, halt: Node, variant: number) {
    this.code = code;
    this.halt = halt;
    this.variant = variant;
    this.stack = new Stack(code, code.parameters[0]);
    this.memory = new Memory(code, halt);
    this.#gas = code.parameters[1];
  }

  abstract get pc(): Node;
  protected abstract get extent(): Node;
  protected abstract get edgeBase(): Node;
  abstract hasSiteFlag(flag: number): Node;
  abstract branch(target: Word, taken: Node): void;

  get gas(): Node {
    return this.code.add(this.#gas, -this.#owed);
  }

  set gas(gas: Node) {
    this.#gas = gas;
    this.#owed = 0;
  }

  charge(cost: number | Node): void {
    if (typeof cost === "number") this.#owed += cost;
    else if (cost.value !== undefined) this.#owed += Number(cost.value);
    else this.#gas = this.code.subtract(this.#gas, cost);
  }

  haltIf(condition: Node): void {
    this.code.branchIf(condition, this.halt);
  }

  haltIfOverdrawn(): void {
    this.haltIf(this.code.less(this.gas, 0));
  }

  /** Calls a kernel function that takes the gas last and returns what is left. */
  spend(name: ImportName, ...operands: Node[]): void {
    this.gas = this.code.call(name, ...operands, this.gas);
    this.haltIfOverdrawn();
  }

  passOperands(words: readonly Word[]): void {
    for (const [index, word] of words.entries()) storeWord(this.code, OPERANDS, word, WORD * index);
  }

  /** Calls a kernel function on words. */
  compute(name: ImportName, ...words: Word[]): Word {
    this.passOperands(words);
    return loadWord(this.code, this.code.call(name));
  }

  /** What the running PUSH pushes, read from the frame's own code. */
  immediate(size: number): Word {
    const end = this.code.subtract(this.code.load32(FRAME + FRAME_CODE_END), this.pc);
    return lowBits(this.code, loadWord(this.code, end, -1 - size), 8 * size);
  }

  /** Names this instruction together with an outcome of 0 or 1. */
  site(outcome: Node): Node {
    const site = this.code.add(this.code.add(this.edgeBase, this.code.shiftLeft(this.pc, 1)), outcome);
    return this.code.and(site, FEATURE_RANGE - 1);
  }

  /** Appends to the log of comparisons without a call or a branch. A full log takes the entry as scratch. */
  #log(site: Node, kind: number, operands: readonly Word[]): void {
    const code = this.code;
    const append = (): void => {
      const count = code.load32(COMPARISON_COUNT);
      const entry = code.add(code.multiply(count, COMPARISON_BYTES), COMPARISONS);
      code.store(entry, site);
      code.store(entry, i32(kind), COMPARISON_KIND);
      for (const [index, word] of operands.entries()) storeWord(code, entry, word, COMPARISON_OPERANDS + WORD * index);
      code.store(COMPARISON_COUNT, code.add(count, code.below(count, COMPARISON_LIMIT)));
    };
    if (this.variant === VARIANT_COMPARING) append();
    if (this.variant === VARIANT_STEPPING) code.when(code.and(code.load32(OPTIONS), RECORD_COMPARISONS), append);
  }

  /** Comes first in a block or a trace, which starts at `pc`. */
  protected leaveIfLogIsFull(pc: Node): void {
    if (this.variant !== VARIANT_COMPARING) return;
    const code = this.code;
    code.rarely(code.equal(code.load32(COMPARISON_COUNT), COMPARISON_LIMIT), () => {
      code.store(FRAME + FRAME_STACK_TOP, code.add(code.parameters[0], STACK_BIAS));
      code.store(FRAME + FRAME_GAS, code.parameters[1]);
      code.store(FRAME + FRAME_PC, pc);
      code.return(ACTION_STOP_COMPARING);
    });
  }

  /** Logs a comparison, in the variants that do. Returns its outcome. */
  compared(kind: number, a: Word, b: Word, outcome: Node): Node {
    if (this.variant !== VARIANT_PLAIN) this.#log(this.site(outcome), kind, [a, b]);
    return outcome;
  }

  /** Builds only in the variants that log, to run only if this instruction's result decides a branch. */
  whenTested(build: () => void): void {
    if (this.variant !== VARIANT_PLAIN) this.code.when(this.hasSiteFlag(SITE_TEST), build);
  }

  protected cover(edge: Node): void {
    const code = this.code;
    code.rarely(code.isZero(code.load8(edge, SEEN)), () => code.call("coverEdge", edge, this.gas));
    this.#log(edge, COMPARE_BRANCH, []);
    this.lastEdge = code.or(
      edge,
      code.shiftLeft(this.lastJump ?? code.load16(FRAME + FRAME_LAST_JUMP), Math.log2(FEATURE_RANGE)),
    );
  }

  /** Whether the stack on entry has fewer than `needed` items, or no room for `growth` more. */
  protected stackIsShort(baseField: number, needed: number, growth: number): Node {
    const code = this.code;
    const used = code.subtract(code.add(code.parameters[0], STACK_BIAS), code.load32(FRAME + baseField));
    return code.below(i32(STACK_BYTES - WORD * (needed + growth)), code.add(used, -WORD * needed));
  }

  protected siteAddress(pc: Node): Node {
    const code = this.code;
    const site = code.add(code.load32(FRAME + FRAME_SITES), code.multiply(pc, SITE_BYTES));
    return code.add(site, variantOffset(this.variant));
  }

  /** The last edge is what places a failure or a log in the code. */
  publishLastEdge(): void {
    if (this.lastEdge !== undefined) this.code.store(FRAME + FRAME_LAST_EDGE, this.lastEdge);
    this.publishLastJump();
  }

  protected publishLastJump(): void {
    if (this.lastJump !== undefined) this.code.store16(FRAME + FRAME_LAST_JUMP, this.lastJump);
  }

  /** Writes back what the code after an exit needs, and gives the stack pointer. */
  protected flush(depth?: number): Node {
    this.publishLastEdge();
    if (this.code.conditionalDepth === 0) this.ended = true;
    return this.stack.flush(depth);
  }

  protected handOver(action: number, stackPointer: Node, pc: Node): void {
    this.code.store(FRAME + FRAME_STACK_TOP, this.code.add(stackPointer, STACK_BIAS));
    this.code.store(FRAME + FRAME_GAS, this.gas);
    this.code.store(FRAME + FRAME_PC, pc);
    this.code.return(action);
  }

  /** Goes on at a pc, in whichever tier has it. */
  protected dispatch(stackPointer: Node, pc: Node, entry = this.code.load32(this.siteAddress(pc), SITE_ENTRY)): void {
    const index = this.variant === VARIANT_STEPPING ? i32(0) : this.code.shiftRight(entry, SITE_INDEX_SHIFT);
    this.code.tailCallIndirect(index, [stackPointer, this.gas, pc]);
  }

  protected reportStep(to: Node): void {
    if (this.variant === VARIANT_STEPPING) this.code.call("onJump", this.pc, to);
  }

  jump(target: Word): void {
    const code = this.code;
    const pc = code.wrap(clamp(code, target, FAR_JUMP));
    const stackPointer = this.flush();
    const extent = this.extent;
    // The site after the last instruction is never a JUMPDEST.
    const entry = code.load32(this.siteAddress(code.select(code.below(pc, extent), pc, extent)), SITE_ENTRY);
    this.reportStep(pc);
    code.rarely(code.isZero(code.and(entry, SITE_JUMPDEST)), () => this.handOver(ACTION_BAD_JUMP, stackPointer, pc));
    this.dispatch(stackPointer, pc, entry);
  }

  /** Has the kernel make a call or creation, after which the frame goes on. */
  suspend(action: number): void {
    this.reportStep(i32(-1));
    this.handOver(action, this.flush(), this.code.add(this.pc, 1));
  }

  /** Makes the pending call. Gives its result, or nothing if the kernel is left to push that. */
  call(kind: number): Word | undefined {
    this.suspend(kind);
    return undefined;
  }

  finish(action: number): void {
    this.reportStep(i32(-1));
    this.flush(0);
    this.code.store(FRAME + FRAME_GAS, this.gas);
    this.code.return(action);
  }
}
