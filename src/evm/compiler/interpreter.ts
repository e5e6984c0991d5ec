/** Generates the interpreter: every instruction with the pc unknown, behind a switch. It also takes the profile. */

import { bitOfChange } from "../hardforks.ts";
import {
  ACTION_BAD_STACK,
  ACTION_COMPILE,
  ACTION_HALT,
  ACTION_UNDEFINED,
  FRAME,
  FRAME_CODE_END,
  FRAME_EDGE_BASE,
  FRAME_EXTENT,
  FRAME_STACK_BASE,
  HARDFORK_CHANGES,
  HOT_HEAT,
  INTERPRETER_FUEL,
  OBSERVE_INSTRUCTIONS,
  OPTIONS,
  SITE_BRANCH_COUNT,
  SITE_ENTRY,
  SITE_HEAT,
  SITE_INDEX_SHIFT,
  SITE_VARIANT_STRIDE,
  VARIANT_STEPPING,
} from "../layout.ts";
import { type Opcode, type OpcodeTable, opcodesOf } from "../opcodes.ts";
import { encodeModule, type Signature } from "./binary.ts";
import { Builder } from "./builder.ts";
import { encodeFunction } from "./encode.ts";
import { ENTRY, IMPORT_LIST, SIDE_EXIT } from "./imports.ts";
import { generateInstruction } from "./instructions.ts";
import { Machine, variantOffset } from "./machine.ts";
import type { Node } from "./node.ts";
import { STACK_BIAS } from "./stack.ts";
import type { Word } from "./word.ts";

const COUNT_LIMIT = 0xffff;

class InterpreterMachine extends Machine {
  get pc(): Node {
    return this.code.parameters[2];
  }

  protected get extent(): Node {
    return this.code.load32(FRAME + FRAME_EXTENT);
  }

  protected get edgeBase(): Node {
    return this.code.load32(FRAME + FRAME_EDGE_BASE);
  }

  hasSiteFlag(flag: number): Node {
    return this.code.and(this.code.load32(this.siteAddress(this.pc), SITE_ENTRY), flag);
  }

  #count(counter: Node): Node {
    const code = this.code;
    const before = code.load16(counter);
    const after = code.add(before, code.below(before, COUNT_LIMIT));
    code.store16(counter, after);
    return after;
  }

  branch(target: Word, taken: Node): void {
    const code = this.code;
    const counters = code.add(this.siteAddress(this.pc), SITE_BRANCH_COUNT - variantOffset(this.variant));
    this.#count(code.add(code.multiply(taken, SITE_VARIANT_STRIDE), counters));
    this.cover(this.site(taken));
    code.when(taken, () => this.jump(target));
    const next = code.add(this.pc, 1);
    this.reportStep(next);
    this.dispatch(this.flush(), next);
  }

  /** Every block starts here. Hot ones use up fuel, and when that is gone the compiler gets its turn. */
  enterBlock(): void {
    const code = this.code;
    this.haltIfOverdrawn();
    if (this.variant === VARIANT_STEPPING) return;
    this.leaveIfLogIsFull(this.pc);
    const site = this.siteAddress(this.pc);
    const heat = this.#count(code.add(site, SITE_HEAT));
    code.when(code.below(code.load32(HOT_HEAT), heat), () => {
      const fuel = code.load32(INTERPRETER_FUEL);
      code.store(INTERPRETER_FUEL, code.subtract(fuel, code.isNonzero(fuel)));
      const hasTrace = code.shiftRight(code.load32(site, SITE_ENTRY), SITE_INDEX_SHIFT);
      code.when(code.isZero(code.or(fuel, hasTrace)), () => this.handOver(ACTION_COMPILE, code.parameters[0], this.pc));
    });
  }

  execute(opcode: Opcode | undefined, next: Node): void {
    const code = this.code;
    if (opcode?.needs !== undefined) {
      const isDefined = code.and(code.load32(HARDFORK_CHANGES), bitOfChange(opcode.needs));
      code.rarely(code.isZero(isDefined), () => this.finish(ACTION_UNDEFINED));
    }
    if (opcode !== undefined && opcode.pops + opcode.pushes > 0) {
      const isShort = this.stackIsShort(FRAME_STACK_BASE, opcode.pops, Math.max(0, opcode.pushes - opcode.pops));
      code.rarely(isShort, () => this.finish(ACTION_BAD_STACK));
    }
    generateInstruction(this, opcode);
    if (this.ended) return;
    code.setParameters([this.flush(), this.gas, code.add(this.pc, opcode?.length ?? 1)]);
    code.branch(next);
  }

  /** The kernel's way in. */
  resume(): void {
    this.dispatch(this.code.add(this.code.parameters[0], -STACK_BIAS), this.pc);
  }

  /** The rest of a trace's rarely taken exit, shared to keep traces small. */
  sideExit(): void {
    this.cover(this.code.parameters[3]);
    this.dispatch(this.flush(), this.pc);
  }
}

function generateSwitch(code: Builder, opcodes: OpcodeTable, execute: (opcode: Opcode | undefined) => void): void {
  const cases = [...new Set(opcodes)];
  const labels = new Map<Opcode | undefined, Node>();
  const nest = (index: number): void => {
    if (index === cases.length) {
      const end = code.subtract(code.load32(FRAME + FRAME_CODE_END), code.parameters[2]);
      const targets = [...opcodes, undefined].map((opcode) => labels.get(opcode) as Node);
      code.branchTable(code.load8(end, -1), targets);
      return;
    }
    code.block((label) => {
      labels.set(cases[index], label);
      nest(index + 1);
    });
    execute(cases[index]);
  };
  nest(0);
}

function reportInstruction(code: Builder): void {
  const [stackPointer, , pc] = code.parameters;
  code.when(code.and(code.load32(OPTIONS), OBSERVE_INSTRUCTIONS), () => {
    code.call("onInstruction", pc, code.add(stackPointer, STACK_BIAS));
  });
}

/** Exports `resume` and `sideExit`, and puts the interpreter itself at index 0 of the table. */
export function generateInterpreter(variant: number): Uint8Array<ArrayBuffer> {
  const define = (
    name: string,
    signature: Signature,
    build: (machine: () => InterpreterMachine, code: Builder) => void,
  ) => {
    const code = new Builder(signature);
    code.block((halt) => build(() => new InterpreterMachine(code, halt, variant), code));
    code.return(ACTION_HALT);
    return { name, signature, body: encodeFunction(code), exported: true };
  };
  const functions = [
    define("interpret", ENTRY, (machine, code) => {
      machine().enterBlock();
      code.loop((next) => {
        if (variant === VARIANT_STEPPING) reportInstruction(code);
        generateSwitch(code, opcodesOf(), (opcode) => machine().execute(opcode, next));
      });
    }),
    define("resume", ENTRY, (machine) => machine().resume()),
    define("sideExit", SIDE_EXIT, (machine) => machine().sideExit()),
  ];
  return encodeModule({ imports: IMPORT_LIST, functions, placed: 1 });
}
