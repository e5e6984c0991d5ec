/** Reads ahead in a template without running it, to learn what the code after a pc does with the stack. */

import type { Opcode } from "../opcodes.ts";

const MAX_STEPS = 200;

/** What is read of a template. */
export interface TemplateCode {
  opcodeAt(pc: number): Opcode | undefined;
  immediateAt(pc: number, size: number): bigint;
  destination(value: bigint | undefined): number | undefined;
  surelyEnds(pc: number): boolean;
}

/** What is known of a word: a pc that may be jumped to, how far below the top it lay at the start, or its truth. */
interface Slot {
  pc?: number;
  depth?: number;
  truth?: boolean;
}

const UNKNOWN: Slot = {};

class Walk {
  /** How many of the words that were there at the start it has looked at. */
  depth = 0;
  readonly #template: TemplateCode;
  readonly #stack: Slot[];

  /** `pushed` lie on top of the words that were there. */
  constructor(template: TemplateCode, pushed: Slot[] = []) {
    this.#template = template;
    this.#stack = pushed;
  }

  /** Gives the operands, the top one last. */
  step({ name, pops, pushes, size }: Opcode, pc: number): Slot[] {
    const stack = this.#stack;
    while (stack.length < pops) stack.unshift({ depth: this.depth++ });
    const operands = stack.splice(stack.length - pops);
    const [deepest] = operands;
    if (name === "DUP") stack.push(...operands, deepest);
    else if (name === "SWAP") stack.push(operands[pops - 1], ...operands.slice(1, -1), deepest);
    else if (name === "ISZERO" && deepest.truth !== undefined) stack.push({ truth: !deepest.truth });
    else if (name === "PUSH" && size <= 3) {
      stack.push({ pc: this.#template.destination(this.#template.immediateAt(pc, size)) });
    } else if (pushes > 0) stack.push(UNKNOWN);
    return operands;
  }
}

/** How many stack slots the path from this pc looks at, if it surely ends the frame, as a failed check does. */
export function depthBeforeEnd(template: TemplateCode, start: number): number {
  const walk = new Walk(template);
  let pc: number | undefined = start;
  for (let steps = 0; steps < MAX_STEPS && pc !== undefined; steps++) {
    const opcode = template.opcodeAt(pc);
    if (opcode === undefined) return walk.depth;
    const operands = walk.step(opcode, pc);
    if (opcode.final) return walk.depth;
    if (opcode.name === "JUMPI") break;
    pc = opcode.name === "JUMP" ? operands[0].pc : pc + opcode.length;
  }
  return Number.POSITIVE_INFINITY;
}

/**
 * For the pc after a call: how far below the top of the stack, without the call's result, the return address of the
 * running internal function lies. It is found if that function has only checks left to make once the call succeeds.
 */
export function returnAddressDepth(template: TemplateCode, afterCall: number): number | undefined {
  const walk = new Walk(template, [{ truth: true }]);
  for (let steps = 0, pc = afterCall; steps < MAX_STEPS; steps++) {
    const opcode = template.opcodeAt(pc);
    if (opcode === undefined || opcode.final) return undefined;
    const [target, condition] = walk.step(opcode, pc).reverse();
    pc += opcode.length;
    if (opcode.name !== "JUMP" && opcode.name !== "JUMPI") continue;
    if (target.pc === undefined) return target.depth;
    const endsHere = template.surelyEnds(pc);
    const onlyWayOn = endsHere === template.surelyEnds(target.pc) ? undefined : endsHere;
    const jumps = opcode.name === "JUMP" || (condition.truth ?? onlyWayOn);
    if (jumps === undefined) return undefined;
    if (jumps) pc = target.pc;
  }
  return undefined;
}
