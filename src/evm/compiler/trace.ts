/**
 * Compiles one trace: the path from a pc along constant jumps and the likelier side of each branch. That inlines
 * Solidity's internal functions. A trace ends in a tail call, or by handing a call or return to the kernel.
 */

import {
  ACTION_HALT,
  CALLER_HALTS,
  FRAME,
  FRAME_GAS,
  FRAME_OUTPUT_SIZE,
  FRAME_PC,
  FRAME_SITES,
  FRAME_STACK_TOP,
  FRAME_TRACE_BASE,
  RETURNS_LAST_SLOT,
  SITE_ENTRY,
  SITE_INDEX_SHIFT,
  SITE_VARIES,
  STATICCALL,
  WORD,
} from "../layout.ts";
import type { Opcode } from "../opcodes.ts";
import type { Body } from "./binary.ts";
import { Builder } from "./builder.ts";
import { overflowBeforeDivision } from "./computing.ts";
import { encodeFunction } from "./encode.ts";
import { GetterWatch } from "./getter.ts";
import { ENTRY, importIndex } from "./imports.ts";
import { generateInstruction } from "./instructions.ts";
import { returnAddressDepth } from "./lookahead.ts";
import { Machine, variantOffset } from "./machine.ts";
import { FREE_POINTER, isFreePointer } from "./memory.ts";
import { i32, i64, type Node } from "./node.ts";
import { STACK_BIAS } from "./stack.ts";
import type { Template } from "./template.ts";
import { constantOf, constantWord, narrowWord, upperLimbs, type Word, ZERO } from "./word.ts";

/** Past this many instructions a trace ends at the next jump, and past twice as many at once. */
const TRACE_LENGTH = 600;
const HEIGHT_LIMIT = STACK_BIAS / WORD - 20;
const POINTER_BITS = 32;

/** The module that a trace is part of. */
export interface Neighbours {
  /** The function that starts at this pc, which is added to the module if it is warm enough. */
  functionAt(pc: number): number | undefined;
  /** The trace runs through the block at this pc. */
  absorb(pc: number): void;
}

class TraceMachine extends Machine {
  readonly #template: Template;
  readonly #neighbours: Neighbours;
  /** Blocks passed so far, each with the stack height and return address that tell its callers apart. */
  readonly #visited = new Set<string>();
  readonly #getter = new GetterWatch();
  #pc: number;
  #next = 0;
  #length = 0;

  constructor(code: Builder, halt: Node, variant: number, template: Template, neighbours: Neighbours, start: number) {
    super(code, halt, variant);
    this.#template = template;
    this.#neighbours = neighbours;
    this.#pc = start;
  }

  get pc(): Node {
    return i32(this.#pc);
  }

  protected get extent(): Node {
    return i32(this.#template.extent);
  }

  protected get edgeBase(): Node {
    return i32(this.#template.edgeBase);
  }

  hasSiteFlag(flag: number): Node {
    return i32(Number(this.#template.hasFlag(this.#pc, flag)));
  }

  override immediate(size: number): Word {
    if (this.#template.hasFlag(this.#pc, SITE_VARIES)) return super.immediate(size);
    return constantWord(this.#template.immediateAt(this.#pc, size));
  }

  #returnAddresses(): number[] {
    return this.stack.known().flatMap((word) => (word && this.#template.destination(constantOf(word))) ?? []);
  }

  /** The code after an exit will jump to these return addresses without knowing them, so they need traces too. */
  #requestReturns(): void {
    for (const pc of this.#returnAddresses()) this.#neighbours.functionAt(pc);
  }

  #exit(pc: number, functionIndex: number | undefined): void {
    const stackPointer = this.flush(this.#template.depthBeforeEnd(pc));
    if (functionIndex === undefined) this.dispatch(stackPointer, i32(pc));
    else {
      this.#requestReturns();
      this.code.tailCall(functionIndex, [stackPointer, this.gas, i32(pc)]);
    }
  }

  /** Notes the block, and tells whether the trace has been through it before, in the same inlined call. */
  #closesLoop(pc: number): boolean {
    const visit = `${pc} ${this.stack.height} ${this.#returnAddresses()}`;
    return this.#visited.size === this.#visited.add(visit).size;
  }

  #goTo(pc: number): void {
    if (this.#length > TRACE_LENGTH || this.#closesLoop(pc)) this.#exit(pc, this.#neighbours.functionAt(pc));
    else {
      this.#neighbours.absorb(pc);
      this.#next = pc;
    }
  }

  override jump(target: Word): void {
    const pc = this.#template.destination(constantOf(target));
    if (pc === undefined) super.jump(target);
    else this.#goTo(pc);
  }

  #sideExit(target: Word, taken: boolean): void {
    const edge = this.site(i32(Number(taken)));
    const pc = taken ? this.#template.destination(constantOf(target)) : this.#pc + 1;
    const isUsed = pc !== undefined && this.#template.branchCount(this.#pc, taken) > 0;
    const functionIndex = isUsed || this.#isUnprofiled() ? this.#neighbours.functionAt(pc ?? this.#pc + 1) : undefined;
    if (pc !== undefined && functionIndex === undefined) {
      const stackPointer = this.stack.flush(this.#template.depthBeforeEnd(pc));
      this.publishLastJump();
      this.code.tailCall(importIndex("sideExit"), [stackPointer, this.gas, i32(pc), edge]);
      return;
    }
    this.cover(edge);
    if (pc === undefined) super.jump(target);
    else this.#exit(pc, functionIndex);
  }

  #isUnprofiled(): boolean {
    return this.#template.branchCount(this.#pc, true) + this.#template.branchCount(this.#pc, false) === 0;
  }

  #likelyTaken(): boolean {
    const template = this.#template;
    if (this.#isUnprofiled()) return template.surelyEnds(this.#pc + 1);
    return template.branchCount(this.#pc, true) > template.branchCount(this.#pc, false);
  }

  branch(target: Word, taken: Node): void {
    const follow = taken.value === undefined ? this.#likelyTaken() : taken.bits > 0;
    this.code.rarely(follow ? this.code.isZero(taken) : taken, () => this.#sideExit(target, !follow));
    this.cover(this.site(i32(Number(follow))));
    if (follow) this.jump(target);
    else this.#goTo(this.#pc + 1);
  }

  override suspend(action: number): void {
    this.#neighbours.functionAt(this.#pc + 1);
    this.#requestReturns();
    super.suspend(action);
  }

  override call(kind: number): Word {
    const code = this.code;
    // Where a host contract could find a return address, it must find the same as the interpreter would leave.
    const isStatic = kind === STATICCALL;
    const stackPointer = this.stack.lend(isStatic && returnAddressDepth(this.#template, this.#next) !== undefined);
    if (isStatic) code.store(FRAME + FRAME_PC, i32(this.#next));
    this.publishLastEdge();
    code.store(FRAME + FRAME_STACK_TOP, code.add(stackPointer, STACK_BIAS));
    code.store(FRAME + FRAME_GAS, this.gas);
    const opened = code.call("openCall", i32(kind));
    code.when(opened, () => {
      this.haltIf(code.equal(opened, CALLER_HALTS));
      const entry = code.load32(code.load32(FRAME + FRAME_SITES), SITE_ENTRY + variantOffset(this.variant));
      const child = [stackPointer, code.load64(FRAME + FRAME_GAS), i32(0)];
      this.haltIf(code.call("closeCall", code.callIndirect(code.shiftRight(entry, SITE_INDEX_SHIFT), child)));
    });
    this.gas = code.load64(FRAME + FRAME_GAS);
    this.#neighbours.absorb(this.#next);
    const succeeded = code.load64(stackPointer, STACK_BIAS);
    succeeded.bits = 1;
    return narrowWord(succeeded);
  }

  /** Bets that the word just loaded is a sane free memory pointer, so that sums with it need one limb. */
  #assumePointer(): void {
    const code = this.code;
    const pointer = this.stack.pop();
    this.stack.push(pointer);
    const floor = FREE_POINTER + WORD;
    const excess = code.or(
      upperLimbs(code, pointer),
      code.shiftRight(code.subtract(pointer[0], i64(floor)), POINTER_BITS - 1),
    );
    code.rarely(code.isNonzero(excess), () => this.#exit(this.#next, undefined));
    pointer.fill(ZERO, 1);
    pointer[0].bits = POINTER_BITS;
    pointer[0].pastFreePointer = true;
    this.memory.freePointer = pointer;
  }

  #assumeNoOverflow(): void {
    const [dividend, divisor] = [this.stack.peek(0), this.stack.peek(1)];
    const overflow = dividend && divisor && overflowBeforeDivision(dividend, divisor);
    if (overflow !== undefined) this.code.rarely(overflow, () => this.#exit(this.#pc, undefined));
  }

  #step(opcode: Opcode | undefined): void {
    const known = (): (Word | undefined)[] => this.stack.known();
    const offset = opcode?.name === "MLOAD" ? this.stack.peek(0) : undefined;
    const loadsPointer = offset !== undefined && isFreePointer(offset);
    const knowsPointer = this.memory.freePointer !== undefined;
    if (opcode !== undefined && this.#getter.returnsSlot(opcode, known, loadsPointer, knowsPointer)) {
      this.code.store(FRAME + FRAME_OUTPUT_SIZE, i32(RETURNS_LAST_SLOT));
    }
    if (opcode?.name === "DIV") this.#assumeNoOverflow();
    this.#next = this.#pc + (opcode?.length ?? 1);
    generateInstruction(this, opcode);
    if (loadsPointer && !knowsPointer) this.#assumePointer();
    if (opcode?.name === "SLOAD") this.#getter.slotLoaded(this.stack.peek(0));
  }

  generate(): void {
    const { code, stack } = this;
    const start = this.#pc;
    this.#neighbours.absorb(start);
    this.#closesLoop(start);
    for (; !this.ended; this.#pc = this.#next) {
      if (this.#length++ > 2 * TRACE_LENGTH || Math.max(-stack.lowest, stack.highest) > HEIGHT_LIMIT) {
        this.#exit(this.#pc, this.#neighbours.functionAt(this.#pc));
        break;
      }
      this.#step(this.#template.opcodeAt(this.#pc));
    }
    code.prepend(() => {
      this.haltIf(code.less(code.parameters[1], 0));
      this.leaveIfLogIsFull(i32(start));
      // Only the interpreter knows at which instruction a short stack fails.
      const interpret = (): void => code.tailCallIndirect(i32(0), [code.parameters[0], code.parameters[1], i32(start)]);
      code.rarely(this.stackIsShort(FRAME_TRACE_BASE, -stack.lowest, stack.highest), interpret);
    });
  }
}

export function compileTrace(template: Template, start: number, variant: number, neighbours: Neighbours): Body {
  const code = new Builder(ENTRY);
  code.block((halt) => new TraceMachine(code, halt, variant, template, neighbours, start).generate());
  code.return(ACTION_HALT);
  return encodeFunction(code);
}
